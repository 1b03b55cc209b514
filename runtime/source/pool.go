package source

import (
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"time"
)

const (
	// workerIdle is how long an unused worker stays.
	workerIdle = 10 * time.Second
	// workerDeadline ends a worker that neither answers nor gives up.
	workerDeadline = 30 * time.Second
	maxWorkers     = 4
	// maxWorkersOfShare leaves workers for others while one share's scripts are slow to read.
	maxWorkersOfShare = maxWorkers / 2
)

var errNoWorker = errors.New("the TypeScript compiler cannot be started")

// Workers are a resource of the process, like its threads, and hold nothing between scripts.
var (
	workerSlots = make(chan struct{}, maxWorkers)
	idleWorkers = make(chan *worker)
	// shareSlots holds a channel like workerSlots for each share.
	shareSlots sync.Map
)

type worker struct {
	command  *exec.Cmd
	requests *gob.Encoder
	answers  *gob.Decoder
	// reported is the processor time that the worker's answers have accounted for.
	reported time.Duration
}

// stripTypes has a worker transform the code.
func stripTypes(ctx context.Context, code string, run Run) (*strippedCode, error) {
	known, _ := shareSlots.LoadOrStore(run.Share, make(chan struct{}, maxWorkersOfShare))
	slots := known.(chan struct{})
	select {
	case slots <- struct{}{}:
		defer func() { <-slots }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if run.Reserve != nil {
		release, err := run.Reserve(memoryFor(code))
		if err != nil {
			return nil, err
		}
		defer release()
	}
	for {
		w, err := takeWorker(ctx)
		if err != nil {
			return nil, cmp.Or(context.Cause(ctx), fmt.Errorf("%w: %w", errNoWorker, err))
		}
		if err := w.requests.Encode(stripRequest{code, cmp.Or(run.CPU, workerDeadline)}); err != nil {
			w.stop() // something ended it while it was idle
			continue
		}
		return w.finish(ctx, run)
	}
}

// finish waits for the answer to a request, charges the run for it, and lets go of the worker.
func (w *worker) finish(ctx context.Context, run Run) (*strippedCode, error) {
	stripped, err := w.answer(ctx)
	used := stripped.CPU
	if err != nil {
		w.stop()
		used = w.command.ProcessState.UserTime() + w.command.ProcessState.SystemTime() - w.reported
	}
	ended := context.Cause(ctx)
	if run.CPU > 0 {
		ended = cmp.Or(ended, run.Charge(max(used, 0)))
	}
	if err != nil {
		return nil, cmp.Or(ended, fmt.Errorf("%w: it is nested too deeply, or is too complex to read as TypeScript within %v; "+
			"write it flatter, or as plain JavaScript", ErrTooLarge, workerTime))
	}
	go w.rest()
	return stripped, ended
}

func takeWorker(ctx context.Context) (*worker, error) {
	runtime.Gosched() // lets a worker that has just answered reach its rest
	select {
	case w := <-idleWorkers:
		return w, nil
	default:
	}
	select {
	case w := <-idleWorkers:
		return w, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	case workerSlots <- struct{}{}:
	}
	w, err := startWorker()
	if err != nil {
		<-workerSlots
		return nil, err
	}
	if _, err := w.answer(ctx); err != nil {
		w.stop()
		return nil, err
	}
	return w, nil
}

func startWorker() (*worker, error) {
	if !workerServed.Load() {
		return nil, errors.New("this program does not call source.ServeWorker")
	}
	path, err := os.Executable()
	if err != nil {
		return nil, err
	}
	command := exec.Command(path, workerArgument)
	if runtime.GOOS == "linux" {
		command.Path = "/proc/self/exe" // outlives an upgrade that replaces the file
	}
	// One thread for esbuild and one for the watch on it. The worker needs none of our secrets.
	command.Env = []string{"GOMAXPROCS=2"}
	input, err := command.StdinPipe()
	if err != nil {
		return nil, err
	}
	output, err := command.StdoutPipe()
	if err != nil {
		return nil, err
	}
	return &worker{command: command, requests: gob.NewEncoder(input), answers: gob.NewDecoder(output)}, command.Start()
}

// answer kills a worker that takes longer than workerDeadline, which is then an error.
func (w *worker) answer(ctx context.Context) (*strippedCode, error) {
	ctx, cancel := context.WithTimeout(ctx, workerDeadline)
	defer cancel()
	spare := context.AfterFunc(ctx, func() { _ = w.command.Process.Kill() })
	var stripped strippedCode
	err := w.answers.Decode(&stripped)
	w.reported += stripped.CPU
	if !spare() {
		err = ctx.Err()
	}
	return &stripped, err
}

// rest offers the worker to the next script, and ends it if none comes.
func (w *worker) rest() {
	select {
	case idleWorkers <- w:
	case <-time.After(workerIdle):
		w.stop()
	}
}

func (w *worker) stop() {
	_ = w.command.Process.Kill()
	_ = w.command.Wait()
	<-workerSlots
}
