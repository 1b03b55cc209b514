package jsengine

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"

	"codemode/jsengine/internal/qjs"
)

// Host answers the prelude's engine.host(op, ...args), on the goroutine that called into the VM.
// An op is zero or more. The host must not block, must not call the VM's methods, and must not
// recover a panic of a Value's method, which is how a limit ends the VM.
//
// The result is any Go value that [VM.Call] takes. An error is thrown in JavaScript: an *Exception
// as what it stands for, an *UnsafeNumberError as a TypeError, any other as an Error with its text.
type Host func(op int, args []Value) (any, error)

// maxNesting bounds host calls within host calls, as when a toJSON method calls JSON.stringify.
// They use Go's stack, whose overflow would end the process.
const maxNesting = 64

func (vm owner) HostCall(args []qjs.Value) qjs.Value {
	vm.stopIf(vm.ended)
	if vm.nesting == maxNesting {
		return vm.throw(&Exception{Name: "RangeError", Message: "Maximum call stack size exceeded"})
	}
	outer, lent, base := vm.hostCall, len(vm.lent), len(vm.hostArgs)
	vm.hostCalls++
	vm.hostCall = vm.hostCalls
	vm.nesting++
	defer func() { vm.hostCall, vm.hostArgs, vm.nesting = outer, vm.hostArgs[:base], vm.nesting-1 }()
	for _, arg := range args {
		vm.hostArgs = append(vm.hostArgs, Value{vm.VM, arg})
	}
	result, err := vm.dispatch(vm.hostArgs[base:])
	if err != nil {
		result = vm.throw(err)
	}
	vm.release(lent)
	vm.Checkpoint() // No fuel was burnt for the host's time.
	return result
}

func (vm *VM) dispatch(args []Value) (qjs.Value, error) {
	if len(args) > 0 && args[0].Int() < 0 {
		return vm.platformCall(platformOp(args[0].Int()), args[1:])
	}
	if len(args) == 0 || vm.host == nil {
		return qjs.Undefined, errors.New("there is no host operation to call")
	}
	result, err := vm.host(args[0].Int(), args[1:])
	if err != nil {
		return qjs.Undefined, err
	}
	return vm.toJS(result)
}

// Rejection leaves the bookkeeping to the platform, so that it is part of a snapshot.
func (vm owner) Rejection(promise, reason qjs.Value, handled bool) {
	if count := vm.callPlatform("track", promise, reason, qjs.Bool(handled)); count == qjs.Thrown {
		vm.js.Free(vm.js.Catch()) // The stack is full, and there is nobody to tell.
	} else {
		vm.js.SetRoot(rootUnhandled, count)
	}
}

// throw throws err in JavaScript, and returns qjs.Thrown.
func (vm *VM) throw(err error) qjs.Value {
	name, message := "Error", err.Error()
	if thrown, ok := errors.AsType[*Exception](err); ok {
		if thrown.thrown.vm == vm && thrown.call == vm.hostCall {
			return vm.js.Throw(vm.js.Dup(thrown.thrown.js))
		}
		name, message = thrown.Name, thrown.Message
	} else if _, ok := errors.AsType[*UnsafeNumberError](err); ok {
		name = "TypeError"
	}
	return vm.callPlatform("fail", vm.lend(vm.newString(name)), vm.lend(vm.newString(message)))
}

// catch takes what JavaScript has thrown.
func (vm *VM) catch() *Exception {
	thrown := vm.lend(vm.js.Catch())
	part := func(name string) string {
		text := vm.callPlatform("describe", thrown, vm.lend(vm.newString(name)))
		if text == qjs.Thrown {
			vm.lend(vm.js.Catch())
			return ""
		}
		// Each of the nested host calls may hold one, so they must not be as large as the heap.
		const longest = 64 << 10
		whole := vm.js.Text(vm.lend(text))
		return string(bytes.ToValidUTF8(whole[:min(len(whole), longest)], nil))
	}
	e := &Exception{Name: part("name"), Message: part("message"), Stack: part("stack")}
	if vm.nesting > 0 {
		e.thrown, e.call = Value{vm, thrown}, vm.hostCall
	}
	return e
}

// boot starts QuickJS in a new sandbox, evaluates the platform and the prelude, and returns the image.
func (vm *VM) boot(prelude string) (image []byte, err error) {
	err = vm.enter(func() error {
		image, err = vm.js.Boot(func() error {
			if err := cmp.Or(vm.installPlatform(), vm.js.NoteOriginals()); err != nil {
				return fmt.Errorf("the platform: %w", err)
			}
			if prelude == "" {
				return nil
			}
			entries, err := vm.instantiate(prelude, "prelude", vm.js.Member(vm.js.Root(rootPlatform), "services"))
			if err != nil {
				return fmt.Errorf("the prelude: %w", err)
			}
			vm.js.SetRoot(rootEntries, entries)
			vm.release(0)
			return nil
		})
		return err
	})
	return image, err
}

// instantiate evaluates a script to a function, and returns what that makes of the argument.
func (vm *VM) instantiate(source, name string, argument qjs.Value) (qjs.Value, error) {
	result := vm.js.Evaluate(vm.js.Compile(source, name))
	if result != qjs.Thrown {
		result = vm.js.Call(vm.lend(result), argument)
	}
	if result == qjs.Thrown {
		thrown := vm.catch()
		return qjs.Undefined, fmt.Errorf("%w\n%s", thrown, thrown.Stack)
	}
	return result, nil
}
