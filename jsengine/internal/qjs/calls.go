package qjs

import (
	"github.com/tetratelabs/wazero/api"
)

// function is one of the module's exports.
type function int

const (
	fnInitialize function = iota
	fnInit
	fnRuntime
	fnContext
	fnSetStackSize
	fnTrackRejections
	fnNewHostFunction
	fnRunGC
	fnMalloc
	fnFree
	fnMallocCounted
	fnFreeBox
	fnFreeValue
	fnEval
	fnEvalFunction
	fnCall
	fnRunJob
	fnThrow
	fnCatch
	fnNewObject
	fnDefine
	fnGetItem
	fnValueToAtom
	fnFreeAtom
	fnToString
	fnNewBytes
	fnGetBytes
	fnInterrupt
	fnNewObjectOf
	functionCount
)

func (f function) name() string {
	return [functionCount]string{
		fnInitialize: "_initialize", fnInit: "qjs_init", fnRuntime: "qjs_get_runtime_ptr",
		fnContext: "qjs_get_context_ptr", fnSetStackSize: "JS_SetMaxStackSize",
		fnTrackRejections: "qjs_set_promise_rejection_handler", fnNewHostFunction: "qjs_new_host_function",
		fnRunGC: "JS_RunGC", fnMalloc: "malloc", fnFree: "free", fnMallocCounted: "js_malloc_rt",
		fnFreeBox: "qjs_free_value", fnFreeValue: "JS_FreeValue", fnEval: "JS_Eval",
		fnEvalFunction: "JS_EvalFunction", fnCall: "JS_Call", fnRunJob: "JS_ExecutePendingJob",
		fnThrow: "JS_Throw", fnCatch: "JS_GetException", fnNewObject: "JS_NewObject",
		fnDefine: "JS_DefinePropertyValue", fnValueToAtom: "JS_ValueToAtom", fnFreeAtom: "JS_FreeAtom",
		fnToString: "JS_ToString", fnNewBytes: "JS_NewUint8ArrayCopy",
		fnGetBytes: "JS_GetUint8Array", fnGetItem: "JS_GetPropertyUint32", fnInterrupt: "qjs_set_interrupt_handler",
		fnNewObjectOf: "JS_NewObjectProto",
	}[f]
}

// caller is a way into one export. Each has a native stack of its own and cannot be re-entered, so
// an instance makes them on demand and keeps the idle ones.
type caller struct {
	function api.Function
	stack    [5]uint64
}

// call returns the raw result, of which only the low half counts when it is an i32.
func (in *Instance) call(f function, args ...uint64) uint64 {
	var c *caller
	if idle := in.callers[f]; len(idle) > 0 {
		c, in.callers[f] = idle[len(idle)-1], idle[:len(idle)-1]
	} else {
		c = &caller{function: in.wasm.ExportedFunction(f.name())}
	}
	copy(c.stack[:], args)
	if err := c.function.CallWithStack(in.wasmContext, c.stack[:]); err != nil {
		panic(err)
	}
	in.callers[f] = append(in.callers[f], c)
	return c.stack[0]
}

// callContext calls an export whose first parameter is the context.
func (in *Instance) callContext(f function, args ...uint64) uint64 {
	all := [5]uint64{uint64(in.ctx)}
	copy(all[1:], args)
	return in.call(f, all[:]...)
}

// Root is a slot for a value that outlives a call. Roots are part of the state, so Go keeps nothing
// that a snapshot would have to carry.
type Root uint32

const (
	rootRuntime Root = iota
	rootContext
	rootToJSON
	rootWritten
	rootOriginals
	rootSpecies
	// rootScratch receives the second result of an export that has two.
	rootScratch
	// rootFound is the same for the shortcuts.
	rootFound
	// RootSimplify is the function that [Instance.Encode] calls for what it cannot read itself.
	RootSimplify
	// FirstFreeRoot is the first of the 16 roots that are the owner's to use.
	FirstFreeRoot
)

func (r Root) address() uint32 { return stateStart + valueSize*uint32(r) }

// Root borrows the value of a root, which is the number 0 until it is set.
func (in *Instance) Root(r Root) Value { return in.value(r.address()) }

