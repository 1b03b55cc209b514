package jsengine

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"codemode/jsengine/internal/cputime"
	"codemode/jsengine/internal/fair"
	"codemode/jsengine/internal/qjs"
)

// ScriptName is the file name that stack traces give to the source passed to [VM.Compile].
const ScriptName = "script"

// The values that a VM keeps in its own memory.
const (
	rootPlatform = qjs.FirstFreeRoot + iota
	rootEntries
	rootScript
	rootUnhandled
)

// VM is one isolated JavaScript world. One goroutine at a time may use it. Between calls it holds
// no thread.
type VM struct {
	engine *Engine
	js     *sandbox
	ctx    context.Context
	limits Limits
	host   Host
	share  *fair.Share

	memory     atomic.Int64
	sliceStart time.Time
	stopwatch  cputime.Stopwatch
	onCore     bool
	// ended is why the VM can run no more. It was interrupted if that happened inside a call.
	ended       error
	interrupted bool

	library libraryState

	// lent holds the references that Go has been lent, to be freed when their time is up.
	lent []qjs.Value
	// hostArgs is a stack of the arguments of the host calls under way, and nesting their number.
	hostArgs []Value
	nesting  int
	// hostCall identifies the innermost of them, and hostCalls counts all that there have been.
	hostCall, hostCalls uint64
}

func (e *Engine) newVM(ctx context.Context, s *sandbox, limits Limits, host Host) *VM {
	vm := &VM{engine: e, js: s, ctx: ctx, limits: limits, host: host, share: e.cores.Share(limits.Share)}
	if limits.Account == nil {
		vm.limits.Account = e.NewAccount(limits.Share, limits.CPU)
	}
	vm.memory.Store(int64(s.HeapSize()))
	s.Own(owner{vm}, int(limits.Memory))
	return vm
}

// Compile compiles a script and runs nothing. It fails with a *SyntaxError, after which it may be
// tried again. The last source that compiled is the one that Run evaluates.
func (vm *VM) Compile(source string) error { return vm.CompileAs(ScriptName, source) }

// CompileAs is Compile for one of several scripts. Its name in stack traces must begin with ScriptName.
func (vm *VM) CompileAs(name, source string) error {
	return vm.enter(func() error {
		vm.release(0)
		code := vm.js.Compile(source, name)
		if code == qjs.Thrown {
			return syntaxError(name, vm.catch())
		}
		vm.js.SetRoot(rootScript, code)
		return nil
	})
}

func syntaxError(name string, thrown *Exception) *SyntaxError {
	err := &SyntaxError{Message: thrown.Message}
	if _, position, ok := strings.Cut(thrown.Stack, "at "+name+":"); ok {
		_, _ = fmt.Sscanf(position, "%d:%d", &err.Line, &err.Column) // What is missing stays 0.
	}
	return err
}

// Run evaluates the compiled script, and then is Call with the script's value as first argument.
func (vm *VM) Run(entry string, args ...any) (result Value, err error) {
	err = vm.enter(func() error {
		code := vm.js.Root(rootScript)
		if code == 0 {
			return &Exception{Name: "Error", Message: "no script has been compiled"}
		}
		script := vm.js.Evaluate(vm.js.Dup(code))
		if script == qjs.Thrown {
			return vm.catch()
		}
		result, err = vm.call(entry, append(make([]qjs.Value, 0, 4), vm.lend(script)), args)
		return err
	})
	return result, err
}

// Call calls an entry point of the prelude, and then runs promise jobs until none is left. An
// argument is nil (undefined), a bool, int, int64, float64, string, Text, JSON, JSONOrText or
// Value. The error is an *Exception, or else it has ended the VM.
func (vm *VM) Call(entry string, args ...any) (result Value, err error) {
	err = vm.enter(func() error {
		result, err = vm.call(entry, make([]qjs.Value, 0, 4), args)
		return err
	})
	return result, err
}

func (vm *VM) call(entry string, values []qjs.Value, args []any) (Value, error) {
	f := vm.js.Member(vm.js.Root(rootEntries), entry)
	if f == qjs.Undefined {
		return Value{}, &Exception{Name: "ReferenceError", Message: "the prelude has no entry point " + entry}
	}
	for _, arg := range args {
		v, err := vm.toJS(arg)
		if err != nil {
			return Value{}, err
		}
		values = append(values, vm.lend(v))
	}
	result := vm.js.Call(f, values...)
	vm.release(0) // Only now, since the former result may have been one of the arguments.
	var first error
	if result == qjs.Thrown {
		first, result = vm.catch(), qjs.Undefined
	}
	vm.lend(result)
	for !vm.js.RunJobs() {
		if first == nil {
			first = vm.catch()
		} else {
			vm.js.Free(vm.js.Catch())
		}
	}
	return Value{vm, result}, first
}

// lend keeps a reference until release.
func (vm *VM) lend(v qjs.Value) qjs.Value {
	vm.lent = append(vm.lent, v)
	return v
}

// release frees all that was lent but the first keep.
func (vm *VM) release(keep int) {
	for _, v := range vm.lent[keep:] {
		vm.js.Free(v)
	}
	vm.lent = vm.lent[:keep]
}

// Unhandled returns how many rejected promises have no handler, without entering the VM.
func (vm *VM) Unhandled() int {
	if vm.js == nil {
		return 0
	}
	return int(vm.js.Root(rootUnhandled).Float())
}

// CPU is [Account.Used] of the VM's account. It is safe to call at any time, also after Close.
func (vm *VM) CPU() time.Duration { return vm.limits.Account.Used() }

// Charge is [Account.Charge] of the VM's account. It returns why the VM cannot go on, if so.
func (vm *VM) Charge(used time.Duration) error {
	vm.limits.Account.add(used)
	return vm.overrun()
}

// Memory returns the size of the VM's heap, which never shrinks. It is safe to call at any time.
func (vm *VM) Memory() int64 { return vm.memory.Load() }

// Close ends the VM and gives its memory back. It may be called more than once.
func (vm *VM) Close() {
	if vm.js == nil {
		return
	}
	// A small VM is cleaned at once, while its memory is in this core's cache.
	vm.engine.pool.put(vm.js, !vm.interrupted)
	vm.js, vm.ended = nil, ErrClosed
}
