package qjs

import (
	"context"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
)

// callContext is the context of each call into an instance. wazero hands it on to the imports.
type callContext struct {
	context.Context
	in *Instance
}

// Value spares the search for the options that wazero asks for in each call.
func (*callContext) Value(any) any { return nil }

// fastPathFunction is the one import that is called often enough for two closures to matter.
type fastPathFunction struct{}

func (fastPathFunction) Call(ctx context.Context, stack []uint64) {
	ctx.(*callContext).in.fastPath(stack)
}

// provideImports gives QuickJS a clock and its owner, and no file, output or module loader.
func (m *Module) provideImports(ctx context.Context) error {
	const i32, i64 = api.ValueTypeI32, api.ValueTypeI64
	const wasiBadDescriptor = 8
	constant := func(result uint64) func(*Instance, []uint64) {
		return func(_ *Instance, stack []uint64) { stack[0] = result }
	}
	provide := func(to wazero.HostModuleBuilder, name string, body func(*Instance, []uint64), params ...api.ValueType) {
		results := []api.ValueType{i32}
		if name == "host_promise_rejection" {
			results = nil
		}
		to.NewFunctionBuilder().WithGoFunction(api.GoFunc(func(ctx context.Context, stack []uint64) {
			body(ctx.(*callContext).in, stack)
		}), params, results).Export(name)
	}

	env := m.runtime.NewHostModuleBuilder("env")
	provide(env, RefuelImport, (*Instance).refuel)
	env.NewFunctionBuilder().WithGoFunction(fastPathFunction{}, fastPathParams, fastPathResults).Export(fastPathImport)
	provide(env, "host_call", (*Instance).hostCall, i32, i32, i32, i32, i32)
	provide(env, "host_promise_rejection", (*Instance).promiseRejection, i32, i32, i32)
	provide(env, "host_get_timezone_offset", (*Instance).zoneOffset, i32, i32)
	provide(env, "host_module_normalize", constant(0), i32, i32)
	provide(env, "host_module_load", constant(0), i32, i32)
	if _, err := env.Instantiate(ctx); err != nil {
		return err
	}

	wasi := m.runtime.NewHostModuleBuilder("wasi_snapshot_preview1")
	provide(wasi, "clock_time_get", (*Instance).clockTime, i32, i64, i32)
	// Only libc's stack canary asks for random bytes, once, and the image must be reproducible.
	provide(wasi, "random_get", constant(wasiBadDescriptor), i32, i32)
	provide(wasi, "fd_close", constant(wasiBadDescriptor), i32)
	provide(wasi, "fd_fdstat_get", constant(wasiBadDescriptor), i32, i32)
	provide(wasi, "fd_seek", constant(wasiBadDescriptor), i32, i64, i32, i32)
	provide(wasi, "fd_write", constant(wasiBadDescriptor), i32, i32, i32, i32)
	_, err := wasi.Instantiate(ctx)
	return err
}

func (in *Instance) refuel(stack []uint64) {
	in.owner.Checkpoint()
	if !in.booting {
		in.hastenCollection()
	}
	stack[0] = fuelAllowance
	if in.seek.steps > 0 {
		stack[0] = 1 // QuickJS's interrupt handler calls this import too, and reads 1 as "stop".
	}
}

// hostCall receives its arguments, and returns its result, as pointers to values.
func (in *Instance) hostCall(stack []uint64) {
	count, boxes := uint32(stack[3]), uint32(stack[4])
	result := in.callOwner(count, func(i uint32) Value { return in.value(in.u32(boxes + 4*i)) })
	stack[0] = 0
	if result != Thrown {
		box := in.malloc(valueSize)
		in.setValue(box, result)
		stack[0] = uint64(box)
	}
}

func (in *Instance) callOwner(count uint32, argument func(i uint32) Value) Value {
	base := len(in.arguments)
	for i := range count {
		in.arguments = append(in.arguments, argument(i))
	}
	result := in.owner.HostCall(in.arguments[base:])
	in.arguments = in.arguments[:base]
	return result
}

func (in *Instance) promiseRejection(stack []uint64) {
	promise, reason, handled := uint32(stack[0]), uint32(stack[1]), uint32(stack[2]) != 0
	in.owner.Rejection(in.value(promise), in.value(reason), handled)
	in.call(fnFreeBox, uint64(promise))
	in.call(fnFreeBox, uint64(reason))
}

// zoneOffset receives the time in two halves.
func (in *Instance) zoneOffset(stack []uint64) {
	seconds := int64(stack[0]<<32 | uint64(uint32(stack[1])))
	stack[0] = api.EncodeI32(int32(in.owner.ZoneOffset(seconds)))
}

// clockTime stands still during the boot, so that every process builds the same image.
func (in *Instance) clockTime(stack []uint64) {
	const realtime = 0
	var now int64
	switch {
	case in.booting:
	case uint32(stack[0]) == realtime:
		now = time.Now().UnixNano()
	default:
		now = int64(in.module.monotonic())
	}
	in.setU64(uint32(stack[2]), uint64(now))
	stack[0] = 0
}
