//go:build linux

package soak

import (
	"bufio"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

// stdioClient starts its own codemode, and like some real clients never reads its stderr.
type stdioClient struct {
	command *exec.Cmd
	in      io.WriteCloser
	out     io.ReadCloser
	answers *bufio.Scanner
}

func startStdio(t *testing.T, home *testkit.Home) *stdioClient {
	c := &stdioClient{command: home.Command("serve")}
	var err error
	c.in, err = c.command.StdinPipe()
	expect.NoError(t, err)
	c.out, err = c.command.StdoutPipe()
	expect.NoError(t, err)
	_, err = c.command.StderrPipe()
	expect.NoError(t, err)
	expect.NoError(t, c.command.Start())
	c.answers = bufio.NewScanner(c.out)
	c.send("hello", "initialize", object{"protocolVersion": "2025-11-25", "capabilities": object{}, "clientInfo": object{"name": "soak", "version": "1"}})
	c.await("hello")
	return c
}

func (c *stdioClient) send(id, method string, params object) {
	fmt.Fprintln(c.in, toJSON(object{"jsonrpc": "2.0", "id": id, "method": method, "params": params}))
}

func (c *stdioClient) start(id, code string) {
	c.send(id, "tools/call", object{"name": "execute", "arguments": object{"code": code}})
}

// await returns the text of an answer, or "" if the process ends or hangs first.
func (c *stdioClient) await(id string) string {
	defer time.AfterFunc(testkit.Patience, func() { _ = c.command.Process.Kill() }).Stop()
	for c.answers.Scan() {
		if answer := gjson.Parse(c.answers.Text()); answer.Get("id").Str == id {
			return answer.Get("result.content.0.text").Str
		}
	}
	return ""
}

// TestStdioClients has two clients at a time work on one data folder, and die while they write.
func TestStdioClients(t *testing.T) {
	t.Parallel()
	effects := newEffects(t)
	home := testkit.NewHome(t, toJSON(object{"mcpServers": object{steady: childSettings(t, effects, "local")}}))
	for round := 0; round < max(1, *kills/5) && !t.Failed(); round++ {
		var clients sync.WaitGroup
		for i, death := range []func(*stdioClient){
			func(c *stdioClient) { _ = c.command.Process.Kill() },
			func(c *stdioClient) { _ = c.out.Close(); c.send("ping", "ping", object{}) },
		} {
			c, token := startStdio(t, home), fmt.Sprintf("tok-local-%d", 2*round+i)
			clients.Go(func() {
				c.work(t, effects, token)
				death(c)
				_ = c.command.Wait()
			})
		}
		clients.Wait()
	}
	effects.check(t)
	effects.checkAudited(t, home)
}

// work leaves many runs waiting and one writing, and has filled the pipe of stderr.
func (c *stdioClient) work(t *testing.T, effects *effects, token string) {
	for i := range 120 {
		c.start(fmt.Sprint("waiting", i), "await new Promise(go => setTimeout(go, 200000))")
	}
	for i := range 600 {
		c.start("quick", fmt.Sprint("return ", i))
		if got := c.await("quick"); got != fmt.Sprint(i) {
			t.Errorf("run %d beside 120 that wait gave %q", i, got)
			return
		}
	}
	c.start("writing", fmt.Sprintf("for (let i = 0; i < 900; i++) await steady.write({token: %q + i, ms: 5})", token+"/"))
	for deadline := time.Now().Add(testkit.Patience); !strings.Contains(effects.text(), token+"/12\n"); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Errorf("%s does not write", token)
			return
		}
	}
}
