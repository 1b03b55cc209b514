package console_test

import (
	"bufio"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

var signInLink = regexp.MustCompile(`(http://\S+)/#link=\w+`)

// launch starts a command of the binary that serves the console, and returns its link and its origin.
func launch(t *testing.T, home *testkit.Home, words ...string) (link, origin string) {
	command := home.Command(words...)
	stderr, err := command.StderrPipe()
	expect.NoError(t, err)
	expect.NoError(t, command.Start())
	t.Cleanup(func() {
		_ = command.Process.Signal(os.Interrupt)
		_ = command.Wait()
	})
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		if found := signInLink.FindStringSubmatch(lines.Text()); found != nil {
			return found[0], found[1]
		}
	}
	t.Fatal("no link was printed")
	return "", ""
}

func TestTheConsoleBesideAProcessOnStdio(t *testing.T) {
	mock, env := testkit.StdioMock(t)
	starts := filepath.Join(t.TempDir(), "starts")
	home := testkit.NewHome(t, script(`{mcpServers: {mock: {command: %s, args: [-c, 'echo >> "$1"; exec "$0"', %s, %s], env: %s}}}`, testkit.Need(t, "sh"), mock, starts, env))
	home.Output("check")
	started := func() int {
		lines, _ := os.ReadFile(starts)
		return len(lines)
	}
	before := started()

	link, origin := launch(t, home, "console")
	b := newTab(t)
	b.do(chromedp.Navigate(link))
	b.see(card("mock")+" | Not started", card("mock")+" | tools from the cache", ".stat | as a flat list")
	b.find("mock/weather")
	if started() != before {
		t.Error("the console started a server whose tools are cached")
	}
	if reply, _ := (testkit.Agent{URL: origin}).HTTP(t.Context(), http.MethodPost, "/mcp", object{}, nil); reply.Status != http.StatusNotFound {
		t.Errorf("/mcp: %d", reply.Status)
	}

	agent := home.Command("serve")
	in, err := agent.StdinPipe()
	expect.NoError(t, err)
	out, err := agent.StdoutPipe()
	expect.NoError(t, err)
	expect.NoError(t, agent.Start())
	defer func() { _, _ = in.Close(), agent.Wait() }()
	lines := bufio.NewReader(out)
	await := func(words string) {
		t.Helper()
		for line := ""; !strings.Contains(line, words); {
			line, err = lines.ReadString('\n')
			expect.NoError(t, err)
		}
	}
	fmt.Fprintln(in, `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}`)
	await(`"id":1`)
	fmt.Fprintln(in, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	fmt.Fprintln(in, `{"jsonrpc":"2.0","id":2,"method":"tools/list"}`)
	await(`"id":2`)
	b.click(switchOf("mock"))
	await("notifications/tools/list_changed")
	if kind := home.Output("exec", "-e", "return typeof mock"); kind != "undefined" {
		t.Errorf("for a later command, the server is %s", kind)
	}

	b.click(switchOf("mock"))
	b.click(card("mock") + " button | Connect")
	b.see(card("mock") + " | Connected")
}

func TestServeAndDemoOfferTheConsole(t *testing.T) {
	home := testkit.NewHome(t, "{}")
	b := newTab(t)
	link, _ := launch(t, home, "serve", "--http", "127.0.0.1:0")
	b.do(chromedp.Navigate(link))
	b.see(".empty | No servers yet")

	link, _ = launch(t, home, "demo", "--http", "127.0.0.1:0")
	b.do(chromedp.Navigate(link))
	b.see(row("git_mcp/push") + " | 6,000 tokens") // short lists start open

	log := testkit.NewHome(t, "tenants: {}").Listen().Log()
	expect.Contains(t, log, "an admin key signs in")
	expect.Lacks(t, log, "link=")
}
