//go:build linux

package soak

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

var recapLine = regexp.MustCompile(`(?m)^- (succeeded|not sent): \w+\.(write|push)\(\{"token":"([^"]+)"`)

// effects compares what the backends did with what codemode told its clients. An effect is a
// tool's name and a token, as in "write tok-acme-7".
type effects struct {
	path string
	// told says of an effect whether it must have happened, or must not.
	told sync.Map
}

func newEffects(t *testing.T) *effects {
	dir := t.TempDir()
	testkit.WriteFiles(t, dir, map[string]string{"effects": ""})
	return &effects{path: filepath.Join(dir, "effects")}
}

func (e *effects) expect(tool, token string, happens bool) { e.told.Store(tool+" "+token, happens) }

// expectRecap takes a failed run at its word on which calls succeeded and which were not sent.
func (e *effects) expectRecap(answer string) {
	for _, call := range recapLine.FindAllStringSubmatch(answer, -1) {
		e.expect(call[2], call[3], call[1] == "succeeded")
	}
}

// text has a line for each effect so far.
func (e *effects) text() string {
	text, _ := os.ReadFile(e.path) // newEffects made it
	return string(text)
}

// checkAudited wants every effect in the audit log, however its process ended.
func (e *effects) checkAudited(t *testing.T, home *testkit.Home) {
	t.Helper()
	audited := map[string]bool{}
	for _, token := range regexp.MustCompile(`tok-[\w/-]+`).FindAllString(home.Output("audit", "--json", "--kind", "call", "--limit", "1000000"), -1) {
		audited[token] = true
	}
	for line := range strings.Lines(e.text()) {
		if !audited[strings.Fields(line)[1]] {
			t.Errorf("the audit log lacks %s", strings.TrimSpace(line))
		}
	}
}

func (e *effects) check(t *testing.T) {
	t.Helper()
	happened := map[string]bool{}
	for line := range strings.Lines(e.text()) {
		effect := strings.TrimSpace(line)
		if happened[effect] {
			t.Errorf("%s happened twice", effect)
		}
		happened[effect] = true
	}
	for effect, told := range e.told.Range {
		if happened[effect.(string)] != told {
			t.Errorf("%s: happened is %v, and should be %v", effect, !told.(bool), told)
		}
	}
	t.Logf("side effects: %d", len(happened))
}

// remote is a backend on HTTP. The test holds its socket, so no other program can get the port
// between one process and the next.
type remote struct {
	url     string
	socket  *os.File
	env     []string
	command *exec.Cmd
}

func newRemote(t *testing.T, transport string, effects *effects) *remote {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	expect.NoError(t, err)
	defer listener.Close()
	r := &remote{url: "http://" + listener.Addr().String() + "/mcp", env: []string{transportVariable + "=" + transport, effectsVariable + "=" + effects.path}}
	if r.socket, err = listener.(*net.TCPListener).File(); err != nil {
		t.Fatal(err)
	}
	r.start(t)
	t.Cleanup(func() {
		r.kill()
		_ = r.socket.Close()
	})
	return r
}

func (r *remote) start(t *testing.T) {
	r.command = exec.Command(testBinary(t))
	r.command.Env, r.command.ExtraFiles = r.env, []*os.File{r.socket}
	if _, err := r.command.StdinPipe(); err != nil {
		t.Fatal(err)
	}
	expect.NoError(t, r.command.Start())
}

func (r *remote) kill() { _, _ = r.command.Process.Kill(), r.command.Wait() }

func testBinary(t *testing.T) string {
	path, err := os.Executable()
	expect.NoError(t, err)
	return path
}

// settings are the remote's entry in mcpServers.
func (r *remote) settings() object {
	return object{"url": r.url, "headers": object{"X-Tenant": "${TENANT}"}, "idle": "2s"}
}

// childSettings are the entry of a backend on stdio that answers in the given tenant's name.
func childSettings(t *testing.T, effects *effects, tenant string) object {
	env := object{transportVariable: "stdio", effectsVariable: effects.path, "SOAK_TENANT": tenant}
	return object{"command": testBinary(t), "env": env, "idle": "2s"}
}

// gates hold every push for approval, and every deploy until a review.
func gates() []object {
	return []object{
		{"tools": []string{"*/push"}, "action": "approve"},
		{"tools": []string{"steady/deploy"}, "after": []string{"steady/review"}, "code": "review_first"},
	}
}
