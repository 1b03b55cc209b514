package jsengine

import (
	"context"
	"crypto/sha256"
	"errors"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"
)

var runaways = []string{
	`for (;;) {}`,
	`for (;;) { try { for (;;) {} } catch {} finally { continue } }`,
	`for (;;) await null`,
	`"a".repeat(4e6).indexOf("a".repeat(1e5) + "b")`,
	`/^(a+)+$/.test("a".repeat(60) + "!")`,
	`/^(a|a)*?(?=b)/.exec("a".repeat(60))`,
	`for (const text = "ab".repeat(1e7);;) /[ab]*c|(a.*?c)/.test(text)`,
	`for (const text = "я,".repeat(1e6);;) text.split(",").join("я").toUpperCase().replace(/./g, "$&$&")`,
	`for (const text = "a".repeat(3e7);;) text.includes("a".repeat(1000) + "b")`,
	`for (const text = "\u6161".repeat(1e7) + "\u6261";;) text.indexOf("\u6161".repeat(1000) + "\u0062")`,
	`for (const text = " ".repeat(3e7);;) text.trim()`,
	`for (const text = "a".repeat(1e6), all = Array.from({length: 1e5}, (_, i) => text.slice(i));;) all.sort()`,
	`for (let i = 0; ; i++) new RegExp("(?:a?b?c|d){90}" + i).test("")`,
	`const a = new Uint8Array(1e8); for (;;) a.copyWithin(1, 0)`,
	`const a = new Uint8Array(1e8); for (;;) a.fill(1)`,
	`return {toJSON() { for (;;) {} }}`,
	`let a = [0]; for (let i = 0; i < 60; i++) a = [a, a]; return a`,
	`const text = JSON.stringify(Array(1e5).fill({a: "é"})); for (;;) JSON.parse(text)`,
	`const text = "я\n".repeat(1e7); for (;;) JSON.parse(JSON.stringify(text))`,
	`const text = "[" + "0,".repeat(5e6) + "0]"; for (;;) JSON.parse(text)`,
	`const bytes = new Uint8Array(1e7).fill(255); for (;;) new TextDecoder().decode(bytes)`,
	`for (;;) URL.canParse("http://" + "a/../".repeat(60))`,
	`const host = Array.from({length: 20000}, (_, i) => String.fromCharCode(0x4e00 + i)).join(""); for (;;) URL.canParse("http://" + host)`,
	`for (;;) new URL("http://a").host = "%E4%B8%80я".repeat(5000)`,
	`for (;;) for (const n of [2e3, 6e4]) try { new URL("http://" + "@".repeat(n) + "a") } catch {}`,
	`for (;;) for (const n of [120, 6e4]) try { new URL("http://a" + ("/" + "é".repeat(3e4 / n)).repeat(n)) } catch {}`,
	`for (;;) URL.canParse("a://" + "é".repeat(3e4))`,
	`for (;;) new URL("http://a").password = "é".repeat(3e4)`,
	`for (;;) URL.canParse("data:" + "é ".repeat(2e4))`,
	`for (;;) URL.canParse("http://a/" + "%".repeat(2e4) + "?" + "%".repeat(2e4) + "#" + "%".repeat(2e4))`,
	`for (const n = 7n ** 300000n;;) n.toString()`,
	`for (const n = 1n << 1000000n;;) JSON.stringify(n)`,
	`let p = {}; for (let i = 0; i < 60; i++) p = new Proxy(p, p); p.x`,
	`Array.prototype.indexOf.call({length: 2 ** 53 - 1}, 1)`,
	`const f = (n) => n ? f(n - 1) + f(n - 1) : 1; f(60)`,
}

func TestCPULimitStopsEveryRunaway(t *testing.T) {
	// The margin allows for a loaded machine. BenchmarkOverrun gives the real one.
	const limit, margin = 30 * time.Millisecond, 2 * time.Second
	for _, body := range runaways {
		s := open(t.Context(), t, shared, Limits{CPU: limit})
		_, err := s.run(body, nil)
		if !errors.Is(err, ErrCPULimit) || s.CPU() < limit || s.CPU() > limit+margin {
			t.Errorf("%s: %v after %v", body, err, s.CPU())
		}
		if _, err := s.Call("identity"); !errors.Is(err, ErrCPULimit) {
			t.Errorf("%s: the next call gave %v", body, err)
		}
		s.Close()
	}
}

