//go:build unix

package mcpconn

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
	"codemode/proxy/downstream"
)

func expectEnd(t *testing.T, pids ...string) {
	t.Helper()
	for _, text := range pids {
		pid, err := strconv.Atoi(text)
		expect.NoError(t, err)
		testkit.Eventually(t, "process "+text+" ends", func() bool {
			stat, _ := os.ReadFile("/proc/" + text + "/stat") // a container may have nobody to reap orphans
			return syscall.Kill(pid, 0) != nil || strings.Contains(string(stat), ") Z ")
		})
	}
}

func TestAChildGetsOnlyItsOwnEnvironment(t *testing.T) {
	t.Setenv("OUR_SECRET", "hush")
	t.Setenv("LANG", "C")
	self, env := testkit.StdioMock(t)
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	expect.NoError(t, os.Symlink(self, filepath.Join(dir, "only-here")))
	env["Mixed_Case"], env["PATH"] = "yes", dir
	child := gjson.Parse(call(t, dial(t, downstream.Spec{Command: "only-here", Env: env, Dir: dir}, downstream.Host{}), "process", ""))
	expect.Equal(t, child.Get("[env.OUR_SECRET,env.LANG,env.Mixed_Case,env.PATH,cwd]").Raw, fmt.Sprintf(`["C","yes",%q,%[1]q]`, dir))
}

func TestFailedStartsAreExplained(t *testing.T) {
	for words, spec := range map[string]downstream.Spec{
		"not on the PATH":   {Command: "no-such-program"},
		"arguments in args": {Command: "no-such-program -y server"},
		"is not a folder":   {Command: "sh", Dir: filepath.Join(t.TempDir(), "absent")},
		"missing API_TOKEN": fakeChild("broken"),
		"Press any key":     {Command: "sh", Args: []string{"-c", "echo Press any key; cat >/dev/null"}},
	} {
		c := dial(t, spec, downstream.Host{})
		if words == "Press any key" {
			c.timing.probe, c.timing.start = 50*time.Millisecond, time.Second
		}
		_, err := try(t, c, "echo", "")
		expectFailure(t, err, false, words)
		expect.Equal(t, c.Status().Error, err.Error())
	}
}

func TestACrashedChildRestartsWithoutRepeatingTheCall(t *testing.T) {
	var changed atomic.Bool
	c := dial(t, fakeChild(""), downstream.Host{Changed: func() { changed.Store(true) }})
	for range 6 { // a child that works in between is not in a crash loop
		grandchild := call(t, c, "spawn", "")
		_, err := try(t, c, "crash", "")
		expectFailure(t, err, true, "exit status 2", "out of cheese")
		expect.Equal(t, c.Status().State, downstream.Failed)
		expect.Equal(t, c.Status().Stderr, "panic: out of cheese")
		expect.Equal(t, strings.Contains(call(t, c, "history", ""), "crash"), false)
		expectEnd(t, grandchild)
	}
	expect.Equal(t, changed.Load(), true)
}

func TestACrashLoopBacksOff(t *testing.T) {
	c := dial(t, fakeChild("broken"), downstream.Host{})
	for range freeRestarts {
		_, _ = try(t, c, "echo", "")
	}
	expect.Equal(t, c.strikes, freeRestarts)
	c.strikes += 10
	_, err := try(t, c, "echo", "")
	expectFailure(t, err, false, "13 times in a row", "missing API_TOKEN")
}

func TestAChildThatStopsReadingIsReplaced(t *testing.T) {
	for name, args := range map[string]string{"full pipe": `{"pad":"` + strings.Repeat("x", 1<<20) + `"}`, "no answer": ""} {
		t.Run(name, func(t *testing.T) {
			c := dial(t, fakeChild(""), downstream.Host{})
			if c.timing.hung = 300 * time.Millisecond; args != "" {
				c.timing.stalled, c.timing.hung = time.Second, time.Hour
			}
			first := call(t, c, "pid", "")
			ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
			defer cancel()
			_, err := c.Call(ctx, downstream.Call{Tool: "wedge"})
			expectFailure(t, err, true)
			// A call that overtook the check on the child would excuse it until that call timed out.
			time.Sleep(100 * time.Millisecond)
			_, err = try(t, c, "echo", args)
			if args != "" && err == nil {
				t.Error("a call that was written in part succeeded")
			}
			expectEnd(t, first)
			expect.Equal(t, call(t, c, "pid", "") != first, true)
		})
	}
}

func TestABusyChildIsNotTakenForStuck(t *testing.T) {
	c := dial(t, fakeChild("one-at-a-time"), downstream.Host{})
	c.timing.stalled = 400 * time.Millisecond
	first := call(t, c, "pid", "")
	slept := make(chan error)
	go func() {
		_, err := try(t, c, "sleep", `{"ms":1500}`)
		slept <- err
	}()
	time.Sleep(100 * time.Millisecond)
	call(t, c, "pid", `{"pad":"`+strings.Repeat("x", 1<<18)+`"}`)
	expect.Equal(t, <-slept, nil)
	expect.Equal(t, call(t, c, "pid", ""), first)
}

func TestCloseEndsTheWholeGroup(t *testing.T) {
	c := dial(t, fakeChild("stubborn"), downstream.Host{})
	pids := []string{call(t, c, "pid", ""), call(t, c, "spawn", "")}
	_ = c.Close()
	expectEnd(t, pids...)
}

func TestTheGroupEndsWhenWeAreKilled(t *testing.T) {
	parent := exec.Command(fakeChild("").Command)
	parent.Env = append(os.Environ(), parentVariable+"=1")
	output, _ := parent.StdoutPipe()
	expect.NoError(t, parent.Start())
	var child, grandchild string
	_, err := fmt.Fscan(output, &child, &grandchild)
	_ = parent.Process.Kill()
	_ = parent.Wait()
	expect.NoError(t, err)
	expectEnd(t, child, grandchild)
}
