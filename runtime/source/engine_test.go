package source_test

import (
	"errors"
	"regexp"
	"strconv"
	"sync"
	"testing"

	"codemode/internal/testkit/expect"
	"codemode/jsengine"
	"codemode/runtime/source"
)

// prelude gives scripts a tool that counts its calls, and reports how a script ended.
const prelude = `(function (engine) {
	let calls = 0;
	globalThis.tool = { async call(value) { calls++; return value; } };
	return {
		start(main) {
			main().then(
				(value) => engine.host(0, engine.serialize(value) ?? "undefined", calls, ""),
				(error) => engine.host(0, String(error), calls, error.stack));
		},
	};
})`

var engine = sync.OnceValue(func() *jsengine.Engine { return jsengine.New(jsengine.Options{Prelude: prelude}) })

// outcome is what came of a script.
type outcome struct {
	err      error
	compiles int
	// value is JSON, or the text of what was thrown, at this line.
	value, lineText string
	line, calls     int
}

var frame = regexp.MustCompile(jsengine.ScriptName + `:(\d+):(\d+)`)

func compiler(vm *jsengine.VM, compiles *int) func(string) error {
	return func(js string) error {
		*compiles++
		err := vm.Compile(js)
		if syntax, ok := errors.AsType[*jsengine.SyntaxError](err); ok {
			return &source.CompileError{Message: syntax.Message, Line: syntax.Line, Column: syntax.Column}
		}
		return err
	}
}

func start(t testing.TB, host jsengine.Host) *jsengine.VM {
	t.Helper()
	vm, err := engine().Start(t.Context(), jsengine.Limits{}, host)
	expect.NoError(t, err)
	return vm
}

func run(t testing.TB, code string) (got outcome) {
	t.Helper()
	var script *source.Script
	vm := start(t, func(_ int, args []jsengine.Value) (any, error) {
		got.value, got.calls = args[0].String(), args[1].Int()
		if at := frame.FindStringSubmatch(args[2].String()); at != nil {
			line, _ := strconv.Atoi(at[1])
			column, _ := strconv.Atoi(at[2])
			got.line, got.lineText = script.Locate(line, column)
		}
		return nil, nil
	})
	defer vm.Close()
	if script, got.err = source.Prepare(t.Context(), code, source.Run{Compile: compiler(vm, &got.compiles)}); got.err == nil {
		_, got.err = vm.Run("start")
	}
	return got
}
