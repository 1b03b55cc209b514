package jsengine

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"codemode/internal/testkit/expect"
)

func TestCPULimitSaysWhereTheScriptWas(t *testing.T) {
	for _, c := range []struct {
		js    string
		lines []int
		want  CPULimitError
	}{
		{"String(1);\nlet s = 0;\n\nfor (let i = 0; ; i++) s = s + i | 0;\nreturn s", []int{4}, CPULimitError{}},
		{"String(1);\n\nwhile (true) {}\nString(2);", []int{3}, CPULimitError{}},
		{"let i = 0;\nfor (;;) {\n  i++;\n}", []int{2}, CPULimitError{}},
		{"const spin = (n) => {\n  while (n > 0) n = n | 1;\n};\nawait 0;\nspin(1);", []int{2, 5}, CPULimitError{}},
		{"const text = 'a'.repeat(60);\n/(a+)+\\1b/.test(text);", []int{2}, CPULimitError{Builtin: "test", InRegExp: true}},
		{"\n\n('a'.repeat(60) + '!').replace(/(a+)+$/g, '');", []int{3}, CPULimitError{Builtin: "replace", InRegExp: true}},
		{"\nArray.prototype.includes.call({length: 2 ** 50}, 1);", []int{2}, CPULimitError{Builtin: "call"}},
		{"const text = 'x'.repeat(1e5);\nfor (let i = 0, n = 0; ; i++) if (text[i % 1e5] === ',') n++;", []int{2}, CPULimitError{OverText: true}},
	} {
		_, err := evalWith(t, Limits{CPU: 20 * time.Millisecond}, c.js, nil)
		got, ok := errors.AsType[*CPULimitError](err)
		if !ok || !errors.Is(err, ErrCPULimit) {
			t.Fatalf("%s: %v", c.js, err)
		}
		frames := strings.Split(strings.TrimSpace(got.Stack), "\n")
		for i, line := range c.lines {
			if len(frames) != len(c.lines) || !strings.Contains(frames[i], fmt.Sprintf("at script:%d:", line)) {
				t.Errorf("%s\nwant lines %v, got\n%s", c.js, c.lines, got.Stack)
			}
		}
		if c.want.Stack = got.Stack; *got != c.want {
			t.Errorf("%s\n got %+v\nwant %+v", c.js, *got, c.want)
		}
	}
}

func TestTimeOffTheProcessorIsFree(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no fine clock for a thread")
	}
	const limit = 20 * time.Millisecond
	wait := func() { <-time.After(2 * limit) }
	s := open(t.Context(), t, shared, Limits{CPU: limit})
	defer s.Close()
	s.extra = func(int, []Value) (any, error) {
		wait()
		return nil, nil
	}
	_, err := s.run(`host(2); return 1`, nil)
	expect.NoError(t, err)
	expect.NoError(t, s.Charge(Measure(wait)))
}

func TestChargeFromElsewhereStopsARunningScript(t *testing.T) {
	s := open(t.Context(), t, shared, Limits{CPU: time.Hour})
	defer s.Close()
	s.extra = func(int, []Value) (any, error) {
		go func() { _ = s.Charge(time.Hour) }()
		return nil, nil
	}
	if _, err := s.run(`host(2); for (;;);`, nil); !errors.Is(err, ErrCPULimit) {
		t.Fatal(err)
	}
}

func TestWorkAndScriptShareOneAccount(t *testing.T) {
	account := shared.NewAccount("", 5*time.Millisecond)
	pieces := 0
	for account.Work(t.Context(), func() { pieces++; sha256.Sum256(make([]byte, 1<<20)) }) == nil {
		continue
	}
	if _, err := evalWith(t, Limits{Account: account}, "return 1", nil); !errors.Is(err, ErrCPULimit) || pieces == 0 || account.Left() > 0 {
		t.Errorf("%v after %d pieces of work, with %v left", err, pieces, account.Left())
	}
}