// SetRoot takes over v, and frees the root's former value.
func (in *Instance) SetRoot(r Root, v Value) {
	former := in.Root(r)
	in.setValue(r.address(), v)
	in.Free(former)
}

// Compile returns the bytecode of a script for Evaluate, or Thrown.
func (in *Instance) Compile(source, name string) Value {
	const compileOnly = 1 << 5
	text := in.malloc(len(source) + len(name) + 2)
	nameAt := text + uint32(len(source)) + 1
	in.mem[int(text)+copy(in.mem[text:], source)] = 0
	in.mem[int(nameAt)+copy(in.mem[nameAt:], name)] = 0
	code := in.callContext(fnEval, uint64(text), uint64(len(source)), uint64(nameAt), compileOnly)
	in.call(fnFree, uint64(text))
	return Value(code)
}

// Evaluate takes over the result of Compile, and returns the script's value or Thrown.
func (in *Instance) Evaluate(code Value) Value {
	if code == Thrown {
		return Thrown
	}
	return Value(in.callContext(fnEvalFunction, uint64(code)))
}

// Call returns a function's result, or Thrown.
func (in *Instance) Call(f Value, args ...Value) Value {
	// The arguments go on the C stack, which stays aligned to 16 bytes.
	top := uint32(in.stackPointer.Get())
	argv := (top - valueSize*uint32(len(args))) &^ 15
	for i, arg := range args {
		in.setValue(argv+valueSize*uint32(i), arg)
	}
	in.stackPointer.Set(uint64(argv))
	result := in.callContext(fnCall, uint64(f), uint64(Undefined), uint64(len(args)), uint64(argv))
	in.stackPointer.Set(uint64(top))
	return Value(result)
}

// RunJobs runs promise jobs until none is left, or until one throws, which it reports as false.
func (in *Instance) RunJobs() bool {
	for jobs := in.rt + runtimeJobs; in.u32(jobs+listNext) != jobs; {
		if int32(in.call(fnRunJob, uint64(in.rt), uint64(rootScratch.address()))) < 0 {
			return false
		}
	}
	return true
}

// Throw takes over v, throws it, and returns Thrown.
func (in *Instance) Throw(v Value) Value { return Value(in.callContext(fnThrow, uint64(v))) }

// Catch returns the value that was thrown last.
func (in *Instance) Catch() Value { return Value(in.callContext(fnCatch)) }

// NewHostFunction returns a function that calls [Owner.HostCall].
func (in *Instance) NewHostFunction() Value {
	// Its name is empty: the scratch root holds a zero byte once it is cleared.
	in.setValue(rootScratch.address(), 0)
	result := uint32(in.call(fnNewHostFunction, uint64(rootScratch.address()), 0, 0))
	f := in.value(result)
	in.call(fnFree, uint64(result))
	return f
}

// Member borrows an object's own data property, which has an ASCII name, or returns Undefined.
func (in *Instance) Member(object Value, name string) Value {
	if object.tag() != tagObject {
		return Undefined
	}
	shape := in.u32(object.pointer() + objectShape)
	for i := range in.u32(shape + shapeCount) {
		atom, flags := in.property(shape, i)
		if atom == 0 || atom&atomIsIndex != 0 || flags&propertyKindMask != 0 {
			continue
		}
		if chars, wide := in.chars(in.atomString(atom)); !wide && string(chars) == name {
			return in.slot(object.pointer(), i)
		}
	}
	return Undefined
}

// NewBytes returns a Uint8Array that holds a copy of data, or Thrown.
func (in *Instance) NewBytes(data []byte) Value {
	at := in.malloc(len(data) + 1)
	in.copyIn(at, data)
	array := in.callContext(fnNewBytes, uint64(at), uint64(len(data)))
	in.call(fnFree, uint64(at))
	return Value(array)
}

// Bytes returns a view of a Uint8Array, good until JavaScript next runs, and nil for any other value.
func (in *Instance) Bytes(array Value) []byte {
	at := uint32(in.callContext(fnGetBytes, uint64(rootScratch.address()), uint64(array)))
	if at == 0 {
		in.Free(in.Catch())
		return nil
	}
	return in.span(at, in.u32(rootScratch.address()))
}
