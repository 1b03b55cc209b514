package jsengine

import (
	"bytes"
	"os"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"testing"
	"time"

	"codemode/internal/testkit/expect"
	"codemode/jsengine/internal/qjs"
)

// settle waits until every sandbox is idle or gone, and returns the idle ones.
func settle(p *pool) []*sandbox {
	for ; ; time.Sleep(time.Millisecond) {
		p.mu.Lock()
		idle, open := append([]*sandbox(nil), p.idle...), p.open
		p.mu.Unlock()
		if len(idle) == open {
			return idle
		}
	}
}

func TestNoByteOfARunSurvives(t *testing.T) {
	e := New(Options{CacheDir: cacheDir, Prelude: testPrelude})
	defer func() { _ = e.Close() }()
	for _, body := range []string{
		`globalThis.secret = Object.prototype.secret = input; [3, 1, 2].sort(); /s(.)/.exec(input); new URL("a:" + input)`,
		`const f = (n) => n ? f(n - 1) + input : ""; f(100)`,
		`const f = (n) => n ? f(n - 1) + input : ""; f(2000)`,
		`input.repeat(5e5).toUpperCase()`,
		`for (let a = null;;) a = {a, input}`,
	} {
		s := open(t.Context(), t, e, Limits{CPU: bootCPU, Memory: 8 << 20})
		_, _ = s.run(body, "secret")
		s.Close()
		settle(e.pool)

		next, err := e.pool.get(defaultMemory)
		expect.NoError(t, err)
		whole, end := next.region.Commit(qjs.RegionSize(8<<20)), qjs.RegionSize(next.HeapSize())
		stack, beyond := whole[:end-len(next.State())], whole[end:]
		if !bytes.Equal(next.State(), e.pool.image) || len(bytes.Trim(stack, "\x00"))+len(bytes.Trim(beyond, "\x00")) > 0 {
			t.Errorf("%s: the next run's memory is not the image", body)
		}
		e.pool.put(next, true)
	}
}

func TestIdleSandboxesAreGivenBack(t *testing.T) {
	e := New(Options{CacheDir: cacheDir, Prelude: testPrelude})
	defer func() { _ = e.Close() }()
	var sessions []*session
	for i := range 8 {
		sessions = append(sessions, open(t.Context(), t, e, patient))
		_, _ = sessions[i].run(`new Uint8Array(input)`, i%2*4e6)
	}
	for _, s := range sessions {
		s.Close()
	}
	deadline := time.Now().Add(10 * idleTime)
	for idle := settle(e.pool); len(idle) > 1 || len(idle) == 1 && idle[0].warm; idle = settle(e.pool) {
		if time.Sleep(50 * time.Millisecond); time.Now().After(deadline) {
			t.Fatalf("%d sandboxes are still held", len(idle))
		}
	}
}

func residentBytes(t *testing.T) int {
	t.Helper()
	statm, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		t.Skipf("%s has no /proc/self/statm", runtime.GOOS)
	}
	pages, _ := strconv.Atoi(strings.Fields(string(statm))[1])
	return pages * os.Getpagesize()
}

func TestAThousandWaitingVMsAreSmall(t *testing.T) {
	memory, goroutines := residentBytes(t), runtime.NumGoroutine()
	sessions := make([]*session, 1000)
	for i := range sessions {
		sessions[i] = open(t.Context(), t, shared, patient)
		defer sessions[i].Close()
		if _, err := sessions[i].run(`return input.n + await pause()`, JSON(`{"n":`+strconv.Itoa(i)+`}`)); err != nil {
			t.Fatal(err)
		}
	}
	memory, goroutines = residentBytes(t)-memory, runtime.NumGoroutine()-goroutines
	t.Logf("they hold %d MiB", memory>>20)
	if memory>>20 > 2048 || goroutines > 100 {
		t.Errorf("they hold %d MiB and %d goroutines", memory>>20, goroutines)
	}
	for i, s := range sessions {
		if _, err := s.Call("resume", 1); s.value != strconv.Itoa(i+1) {
			t.Fatalf("VM %d gave %s, %v", i, s.value, err)
		}
	}
}

func TestALargeRunsMemoryGoesBack(t *testing.T) {
	settle(shared.pool)
	debug.FreeOSMemory()
	before := residentBytes(t)
	if got := eval(t, `return "x".repeat(1e8)`, nil); len(got) != 1e8+2 {
		t.Fatalf("%d bytes came out", len(got))
	}
	for deadline := time.Now().Add(10 * idleTime); residentBytes(t) > before+80<<20; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%d MiB more are resident than before", (residentBytes(t)-before)>>20)
		}
		debug.FreeOSMemory() // Go's own garbage is the program's to return.
	}
}
