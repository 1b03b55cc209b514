package source

import (
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"time"
)

const (
	// workerIdle is how long an unused worker stays.
	workerIdle = 10 * time.Second
	// workerDeadline ends a worker that neither answers nor gives up.
	workerDeadline = 30 * time.Second
	maxWorkers     = 4
)

var errNoWorker = errors.New("the TypeScript compiler cannot be started")

// Workers are a resource of the process, like its threads, and hold nothing between scripts.
var (
	workerSlots = make(chan struct{}, maxWorkers)
	idleWorkers = make(chan *worker)
)

type worker struct {
	command  *exec.Cmd
	requests *gob.Encoder
	answers  *gob.Decoder
}

// stripTypes has a worker transform the code.
func stripTypes(code string) (*strippedCode, error) {
	for {
		w, err := takeWorker()
		if err != nil {
			return nil, fmt.Errorf("%w: %w", errNoWorker, err)
		}
		if err := w.requests.Encode(code); err != nil {
			w.stop() // something ended it while it was idle
			continue
		}
		stripped, err := w.answer()
		if err != nil {
			w.stop()
			return nil, fmt.Errorf("%w: it is nested too deeply, or is too complex to read as TypeScript within %v; "+
				"write it flatter, or as plain JavaScript", ErrTooLarge, workerTime)
		}
		go w.rest()
		return stripped, nil
	}
}

func takeWorker() (*worker, error) {
	runtime.Gosched() // lets a worker that has just answered reach its rest
	select {
	case w := <-idleWorkers:
		return w, nil
	default:
	}
	select {
	case w := <-idleWorkers:
		return w, nil
	case workerSlots <- struct{}{}:
	}
	w, err := startWorker()
	if err != nil {
		<-workerSlots
		return nil, err
	}
	if _, err := w.answer(); err != nil {
		w.stop()
		return nil, err
	}
	return w, nil
}

func startWorker() (*worker, error) {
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
	return &worker{command, gob.NewEncoder(input), gob.NewDecoder(output)}, command.Start()
}

func (w *worker) answer() (*strippedCode, error) {
	defer time.AfterFunc(workerDeadline, func() { _ = w.command.Process.Kill() }).Stop()
	var stripped strippedCode
	return &stripped, w.answers.Decode(&stripped)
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
