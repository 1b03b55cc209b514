package qjs

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"codemode/jsengine/internal/linear"
	"codemode/jsengine/internal/regex"
	"codemode/jsengine/internal/rewrite"
)

// Owner is whoever an instance runs for. Any of its methods may panic to stop the instance.
type Owner interface {
	// Checkpoint is called after every few tens of microseconds of work.
	Checkpoint()
	// Grow is called before the heap grows to size bytes.
	Grow(size int)
	// HostCall answers the function from [Instance.NewHostFunction].
	HostCall(args []Value) Value
	// Collator returns the order of localeCompare with no locale and no options, for UTF-8.
	Collator() func(a, b []byte) int
	// Rejection reports a promise that was rejected with no handler, or that got one afterwards.
	Rejection(promise, reason Value, handled bool)
	// ZoneOffset returns how many seconds the local time is ahead of UTC, at a Unix time.
	ZoneOffset(seconds int64) int
}

// ErrOutOfMemory is the panic when a value is too large for the owner's limit, or for QuickJS.
var ErrOutOfMemory = errors.New("out of memory")

// Instance is one QuickJS runtime with one context.
type Instance struct {
	module *Module
	region *linear.Region
	mem    []byte
	owner  Owner
	limit  int

	wasm         api.Module
	wasmContext  context.Context
	stackPointer api.MutableGlobal
	stackMark    api.MutableGlobal
	callers      [functionCount][]*caller

	rt, ctx   uint32
	booting   bool
	arguments []Value
	seek      seek
	// work counts the bytes that Go code has handled since the last checkpoint.
	work int
	// buffered counts the bytes that Go holds for conversions, apart from the buffer being filled.
	buffered int

	scratch
}

// scratch is the working memory of the fast paths. None of it outlives a run.
type scratch struct {
	// temporaries are freed when the fast path that made them returns.
	temporaries []Value
	spareChars  []byte
	callbacks   int

	programs programCache
	matcher  regex.Matcher
	matching bool

	shapes    map[string]uint32
	templates []Value
}

// RegionSize returns how large a region must be for a heap of limit bytes.
func RegionSize(limit int) int { return stackEnd + limit }

// Instantiate returns an instance that needs Boot or Load before use. The region must be all zeros,
// and stays the caller's to free.
func (m *Module) Instantiate(region *linear.Region) (*Instance, error) {
	in := &Instance{module: m, region: region}
	in.wasmContext = &callContext{context.Background(), in}
	ctx := experimental.WithMemoryAllocator(in.wasmContext, experimental.MemoryAllocatorFunc(
		func(_, _ uint64) experimental.LinearMemory { return memory{in} }))
	wasm, err := m.runtime.InstantiateModule(ctx, m.compiled, wazero.NewModuleConfig().WithName("").WithStartFunctions())
	if err != nil {
		return nil, fmt.Errorf("instantiating QuickJS: %w", err)
	}
	in.wasm = wasm
	in.stackPointer = wasm.ExportedGlobal(rewrite.StackPointer).(api.MutableGlobal)
	in.stackPointer.Set(stateStart)
	// A module that is not metered has no mark. It can run, for comparison, but not be reused.
	in.stackMark, _ = wasm.ExportedGlobal(rewrite.StackMark).(api.MutableGlobal)
	return in, nil
}

// memory is the instance as wazero's allocator.
type memory struct{ in *Instance }

func (m memory) Free() {}

func (m memory) Reallocate(size uint64) []byte {
	in := m.in
	if in.owner != nil {
		in.owner.Grow(int(size) - stackEnd)
	}
	mem := in.region.Commit(int(size))
	if mem == nil {
		panic(ErrOutOfMemory)
	}
	in.mem = mem
	return mem
}

// Own hands the instance to an owner, whose heap may reach limit bytes, or with nil to nobody.
func (in *Instance) Own(owner Owner, limit int) {
	in.owner, in.limit = owner, limit
	in.scratch = scratch{matcher: regex.Matcher{Meter: matchMeter{in}}}
}

