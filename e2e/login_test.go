package e2e

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

// signIn runs codemode login, and plays the browser.
func signIn(t *testing.T, home *testkit.Home, words ...string) {
	t.Helper()
	command := home.Command(append([]string{"login"}, words...)...)
	var stderr bytes.Buffer
	command.Stderr = &stderr
	stdout, _ := command.StdoutPipe()
	expect.NoError(t, command.Start())
	url, _ := bufio.NewReader(stdout).ReadString('\n')
	page := testkit.Visit(t, strings.TrimSpace(url))
	if err := command.Wait(); err != nil || !strings.Contains(page, "Signed in") {
		t.Fatalf("%v\n%s\n%s", err, page, &stderr)
	}
}

func TestLogin(t *testing.T) {
	const script = `return tickets.say({text: "hello"})`
	mock := testkit.NewOAuthMock(t)
	home := testkit.NewHome(t, fmt.Sprintf("mcpServers: {tickets: {url: %q}}", mock.URL))
	if text := failure(t, home, "exec", "-e", script); !strings.Contains(text, "`codemode login tickets`") {
		t.Errorf("no advice in %q", text)
	}
	signIn(t, home, "tickets")
	mock.ExpireTokens()
	if got := home.Output("exec", "-e", script); got != "hello" || mock.Refreshes() != 1 {
		t.Errorf("got %q after %d refreshes", got, mock.Refreshes())
	}

	token := strings.TrimPrefix(mock.Calls()[0].Header.Get("Authorization"), "Bearer ")
	files, _ := filepath.Glob(filepath.Join(home.Dir, "data", "*"))
	for _, file := range files {
		if content, _ := os.ReadFile(file); bytes.Contains(content, []byte(token)) {
			t.Errorf("%s holds the token in the clear", file)
		}
	}
}

func TestLoginIsPerTenant(t *testing.T) {
	const script = `return tickets.say({text: "hello"})`
	home := testkit.NewHome(t, fmt.Sprintf(`
mcpServers: {tickets: {url: %q}}
tenants: {acme: {tools: ["*"]}, beta: {tools: ["*"]}}`, testkit.NewOAuthMock(t).URL))
	signIn(t, home, "tickets", "--tenant", "acme")
	if got := home.Output("exec", "--tenant", "acme", "-e", script); got != "hello" {
		t.Errorf("got %q", got)
	}
	if text := failure(t, home, "exec", "--tenant", "beta", "-e", script); !strings.Contains(text, "codemode login tickets --tenant beta") {
		t.Errorf("no advice in %q", text)
	}
}
