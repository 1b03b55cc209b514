package jsengine

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"
)

// testPrelude gives scripts the host as a global, and reports how the script's promise settles.
const testPrelude = `(function (engine) {
	globalThis.host = engine.host;
	globalThis.engine = engine;
	let resume;
	globalThis.pause = () => new Promise((resolve) => { resume = resolve; });
	return {
		start(main, input) {
			globalThis.input = input;
			main().then((value) => engine.host(0, value)).catch((error) => engine.host(1, String(error)));
		},
		resume(value) { resume(value); },
		identity: (value) => value,
	};
})`

const (
	opDone = iota
	opFailed
)

var (
	shared   *Engine
	cacheDir string
)

func TestMain(m *testing.M) {
	root, err := os.UserCacheDir()
	if err != nil {
		root = os.TempDir()
	}
	cacheDir = filepath.Join(root, "codemode-tests")
	shared = New(Options{CacheDir: cacheDir, Prelude: testPrelude})
	code := m.Run()
	_ = shared.Close()
	os.Exit(code)
}

// session is a VM with the outcome of its script.
type session struct {
	*VM
	value   string
	failure error
	// extra answers the operations that the prelude does not use.
	extra Host
}

func (s *session) host(op int, args []Value) (any, error) {
	switch op {
	case opDone:
		text, err := args[0].JSON()
		s.value = string(text)
		return nil, err
	case opFailed:
		s.failure = errors.New(args[0].String())
		return nil, nil
	}
	return s.extra(op, args)
}

func open(ctx context.Context, tb testing.TB, e *Engine, limits Limits) *session {
	tb.Helper()
	s := &session{}
	var err error
	if s.VM, err = e.Start(ctx, limits, s.host); err != nil {
		tb.Fatal(err)
	}
	return s
}

// run runs the body of an async function, and returns its value as JSON.
func (s *session) run(body string, input any) (string, error) {
	s.value, s.failure = "", nil
	if err := s.Compile("(async () => {" + body + "\n})"); err != nil {
		return "", err
	}
	if _, err := s.Run("start", input); err != nil {
		return "", err
	}
	return s.value, s.failure
}

func evalWith(tb testing.TB, limits Limits, body string, input any) (string, error) {
	tb.Helper()
	s := open(tb.Context(), tb, shared, limits)
	defer s.Close()
	return s.run(body, input)
}

// patient limits leave a loaded machine time enough.
var patient = Limits{CPU: bootCPU}

func eval(tb testing.TB, body string, input any) string {
	tb.Helper()
	value, err := evalWith(tb, patient, body, input)
	if err != nil {
		tb.Fatalf("%.200s: %v", body, err)
	}
	return value
}

// expression is JavaScript, and its value as JSON or else the error that it throws.
type expression struct{ js, want string }

func checkExpressions(t *testing.T, cases []expression) {
	t.Helper()
	for _, c := range cases {
		got, err := evalWith(t, patient, "return "+c.js, nil)
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%s\n got %s\nwant %s", c.js, got, c.want)
		}
	}
}