// Boot starts QuickJS in a new instance and calls setUp, while the clock stands still. It returns
// the resulting state, for Load.
func (in *Instance) Boot(setUp func() error) ([]byte, error) {
	in.booting = true
	defer func() { in.booting = false }()
	in.call(fnInitialize)
	if int32(in.call(fnInit)) != 0 {
		return nil, errors.New("QuickJS did not start")
	}
	in.rt, in.ctx = uint32(in.call(fnRuntime)), uint32(in.call(fnContext))
	in.SetRoot(rootRuntime, box(tagInt, in.rt))
	in.SetRoot(rootContext, box(tagInt, in.ctx))
	toJSON := in.NewString([]byte("toJSON"))
	in.SetRoot(rootToJSON, box(tagInt, uint32(in.callContext(fnValueToAtom, uint64(toJSON)))))
	in.call(fnSetStackSize, uint64(in.rt), stateStart-stackReserve)
	in.call(fnTrackRejections, 1)
	if err := setUp(); err != nil {
		return nil, err
	}
	// A small script should need neither more memory nor a collection.
	const headroom, firstCollection = 128 << 10, 1 << 20
	in.Tidy()
	in.call(fnRunGC, uint64(in.rt))
	in.call(fnFree, uint64(in.malloc(headroom)))
	in.collectAt(in.heapInUse() + firstCollection)
	return append([]byte(nil), in.State()...), nil
}

// Booting reports whether the image is being made.
func (in *Instance) Booting() bool { return in.booting }

// State is a view of the instance's whole state. It is complete only between calls.
func (in *Instance) State() []byte { return in.mem[stateStart:] }

// HeapSize returns the size of the memory that counts against the limit.
func (in *Instance) HeapSize() int { return len(in.mem) - stackEnd }

// Load grows the state to size bytes, no less than it has, and lets fill overwrite all of it.
func (in *Instance) Load(size int, fill func(state []byte) error) error {
	missing := size - len(in.State())
	if missing < 0 || missing%pageSize != 0 {
		return fmt.Errorf("a state of %d bytes does not fit this module", size)
	}
	// Growing outside a call has nobody to recover a panic, so the memory is secured first.
	if in.region.Commit(stateStart+size) == nil {
		return ErrOutOfMemory
	}
	if _, ok := in.wasm.Memory().Grow(uint32(missing / pageSize)); !ok {
		return ErrOutOfMemory
	}
	if err := fill(in.State()); err != nil {
		return err
	}
	in.rt, in.ctx = in.Root(rootRuntime).pointer(), in.Root(rootContext).pointer()
	return nil
}

// stackUsed returns where the used part of the stack may start, and whether calls have gone deep.
func (in *Instance) stackUsed() (low int, deep bool) {
	// A function that calls no other may use a little stack without moving the pointer.
	const redZone, shallow = 1 << 10, 64 << 10
	if in.stackMark == nil {
		return 0, true
	}
	mark := int(min(uint32(in.stackMark.Get()), stateStart))
	return max(mark-redZone, 0), stackEnd-mark > shallow
}

// Rest drops the native stacks that wazero has grown for deep calls, which no limit counts. It is
// for the time between calls.
func (in *Instance) Rest() {
	if _, deep := in.stackUsed(); deep {
		clear(in.callers[:])
	}
	in.matcher.Rest()
}

// ClearStack erases what calls have left on the stack. If they went deep it returns false instead,
// since clearing would keep all those pages resident.
func (in *Instance) ClearStack() bool {
	low, deep := in.stackUsed()
	if !deep {
		clear(in.mem[low:stateStart])
		in.stackMark.Set(math.MaxUint32)
	}
	return !deep
}

// Reseed renews Math.random, whose state every copy of an image would otherwise share.
func (in *Instance) Reseed() { in.setU64(in.ctx+contextRandomState, rand.Uint64()|1) }

// StartClock makes performance.now() count from this moment.
func (in *Instance) StartClock() {
	// This must round as QuickJS does, or performance.now() is negative until a coarse clock moves.
	in.setU64(in.ctx+contextTimeOrigin, math.Float64bits(float64(in.module.monotonic())/1e6))
}

// Close ends the instance, and leaves its region as it is.
func (in *Instance) Close() {
	_ = in.wasm.Close(context.Background()) // It has no files, whose closing alone could fail.
	in.mem = nil
}
