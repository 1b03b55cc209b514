package speed

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

// A door is one way to reach search and execute.
type door interface {
	// call returns the answer's text, in which an image begins with "[image ".
	call(tool, argument, value string) string
	usage() usage
}

var doors = []struct {
	name string
	open func(testing.TB, *testkit.Home) door
}{
	{"stdio", func(tb testing.TB, home *testkit.Home) door { return openStdio(tb, home) }},
	{"http", func(tb testing.TB, home *testkit.Home) door { return httpDoor{tb, home.Listen()} }},
	{"cli", func(tb testing.TB, home *testkit.Home) door { return &cliDoor{tb: tb, home: home} }},
}

func describe(reply testkit.Reply) string {
	content := reply.Get("result.content")
	if !content.Exists() {
		return reply.Body
	}
	var text strings.Builder
	for _, block := range content.Array() {
		if kind := block.Get("type").Str; kind != "text" {
			text.WriteString("[" + kind + " block]\n")
		} else {
			text.WriteString(block.Get("text").Str + "\n")
		}
	}
	return text.String()
}

type httpDoor struct {
	tb      testing.TB
	process *testkit.Process
}

func (d httpDoor) call(tool, argument, value string) string {
	return describe(testkit.Agent{URL: d.process.URL}.Call(d.tb, tool, map[string]any{argument: value}))
}

func (d httpDoor) usage() usage { return usageOf(d.process.Pid) }

type stdioDoor struct {
	tb    testing.TB
	pid   int
	in    io.Writer
	out   *bufio.Reader
	close func()
}

func openStdio(tb testing.TB, home *testkit.Home) *stdioDoor {
	command := home.Command("serve")
	in, err := command.StdinPipe()
	expect.NoError(tb, err)
	out, err := command.StdoutPipe()
	expect.NoError(tb, err)
	expect.NoError(tb, command.Start())
	d := &stdioDoor{tb: tb, pid: command.Process.Pid, in: in, out: bufio.NewReaderSize(out, 64<<10), close: sync.OnceFunc(func() {
		_ = in.Close()
		_ = command.Wait()
	})}
	tb.Cleanup(d.close)
	d.request("initialize", map[string]any{"protocolVersion": "2025-06-18", "capabilities": struct{}{},
		"clientInfo": map[string]string{"name": "bench", "version": "1"}})
	d.send(map[string]any{"method": "notifications/initialized"})
	return d
}

func (d *stdioDoor) send(message map[string]any) {
	message["jsonrpc"] = "2.0"
	expect.NoError(d.tb, json.NewEncoder(d.in).Encode(message))
}

func (d *stdioDoor) request(method string, params map[string]any) testkit.Reply {
	d.send(map[string]any{"id": 1, "method": method, "params": params})
	for {
		line, err := d.out.ReadString('\n')
		expect.NoError(d.tb, err)
		if reply := (testkit.Reply{Body: line}); reply.Get("id").Exists() {
			return reply
		}
	}
}

func (d *stdioDoor) call(tool, argument, value string) string {
	return describe(d.request("tools/call", map[string]any{"name": tool, "arguments": map[string]string{argument: value}}))
}

func (d *stdioDoor) usage() usage { return usageOf(d.pid) }

// cliDoor starts a process for each call, so its figures include starting and stopping.
type cliDoor struct {
	tb    testing.TB
	home  *testkit.Home
	total usage
}

func (d *cliDoor) call(_, argument, value string) string {
	command := d.home.Command(map[string][]string{
		"code": {"exec"}, "resume": {"exec", "--resume", value}, "query": {"search", value}, "skill": {"search", "--skill", value},
	}[argument]...)
	var output bytes.Buffer
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(value), &output, &output
	command.Dir = d.home.Dir
	command.Env = append(os.Environ(), "TMPDIR="+d.home.Dir)
	expect.NoError(d.tb, command.Start())

	// The peak in a child's rusage starts at its parent's, so it is read while the child lives.
	ended := make(chan struct{})
	go func() {
		_ = command.Wait() // the caller judges the output
		close(ended)
	}()
	for tick := time.Tick(5 * time.Millisecond); ; {
		select {
		case <-tick:
			d.total.peak = max(d.total.peak, usageOf(command.Process.Pid).peak)
		case <-ended:
			d.total.cpu += command.ProcessState.UserTime() + command.ProcessState.SystemTime()
			return output.String()
		}
	}
}

func (d *cliDoor) usage() usage { return d.total }
