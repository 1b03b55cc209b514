package jsengine

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"codemode/internal/testkit/expect"
)

func TestCompileReportsWhereAndRunsNothing(t *testing.T) {
	s := open(t.Context(), t, shared, patient)
	defer s.Close()
	if err := s.Compile(`globalThis.runs = (globalThis.runs ?? 0) + 1; async () => runs`); err != nil {
		t.Fatal(err)
	}
	for source, want := range map[string][2]int{
		"1;\n2;\nconst broken = ;": {3, 16},
		"'яя' + ;":                 {1, 10},
		"1;\r\n)":                  {2, 1},
	} {
		fault, ok := errors.AsType[*SyntaxError](s.Compile(source))
		if !ok || [2]int{fault.Line, fault.Column} != want {
			t.Errorf("%q: %v, want %v", source, fault, want)
		}
	}
	if _, ok := errors.AsType[*SyntaxError](s.Compile(strings.Repeat("[", 200_000))); !ok {
		t.Error("endless nesting is not a SyntaxError")
	}
	if _, err := s.Run("start"); err != nil || s.value != "1" {
		t.Errorf("the script that compiled gave %s, %v", s.value, err)
	}
}

func TestExceptionsLeaveTheVMUsable(t *testing.T) {
	s := open(t.Context(), t, shared, patient)
	defer s.Close()
	for source, want := range map[string]string{
		"\nnull.x":            "TypeError: cannot read property 'x' of null",
		`throw {code: 1}`:     `{"code":1}`,
		`throw Symbol("odd")`: "Symbol(odd)",
		`async () => queueMicrotask(() => { throw new Error("late") })`: "Error: late",
	} {
		_ = s.Compile(source)
		_, err := s.Run("start")
		thrown, ok := errors.AsType[*Exception](err)
		if !ok || thrown.Error() != want || thrown.Name == "TypeError" && !strings.Contains(thrown.Stack, "script:2:") {
			t.Errorf("%s: %#v", source, err)
		}
	}
	for _, args := range [][]any{{"missing"}, {"identity", JSON("{")}, {"identity", struct{}{}}} {
		_, err := s.Call(args[0].(string), args[1:]...)
		if _, ok := errors.AsType[*Exception](err); !ok {
			t.Errorf("%v: %v", args, err)
		}
	}
	if got, err := s.run("return 1", nil); got != "1" {
		t.Error(got, err)
	}
}

func TestHostValuesAndErrors(t *testing.T) {
	s := open(t.Context(), t, shared, patient)
	defer s.Close()
	s.extra = func(op int, args []Value) (any, error) {
		switch op {
		case 2:
			return fmt.Sprint(args[0].Int(), args[1].Float(), args[2].Bool(), args[3].String(), args[4].IsUndefined()), nil
		case 3:
			return args[0], nil
		case 4:
			return nil, errors.New("plain")
		}
		return nil, &Exception{Name: "RangeError", Message: "ranged"}
	}
	got, err := s.run(`const mine = {}, thrown = (op) => { try { host(op) } catch (e) { return String(e) } };
		return [host(2, 7, 0.5, true, "-", undefined), host(3, mine) === mine, thrown(4), thrown(5)]`, nil)
	if want := `["7 0.5 true-true",true,"Error: plain","RangeError: ranged"]`; got != want {
		t.Errorf("got %s, %v\nwant %s", got, err, want)
	}

	result, _ := s.Call("identity", JSON(`{"a":[1]}`))
	result, _ = s.Call("identity", result)
	if text, err := result.JSON(); string(text) != `{"a":[1]}` {
		t.Errorf("a result passed back in became %s, %v", text, err)
	}
}

func TestUnhandledRejections(t *testing.T) {
	s := open(t.Context(), t, shared, patient)
	defer s.Close()
	_, _ = s.run(`Promise.reject("lost");
		await Promise.allSettled(Array.from({length: 500}, () => Promise.reject("seen")));
		(async () => { throw "also lost" })();
		await pause();
		return engine.unhandled()`, nil)
	if s.Unhandled() != 2 {
		t.Errorf("%d are unhandled, want 2", s.Unhandled())
	}
	if _, err := s.Call("resume"); s.value != `["lost","also lost"]` || s.Unhandled() != 0 {
		t.Error(s.value, err, s.Unhandled())
	}
}

func TestEachRunHasItsOwnRandomnessAndClock(t *testing.T) {
	var seen []string
	for range 20 {
		seen = append(seen, eval(t, "return Math.random()", nil), eval(t, "return crypto.randomUUID()", nil))
	}
	if slices.Sort(seen); len(slices.Compact(seen)) != 40 {
		t.Errorf("values repeat: %v", seen)
	}
	checkExpressions(t, []expression{
		{`performance.now() >= 0 && performance.now() < 5000`, `true`},
		{`Math.abs(performance.timeOrigin + performance.now() - Date.now()) < 5000 && Date.now() > 1.7e12`, `true`},
		{`new Date(0).getTimezoneOffset()`, `0`},
	})
}

func TestThereIsNoWayOut(t *testing.T) {
	checkExpressions(t, []expression{
		{`["std", "os", "require", "process", "fetch", "print"].filter((name) => name in globalThis)`, `[]`},
		{`import("os").then(() => "loaded", () => "refused")`, `"refused"`},
	})
}

func TestFaultyPreludeIsReported(t *testing.T) {
	e := New(Options{CacheDir: cacheDir, Prelude: `() => { missing() }`})
	defer func() { _ = e.Close() }()
	if _, err := e.Start(t.Context(), Limits{}, nil); err == nil || !strings.Contains(err.Error(), "prelude:1") {
		t.Error(err)
	}
}

func TestCloseLeavesOpenVMsRunning(t *testing.T) {
	e := New(Options{CacheDir: cacheDir, Prelude: testPrelude})
	s := open(t.Context(), t, e, patient)
	_ = e.Close()
	if got, err := s.run("return 1", nil); got != "1" {
		t.Error(got, err)
	}
	s.Close()
	s.Close()
	if _, err := s.Call("identity"); !errors.Is(err, ErrClosed) {
		t.Errorf("a closed VM gave %v", err)
	}
	if _, err := e.Start(t.Context(), Limits{}, nil); !errors.Is(err, ErrClosed) {
		t.Errorf("a closed engine gave %v", err)
	}
}

func TestTheClockRunsInTheSandboxThatBooted(t *testing.T) {
	e := New(Options{CacheDir: cacheDir, Prelude: testPrelude})
	defer func() { _ = e.Close() }()
	expect.NoError(t, e.Ready(t.Context()))
	settle(e.pool)
	s := open(t.Context(), t, e, patient)
	defer s.Close()
	if got, err := s.run("return Date.now() > 0", nil); got != "true" {
		t.Error(got, err)
	}
}
