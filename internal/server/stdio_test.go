package server_test

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"codemode/internal/app"
	"codemode/internal/server"
	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

// conversation is a client on stdio that sends lines as they are written.
type conversation struct {
	*fixture
	roots *server.Roots
	in    io.Writer
	out   *bufio.Scanner
	ended chan error
}

func converse(t *testing.T, settings string) *conversation {
	roots := server.NewRoots()
	f := open(t, settings, nil, app.Options{Roots: roots.Get})
	serverIn, in := io.Pipe()
	out, serverOut := io.Pipe()
	c := &conversation{f, roots, in, bufio.NewScanner(out), make(chan error, 1)}
	caller, _ := f.app.Local("")
	go func() {
		c.ended <- f.server.ServeStdio(t.Context(), caller, roots, serverIn, serverOut)
		_ = serverOut.Close()
	}()
	t.Cleanup(func() { _, _ = in.Close(), out.Close() })
	return c
}

func (c *conversation) say(line string) { go fmt.Fprintln(c.in, line) }

// await returns the next message that has a value at a path.
func (c *conversation) await(path, value string) gjson.Result {
	c.t.Helper()
	for c.out.Scan() {
		if message := gjson.Parse(c.out.Text()); message.Get(path).String() == value {
			return message
		}
	}
	c.t.Fatalf("no message has %s = %s", path, value)
	return gjson.Result{}
}

func hello(version string) string {
	return `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2024-11-05","capabilities":{},"clientInfo":{"name":"test","version":"` + version + `"}}}`
}

func TestHugeLineIsRefusedAndTheNextServed(t *testing.T) {
	c := converse(t, oneUser)
	params := `"method":"tools/call","params":{"name":"execute","arguments":{"code":"` + strings.Repeat("x", 9<<20) + `"}}`
	c.say(`{"jsonrpc":"2.0","id":"first",` + params + `}`)
	expect.Contains(t, c.await("id", "first").Get("error.message").Str, "9.0 MiB")
	c.say(`{` + params + `,"jsonrpc":"2.0","id":7}`)
	expect.Contains(t, c.await("id", "7").Get("error.message").Str, "9.0 MiB")
	c.say(hello("1"))
	expect.Contains(t, c.await("id", "1").Raw, "2024-11-05")
}

func TestChangedDirectoryIsAnnounced(t *testing.T) {
	c := converse(t, oneUser)
	c.say(hello("1"))
	c.await("id", "1")
	c.say(`{"jsonrpc":"2.0","id":2,"method":"tools/list"}`)
	c.await("id", "2")
	c.configure("mcpServers: {renamed: {url: MOCK}}")
	expect.NoError(t, c.app.Reload())
	c.await("method", "notifications/tools/list_changed")
	c.say(`{"jsonrpc":"2.0","id":3,"method":"tools/list"}`)
	expect.Contains(t, c.await("id", "3").Raw, "renamed")
}

func TestOwnHandshakeEndsTheServer(t *testing.T) {
	c := converse(t, oneUser)
	c.say(hello("dev+" + c.app.Mark()))
	if err := <-c.ended; !errors.Is(err, app.ErrRecursion) {
		t.Errorf("got %v", err)
	}
}

func TestRootsOfACurrentClient(t *testing.T) {
	c := converse(t, oneUser)
	call := `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"execute","arguments":{"code":"return 42"},%s"_meta":{` +
		`"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{"roots":{}}}}}`
	c.say(fmt.Sprintf(call, 1, ""))
	expect.Contains(t, c.await("id", "1").Raw, "roots/list")
	c.say(fmt.Sprintf(call, 2, `"requestState":"roots","inputResponses":{"roots":{"roots":[{"uri":"file:///project"}]}},`))
	expect.Contains(t, c.await("id", "2").Raw, `"42"`)
	roots, _ := c.roots.Get(t.Context())
	expect.Contains(t, string(roots), "file:///project")
}

func TestBlankLinesAreSkippedAndBatchesRefused(t *testing.T) {
	c := converse(t, oneUser)
	c.say("\r\n\n[" + hello("1") + "]\n" + hello("1"))
	expect.Contains(t, c.await("jsonrpc", "2.0").Raw, "batches")
	expect.Contains(t, c.await("jsonrpc", "2.0").Raw, "2024-11-05")
}

func TestCancellingARequestDuringItsQuestionEndsTheRun(t *testing.T) {
	c := converse(t, oneUser+"gates: [{tools: [mock/push], action: approve, approver: caller}]")
	c.say(strings.Replace(hello("1"), `"capabilities":{}`, `"capabilities":{"elicitation":{}}`, 1))
	c.await("id", "1")
	c.say(`{"jsonrpc":"2.0","id":"run","method":"tools/call","params":{"name":"execute","arguments":{"code":"return mock.push({branch: 'main'})"}}}`)
	c.await("method", "elicitation/create")
	c.say(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":"run"}}`)
	testkit.Eventually(t, "no approval is left", func() bool {
		pending, err := c.app.Runtime.Approvals(t.Context())
		return err == nil && len(pending) == 0
	})
}

func executeLine(id any, code string) string {
	line, _ := json.Marshal(object{"jsonrpc": "2.0", "id": id, "method": "tools/call",
		"params": object{"name": "execute", "arguments": object{"code": code}}})
	return string(line)
}

func TestWaitingRunsHoldUpNoOtherRequest(t *testing.T) {
	c := converse(t, oneUser)
	var lines []string
	for id := range 150 {
		lines = append(lines, executeLine(id, "await new Promise(done => setTimeout(done, 40000))"))
	}
	c.say(strings.Join(append(lines, executeLine("last", "return 42")), "\n"))
	first := c.await("jsonrpc", "2.0")
	expect.Contains(t, first.Raw, `"id":"last"`)
}

func TestACancellationRightBehindItsRequestIsNotMissed(t *testing.T) {
	c := converse(t, oneUser)
	c.say(executeLine("run", "await new Promise(done => setTimeout(done, 40000))") + "\n" +
		`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":"run"}}`)
	expect.Contains(t, c.await("id", "run").Raw, "cancelled")
}

func TestAClientThatClosesItsEndEndsTheServer(t *testing.T) {
	f := open(t, oneUser, nil, app.Options{})
	serverIn, in := io.Pipe()
	out, serverOut := io.Pipe()
	expect.NoError(t, out.Close())
	defer in.Close()
	go fmt.Fprintln(in, hello("1"))
	caller, _ := f.app.Local("")
	expect.NoError(t, f.server.ServeStdio(t.Context(), caller, server.NewRoots(), serverIn, serverOut))
}
