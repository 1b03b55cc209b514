package mcpconn

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"codemode/proxy/downstream"
)

// exitGrace is how long a child gets to end: after its input closes, and again after SIGTERM.
const exitGrace = time.Second

// child is the stdio transport.
type child struct {
	link   *link
	timing timing
	group  *group
	output *tail
	// probing is set while abandon checks on the child.
	probing atomic.Bool
	// spoke is set once the child has sent a message.
	spoke atomic.Bool

	stdin, stdout, stderr *os.File
	writes                chan write
	// Each of these is closed when the event has happened.
	exited, stdoutEnded, stderrEnded chan struct{}
	exit                             *os.ProcessState
}

type write struct {
	line []byte
	req  *request
	done chan error
}

func startChild(l *link, spec downstream.Spec, output *tail, timing timing) error {
	c := &child{
		link: l, timing: timing, output: output, writes: make(chan write),
		exited: make(chan struct{}), stdoutEnded: make(chan struct{}), stderrEnded: make(chan struct{}),
	}
	cmd, err := command(spec)
	if err == nil {
		err = c.start(cmd)
	}
	if err != nil {
		c.closePipes()
		return startError(spec, err)
	}
	l.wire = c
	go func() {
		_ = cmd.Wait()
		c.exit = cmd.ProcessState
		close(c.exited)
	}()
	go func() {
		_, _ = io.Copy(output, c.stderr)
		close(c.stderrEnded)
	}()
	go c.read()
	go c.write()
	go c.watch()
	return nil
}

// start makes the pipes itself: those of exec.Cmd close at the child's exit, with its last answer unread.
func (c *child) start(cmd *exec.Cmd) (err error) {
	var in, out, errOut *os.File
	var errs [3]error
	in, c.stdin, errs[0] = os.Pipe()
	c.stdout, out, errs[1] = os.Pipe()
	c.stderr, errOut, errs[2] = os.Pipe()
	defer closeFiles(in, out, errOut)
	if err := errors.Join(errs[:]...); err != nil {
		return err
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = in, out, errOut
	c.group, err = startGroup(cmd)
	return err
}

func (c *child) closePipes() { closeFiles(c.stdin, c.stdout, c.stderr) }

func closeFiles(files ...*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}

// watch ends the link when the child ends, with the best account that can be had quickly.
func (c *child) watch() {
	select {
	case <-c.link.ctx.Done():
		return
	case <-c.exited:
	case <-c.stdoutEnded:
	}
	await(exitGrace/4, c.exited, c.stdoutEnded, c.stderrEnded)
	what := "closed its output"
	select {
	case <-c.exited:
		what = fmt.Sprintf("ended (%v)", c.exit)
	default:
	}
	c.link.end(fmt.Errorf("the server's process %s%s", what, c.output.lastWords()))
}

// await waits for all the channels to close, but no longer than the limit.
func await(limit time.Duration, events ...chan struct{}) {
	timer := time.NewTimer(limit)
	defer timer.Stop()
	for _, event := range events {
		select {
		case <-event:
		case <-timer.C:
			return
		}
	}
}

func (c *child) read() {
	defer close(c.stdoutEnded)
	from := &meter{source: c.stdout, shared: c.link}
	lines := lineReader{source: from}
	for {
		line, err := lines.next()
		if errors.Is(err, errTooLarge) {
			err = c.link.oversized(line, &lines)
			from.next()
			if errors.Is(err, errTooLarge) {
				c.link.end(err)
			}
		} else if len(line) > 0 && !c.deliver(line, from) {
			_, _ = c.output.Write(append(line[max(0, len(line)-tailSize):len(line):len(line)], '\n'))
		}
		if err != nil {
			return
		}
	}
}

// deliver also finds a message behind noise that lacked a line break.
func (c *child) deliver(line []byte, from *meter) bool {
	start := bytes.Index(line, []byte(`{"`))
	if start > 0 && !bytes.Equal(bytes.TrimSpace(line[:start]), []byte("[")) {
		line = line[start:]
	}
	isMessage := c.link.receive(line, from)
	if isMessage {
		c.spoke.Store(true)
	}
	return isMessage
}

func (c *child) send(ctx context.Context, line []byte, req *request) error {
	select {
	case <-c.exited: // a process that it left behind could still take the bytes
		<-c.link.ctx.Done()
		return notSent(context.Cause(c.link.ctx), errGone)
	default:
	}
	w := write{line, req, make(chan error, 1)}
	select {
	case c.writes <- w:
	case <-ctx.Done():
		return notSent(context.Cause(ctx))
	case <-c.link.ctx.Done():
		return notSent(context.Cause(c.link.ctx), errGone)
	}
	select {
	case err := <-w.done:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// write is the only goroutine that a child can block by not reading.
func (c *child) write() {
	for {
		select {
		case <-c.link.ctx.Done():
			return
		case w := <-c.writes:
			w.done <- c.writeLine(w)
		}
	}
}

func (c *child) writeLine(w write) error {
	written := make(chan struct{})
	defer close(written)
	defer time.AfterFunc(c.timing.stalled, func() { c.endIfStuck(w.req, written, "stopped reading its input") }).Stop()
	n, err := c.stdin.Write(w.line)
	if err == nil {
		return nil
	}
	// The child has most likely died, and watch has the better account of that.
	select {
	case <-c.link.ctx.Done():
	case <-time.After(exitGrace / 2):
		c.link.end(errors.New("the server's process closed its input" + c.output.lastWords()))
	}
	err = context.Cause(c.link.ctx)
	if n == 0 {
		return notSent(err, errGone)
	}
	if n < len(w.line)-1 {
		return notSent(err)
	}
	return err
}

// abandon also checks that the child is still alive: nothing else would replace one that hangs.
func (c *child) abandon(req *request) {
	c.link.tellCancelled(req)
	if req.call == nil || !c.probing.CompareAndSwap(false, true) {
		return
	}
	defer c.probing.Store(false)
	// Not ping, which 2026-07-28 dropped and some older servers ignore.
	probe, answered := c.link.newRequest(exchange{method: mcp.MethodToolsList}), make(chan struct{})
	defer close(answered)
	defer time.AfterFunc(c.timing.hung, func() { c.endIfStuck(probe, answered, "no longer answers") }).Stop()
	_, _ = c.link.ask(c.link.ctx, probe) // an error is an answer too
}

// endIfStuck ends the link unless recovered closes first. A child that works on one request at a
// time is not stuck while somebody waits for a call from before req.
func (c *child) endIfStuck(req *request, recovered chan struct{}, symptom string) {
	for c.busyBefore(req) {
		await(c.timing.stalled, recovered)
		select {
		case <-recovered:
			return
		default:
		}
	}
	c.link.end(fmt.Errorf("the server's process %s, so it was stopped%s", symptom, c.output.lastWords()))
}

func (c *child) busyBefore(req *request) bool {
	c.link.mu.Lock()
	defer c.link.mu.Unlock()
	for _, other := range c.link.pending {
		if other.call != nil && (req == nil || other.id < req.id) {
			return true
		}
	}
	return false
}

func (c *child) close() {
	_ = c.stdin.Close()
	// One that never spoke has no work to finish, and may be hung.
	if c.spoke.Load() {
		await(exitGrace, c.exited)
	}
	c.group.terminate()
	await(exitGrace, c.exited, c.stdoutEnded) // behind a wrapper, only the pipe shows the server's end
	c.group.kill()
	await(exitGrace, c.exited)
	c.closePipes()
}