// BenchmarkOverrun reports how far the worst runaway gets past its limit.
func BenchmarkOverrun(b *testing.B) {
	const limit = 200 * time.Millisecond
	var worst time.Duration
	for b.Loop() {
		for _, body := range runaways {
			s := open(b.Context(), b, shared, Limits{CPU: limit})
			_, err := s.run(body, nil)
			if over := s.CPU() - limit; over > 10*time.Millisecond {
				b.Logf("%v over, %v: %s", over, err, body)
			}
			worst = max(worst, s.CPU()-limit)
			s.Close()
		}
	}
	b.ReportMetric(worst.Seconds()*1000, "ms-worst")
}

func TestHostTimeCountsAndWaitingDoesNot(t *testing.T) {
	s := open(t.Context(), t, shared, Limits{CPU: 50 * time.Millisecond})
	defer s.Close()
	calls := 0
	s.extra = func(int, []Value) (any, error) {
		calls++
		for used := time.Duration(0); used < 20*time.Millisecond; {
			used += Measure(func() { sha256.Sum256(make([]byte, 1<<16)) })
		}
		return nil, nil
	}
	if _, err := s.run(`for (;;) host(2)`, nil); !errors.Is(err, ErrCPULimit) || calls > 3 {
		t.Errorf("%v after %d calls", err, calls)
	}

	waiting := open(t.Context(), t, shared, patient)
	defer waiting.Close()
	_, _ = waiting.run(`await pause()`, nil)
	before := waiting.CPU()
	time.Sleep(10 * time.Millisecond)
	if waiting.CPU() != before {
		t.Error("the clock ran while the VM waited")
	}
}

func TestContextStopsAScript(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	cause := errors.New("the client has gone")
	s := open(ctx, t, shared, patient)
	defer s.Close()
	s.extra = func(int, []Value) (any, error) {
		go cancel(cause)
		return nil, nil
	}
	if _, err := s.run(`host(2); for (;;) {}`, nil); !errors.Is(err, cause) {
		t.Error(err)
	}
}

func TestMemoryLimitCannotBeCaught(t *testing.T) {
	limits := Limits{CPU: bootCPU, Memory: 8 << 20}
	for _, body := range []string{
		`const a = []; for (;;) a.push(new Array(1e5).fill(a.length))`,
		`new Uint8Array(1e9)`,
		`for (let a = null;;) a = {a}`,
		`"x".repeat(1e9)`,
		`JSON.parse("[" + "{},".repeat(1e6) + "{}]")`,
		`JSON.parse("[" + "0,".repeat(2e6) + "0]")`,
		`let a = ["x".repeat(1e4)]; for (let i = 0; i < 60; i++) a = [a, a]; JSON.stringify(a)`,
		`let a = [0]; for (let i = 0; i < 60; i++) a = [a, a]; host(0, a)`,
		`const text = "x".repeat(1e6), a = {toJSON: () => JSON.stringify([text, a])}; JSON.stringify(a)`,
		`const key = "x".repeat(1e6); let a = {}; for (let i = 0; i < 99; i++) a = {a, [key]: undefined, ["k" + i]: 0}; JSON.stringify(a)`,
	} {
		s := open(t.Context(), t, shared, limits)
		_, err := s.run("try {"+body+"} catch {} return 1", nil)
		if !errors.Is(err, ErrMemoryLimit) || s.Memory() > limits.Memory {
			t.Errorf("%s: %v at %d bytes", body, err, s.Memory())
		}
		s.Close()
	}
}

func TestScriptCannotMakeGoHoldLongTexts(t *testing.T) {
	s := open(t.Context(), t, shared, patient)
	defer s.Close()
	s.extra = func(_ int, args []Value) (any, error) {
		_, err := args[0].JSON()
		return len(err.Error()), nil
	}
	got, err := s.run(`const long = "x".repeat(1e6); String.prototype.slice = () => long;
		return [JSON.stringify([[0]], null, " ").length, host(2, {get a() { throw new Error(long) }})].map((size) => size < 1e5)`, nil)
	if got != "[true,true]" {
		t.Errorf("%s, %v", got, err)
	}
}

func TestGarbageDoesNotCountAgainstTheLimit(t *testing.T) {
	limits := Limits{CPU: bootCPU, Memory: 16 << 20}
	for _, body := range []string{
		`const kept = new Uint8Array(12e6); for (let i = 0; i < 1e5; i++) { const a = {}; a.a = a }`,
		`for (let i = 0; i < 200; i++) { const rows = JSON.parse(input); rows[0].all = rows }`,
	} {
		if _, err := evalWith(t, limits, body, Text(records(1000))); err != nil {
			t.Errorf("%s: %v", body, err)
		}
	}
}

