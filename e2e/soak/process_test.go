//go:build linux

package soak

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

var (
	servingLine   = regexp.MustCompile(`url=(http://[\d.:]+)/mcp`)
	complaintLine = regexp.MustCompile(`level=(?:WARN|ERROR) msg=("[^"]*"|\S+)`)
	crashLine     = regexp.MustCompile(`(?m)^.*(panic|fatal error|DATA RACE)(.*\n){1,30}`)
)

// process is codemode serve --http. Unlike testkit's, it can be killed before it is ready, picks
// its own port, and logs to a pipe, which a full disk does not affect.
type process struct {
	*os.Process
	url   string
	ended chan struct{}

	mu     sync.Mutex
	stderr bytes.Buffer
}

func launch(t *testing.T, home *testkit.Home) *process {
	t.Helper()
	command := home.Command("serve", "--http", "127.0.0.1:0")
	p := &process{ended: make(chan struct{})}
	command.Stderr = p
	expect.NoError(t, command.Start())
	p.Process = command.Process
	go func() {
		_ = command.Wait()
		close(p.ended)
	}()
	t.Cleanup(func() {
		p.kill()
		if crash := crashLine.FindString(p.log()); crash != "" {
			t.Errorf("codemode logged a crash:\n%s", crash)
		}
	})
	return p
}

func (p *process) Write(text []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.stderr.Write(text)
}

func (p *process) log() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.stderr.String()
}

func (p *process) complaints() *tally {
	var messages tally
	for _, match := range complaintLine.FindAllStringSubmatch(p.log(), -1) {
		messages.add(match[1])
	}
	return &messages
}

func (p *process) alive() bool {
	select {
	case <-p.ended:
		return false
	default:
		return true
	}
}

func (p *process) awaitReady(t *testing.T) *process {
	t.Helper()
	testkit.Eventually(t, "codemode is ready", func() bool {
		if !p.alive() {
			t.Fatalf("codemode ended:\n%s", p.log())
		}
		if match := servingLine.FindStringSubmatch(p.log()); match != nil {
			p.url = match[1]
		}
		return p.url != "" && (&testkit.Process{URL: p.url}).Ready()
	})
	return p
}

func (p *process) kill() {
	_ = p.Kill()
	<-p.ended
}

// children lists the processes that codemode has started and not yet reaped.
func (p *process) children() (pids []int) {
	files, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, file := range files {
		pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(file)))
		if _, parent := statusOf(pid); parent == p.Pid {
			pids = append(pids, pid)
		}
	}
	return pids
}

// statusOf gives a process's state and parent. The state is empty if there is no such process.
func statusOf(pid int) (state string, parent int) {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	_, _ = fmt.Sscan(string(stat[bytes.LastIndexByte(stat, ')')+1:]), &state, &parent)
	return state, parent
}

// runCommand runs a command of the binary, which is killed if ctx ends first.
func runCommand(ctx context.Context, command *exec.Cmd) (string, error) {
	var stdout, stderr bytes.Buffer
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Start(); err != nil {
		return "", err
	}
	defer context.AfterFunc(ctx, func() { _ = command.Process.Kill() })()
	if err := command.Wait(); err != nil {
		return "", fmt.Errorf("%w: %s%s", err, &stdout, &stderr)
	}
	return strings.TrimSpace(stdout.String()), nil
}

func toJSON(value any) string {
	text, _ := json.Marshal(value) // plain data
	return string(text)
}

// pause sleeps, and reports false if ctx ended first.
func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-time.After(length):
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}
