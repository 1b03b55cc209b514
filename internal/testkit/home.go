package testkit

import (
	"bytes"
	"context"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"codemode/internal/testkit/expect"
)

var binary struct {
	sync.Mutex
	path string
}

// Binary builds codemode once for the package's tests. CODEMODE_BIN names one to use instead.
func Binary(t testing.TB) string {
	t.Helper()
	if given := os.Getenv("CODEMODE_BIN"); given != "" {
		return given
	}
	binary.Lock()
	defer binary.Unlock()
	if binary.path == "" {
		dir, err := os.MkdirTemp("", "codemode-binary")
		expect.NoError(t, err)
		onExit(func() { _ = os.RemoveAll(dir) })
		build := exec.Command("go", "build", "-o", dir, "./cmd/codemode")
		build.Dir = Root()
		run(t, build)
		binary.path = filepath.Join(dir, "codemode")
	}
	return binary.path
}

// Home is a scratch folder with a configuration and a data folder, for running the binary.
type Home struct {
	Dir string
	t   testing.TB
}

// NewHome writes the configuration, which is YAML or JSON.
func NewHome(t testing.TB, config string) *Home {
	t.Helper()
	home := &Home{Dir: t.TempDir(), t: t}
	home.Configure(config)
	return home
}

// Configure replaces the configuration.
func (h *Home) Configure(config string) {
	WriteFiles(h.t, h.Dir, map[string]string{"codemode.yaml": config})
}

// Command prepares a command of the binary on this home.
func (h *Home) Command(words ...string) *exec.Cmd {
	ctx, cancel := context.WithCancel(context.Background())
	h.t.Cleanup(cancel)
	flags := []string{"--config", filepath.Join(h.Dir, "codemode.yaml"), "--data-dir", filepath.Join(h.Dir, "data")}
	return exec.CommandContext(ctx, Binary(h.t), append(flags, words...)...)
}

// Output runs a command that must succeed, and returns its trimmed standard output.
func (h *Home) Output(words ...string) string {
	h.t.Helper()
	command := h.Command(words...)
	var stderr bytes.Buffer
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil {
		h.t.Fatalf("codemode %s: %v\n%s%s", strings.Join(words, " "), err, output, &stderr)
	}
	return strings.TrimSpace(string(output))
}

// Process is a running codemode serve --http.
type Process struct {
	// URL is the origin, without /mcp.
	URL string
	*os.Process
	log   string
	ended chan struct{}
}

// Listen starts serve --http on a free port and waits until it is ready.
func (h *Home) Listen() *Process {
	h.t.Helper()
	address := FreeAddress(h.t)
	log, err := os.CreateTemp(h.Dir, "log")
	expect.NoError(h.t, err)
	defer log.Close()
	command := h.Command("serve", "--http", address)
	command.Stderr = log
	expect.NoError(h.t, command.Start())
	p := &Process{URL: "http://" + address, Process: command.Process, log: log.Name(), ended: make(chan struct{})}
	go func() {
		_ = command.Wait()
		close(p.ended)
	}()
	h.t.Cleanup(func() {
		p.Stop()
		if _, race, found := strings.Cut(p.Log(), "WARNING: DATA RACE"); found {
			h.t.Errorf("the binary has a data race:%s", race)
		}
	})
	Eventually(h.t, "codemode is ready", func() bool {
		select {
		case <-p.ended:
			h.t.Fatalf("codemode ended:\n%s", p.Log())
		default:
		}
		return p.Ready()
	})
	return p
}

// Ready reports whether /readyz answers 200.
func (p *Process) Ready() bool {
	response, err := http.Get(p.URL + "/readyz")
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}

// Log returns what the process has written to standard error.
func (p *Process) Log() string {
	text, _ := os.ReadFile(p.log)
	return string(text)
}

// Stop asks the process to end, and waits.
func (p *Process) Stop() {
	_ = p.Signal(syscall.SIGTERM)
	select {
	case <-p.ended:
	case <-time.After(Patience):
		p.Crash()
	}
}

// Crash kills the process at once, and waits.
func (p *Process) Crash() {
	_ = p.Kill()
	<-p.ended
}