func TestLimitMayExceedTheDefault(t *testing.T) {
	if got, err := evalWith(t, Limits{CPU: bootCPU, Memory: 1 << 40}, `return new Uint8Array(14e7).length`, nil); got != "140000000" {
		t.Error(got, err)
	}
}

func TestReserveSeesAllGrowth(t *testing.T) {
	var granted int64
	s := open(t.Context(), t, shared, Limits{CPU: bootCPU, Reserve: func(bytes int64) bool {
		if granted+bytes > 4<<20 {
			return false
		}
		granted += bytes
		return true
	}})
	defer s.Close()
	start := s.Memory()
	if _, err := s.run(`for (let a = null;;) a = {a}`, nil); !errors.Is(err, ErrMemoryRefused) || s.Memory() != start+granted {
		t.Errorf("%v: from %d to %d bytes, with %d granted", err, start, s.Memory(), granted)
	}
}

func TestDeepRecursionIsCatchable(t *testing.T) {
	const nested = `let a = []; for (let i = 0; i < 1e5; i++) a = [a];`
	for _, body := range []string{
		`const f = () => f() + 1; f()`,
		`const f = async () => { await f() }; await f()`,
		`function* f() { yield* f() } [...f()]`,
		`const o = {get x() { return this.x }}; o.x`,
		`const o = {toJSON() { return JSON.stringify(o) }}; JSON.stringify(o)`,
		nested + `String(a)`,
		nested + `a.flat(Infinity)`,
		nested + `JSON.stringify(a, (key, value) => value)`,
		`JSON.parse("[".repeat(1e5), (key, value) => value)`,
		`let p = {}; for (let i = 0; i < 1e5; i++) p = new Proxy(p, {}); p.x`,
		`let f = () => 1; for (let i = 0; i < 2e4; i++) f = Object.defineProperty(f.bind(), "name", {value: ""}); f()`,
		`new RegExp("(".repeat(1e5))`,
		`new RegExp("(?:".repeat(1e5))`,
		`new RegExp("[".repeat(1e5), "v")`,
		`eval("(".repeat(1e5))`,
		`eval("!".repeat(1e6) + "1")`,
		`eval("{".repeat(1e5))`,
		`eval("a=>".repeat(1e4) + "1")`,
		`eval("new ".repeat(1e5) + "a")`,
		`eval("a?b:".repeat(1e5) + "c")`,
	} {
		got, err := evalWith(t, patient, "try {"+body+"} catch (e) { return e.name }", nil)
		if got != `"RangeError"` && got != `"SyntaxError"` {
			t.Errorf("%s: %s, %v", body, got, err)
		}
	}
}

func TestOrdinaryRecursionFits(t *testing.T) {
	if got := eval(t, `const sum = (n) => n ? n + sum(n - 1) : 0; return sum(2000)`, nil); got != "2001000" {
		t.Error(got)
	}
}

func TestHostPanicCostsOneRun(t *testing.T) {
	s := open(t.Context(), t, shared, patient)
	s.extra = func(int, []Value) (any, error) { panic("a fault of ours") }
	_, err := s.run(`try { host(2) } catch {}`, nil)
	if s.Close(); !errors.Is(err, ErrCrashed) || !strings.Contains(err.Error(), "a fault of ours") {
		t.Error(err)
	}
	if got := eval(t, "return 1", nil); got != "1" {
		t.Error(got)
	}
}

// hog keeps that many runaways going in one share until the test ends.
func hog(tb testing.TB, share string, count int) []*session {
	tb.Helper()
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	sessions := make([]*session, count)
	for i := range sessions {
		sessions[i] = open(ctx, tb, shared, Limits{CPU: time.Hour, Share: share})
		running.Go(func() {
			defer sessions[i].Close()
			_, _ = sessions[i].run(`for (;;) {}`, nil)
		})
	}
	tb.Cleanup(func() { cancel(); running.Wait() })
	return sessions
}

func TestCoresAreSharedByTenant(t *testing.T) {
	cores := runtime.GOMAXPROCS(0)
	many, few := hog(t, "many", 16*cores), hog(t, "few", cores)
	used := func(sessions []*session) (total time.Duration) {
		for _, s := range sessions {
			total += s.CPU()
		}
		return total
	}
	for used(many) < time.Duration(cores)*200*time.Millisecond {
		runtime.GC() // It would never return if a runaway kept its thread from Go.
		time.Sleep(10 * time.Millisecond)
	}
	if ratio := used(many).Seconds() / used(few).Seconds(); ratio > 4 {
		t.Errorf("16 times the runs got %.1f times the time", ratio)
	}
}
