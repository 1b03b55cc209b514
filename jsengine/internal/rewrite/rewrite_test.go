package rewrite

import (
	"bytes"
	"context"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	"codemode/internal/testkit/expect"
)

// sample returns a module that imports env.refuel, has 32 pages of memory, and exports the last of
// its functions as "run". Each takes three integers.
func sample(bodies ...[]byte) *Module {
	name := func(text string) []byte { return appendSized(nil, []byte(text)) }
	m := &Module{
		types:     []signature{{results: []byte{typeI32}}},
		functions: []function{{}},
		imported:  1,
		sections: []section{
			{id: sectionType},
			{sectionImport, slices.Concat([]byte{1}, name("env"), name("refuel"), []byte{kindFunction, 0})},
			{id: sectionFunction},
			{5, []byte{1, 0, 32}},
			{sectionGlobal, []byte{1, typeI32, 1, opI32Const, 0, opEnd}},
			{sectionExport, slices.Concat([]byte{2}, name(StackPointer), []byte{kindGlobal, 0},
				name("run"), []byte{kindFunction, byte(len(bodies))})},
			{id: sectionCode},
		},
	}
	for _, body := range bodies {
		m.addFunction(signature{params: []byte{typeI32, typeI32, typeI32}}, body)
	}
	m, _ = Parse(m.Encode())
	return m
}

func bulkBody(operation string) []byte {
	return slices.Concat([]byte{0}, get(0), get(1), get(2), []byte(operation), []byte{opEnd})
}

// countDown is: do { stack = a } while (--a).
func countDown() []byte {
	return slices.Concat([]byte{0, opLoop, typeEmpty}, get(0), []byte{opGlobalSet, 0},
		get(0), []byte{opI32Const, 1, opI32Sub, opLocalTee, 0, opBrIf, 0, opEnd, opEnd})
}

type running struct {
	api.Module
	refuellings int
}

func start(t *testing.T, m *Module) *running {
	t.Helper()
	expect.NoError(t, m.Meter("refuel"))
	runtime, r := wazero.NewRuntime(t.Context()), &running{}
	t.Cleanup(func() { _ = runtime.Close(context.Background()) })
	_, err := runtime.NewHostModuleBuilder("env").NewFunctionBuilder().
		WithFunc(func() uint32 { r.refuellings++; return 99 }).Export("refuel").Instantiate(t.Context())
	if err == nil {
		r.Module, err = runtime.Instantiate(t.Context(), m.Encode())
	}
	expect.NoError(t, err)
	return r
}

func (r *running) run(t *testing.T, a, b, c int) {
	t.Helper()
	r.refuellings = 0
	if _, err := r.ExportedFunction("run").Call(t.Context(), uint64(a), uint64(b), uint64(c)); err != nil {
		t.Fatal(err)
	}
}

func TestLoopsBurnFuelAndTheStackIsMarked(t *testing.T) {
	r := start(t, sample(countDown()))
	mark := r.ExportedGlobal(StackMark)
	if r.run(t, 1, 0, 0); mark.Get() != 1 {
		t.Errorf("the mark is %#x after a stack pointer of 1", mark.Get())
	}
	if r.run(t, 1000, 0, 0); r.refuellings != 10 {
		t.Errorf("1000 turns took %d allowances of 100", r.refuellings)
	}
}

func TestBulkOperationsPauseAndStayExact(t *testing.T) {
	const size = 32 << 16
	random := rand.NewChaCha8([32]byte{})
	for _, operation := range []string{memoryCopy, memoryFill} {
		r := start(t, sample(bulkBody(operation)))
		memory, _ := r.Memory().Read(0, size)
		for _, c := range [][3]int{{0, 0, 0}, {5, 9, 100}, {1, 0, 1 << 18}, {1, 0, 1<<20 + 3}, {0, 1, 1<<20 + 3}, {1 << 20, 7, 1 << 20}} {
			to, from, length := c[0], c[1], c[2]
			_, _ = random.Read(memory)
			want := slices.Clone(memory)
			if operation == memoryCopy {
				copy(want[to:to+length], want[from:])
			} else {
				copy(want[to:], bytes.Repeat([]byte{byte(from)}, length))
			}
			if r.run(t, to, from, length); !bytes.Equal(memory, want) || r.refuellings < length>>18 {
				t.Errorf("%x%v: the memory is wrong, or %d pauses are too few", operation, c, r.refuellings)
			}
		}
	}
}

// earlyReturn is, with a local n: memory[a] = ++n; if b { return }; memory[a] = c.
func earlyReturn() []byte {
	return slices.Concat([]byte{1, 1, typeI32},
		get(0), get(3), []byte{opI32Const, 1, opI32Add, opLocalTee, 3, opI32Store, 2, 0},
		get(1), []byte{opIf, typeEmpty, opReturn, opEnd},
		get(0), get(2), []byte{opI32Store, 2, 0, opEnd})
}

func TestInliningKeepsReturnsAndFreshLocals(t *testing.T) {
	call := func(a, b, c byte) []byte { return []byte{opI32Const, a, opI32Const, b, opI32Const, c, opCall, 1} }
	m := sample(earlyReturn(), slices.Concat([]byte{0}, call(0, 1, 7), call(4, 0, 7), call(8, 1, 7), []byte{opEnd}))
	expect.NoError(t, m.inlineInto(&m.functions[2]))
	_, _ = editBody(m.functions[2].body).edit(func(op byte, _ uint32, _ int) {
		if op == opCall {
			t.Error("a call is left")
		}
	})
	r := start(t, m)
	r.run(t, 0, 0, 0)
	if got, _ := r.Memory().Read(0, 12); !bytes.Equal(got, []byte{1, 0, 0, 0, 7, 0, 0, 0, 1, 0, 0, 0}) {
		t.Errorf("the memory is %v", got)
	}
}

func TestAnUnknownInstructionIsRefused(t *testing.T) {
	const tailCall = 0x12 // It could loop without a loop.
	if sample([]byte{0, tailCall, 1, opEnd}).Meter("refuel") == nil {
		t.Error("a tail call was let through")
	}
}

// FuzzRewrite checks that no input panics, and that a valid module stays valid.
func FuzzRewrite(f *testing.F) {
	f.Add(sample(countDown(), bulkBody(memoryCopy), bulkBody(memoryFill)).Encode())
	f.Add(sample(earlyReturn(), slices.Concat([]byte{0}, get(0), get(1), get(2), []byte{opCall, 1, opEnd})).Encode())
	f.Fuzz(func(t *testing.T, binary []byte) {
		m, err := Parse(binary)
		if err != nil {
			return
		}
		for i := m.imported; i < len(m.functions) && err == nil; i++ {
			_ = m.streamline(&function{body: m.functions[i].body})
			err = m.inlineInto(&m.functions[i])
		}
		if err != nil || m.Meter("refuel") != nil {
			return
		}
		if _, err := Parse(m.Encode()); err != nil {
			t.Fatalf("the rewritten module does not parse: %v", err)
		}
	})
}

// FuzzBody checks that rewriting keeps a valid function valid, by wazero's judgement.
func FuzzBody(f *testing.F) {
	for _, body := range [][]byte{countDown(), earlyReturn(), bulkBody(memoryCopy), bulkBody(memoryFill)} {
		f.Add(body[bytes.IndexFunc(body[1:], func(r rune) bool { return r == opLoop || r == opLocalGet })+1:])
	}
	runtime := wazero.NewRuntimeWithConfig(f.Context(), wazero.NewRuntimeConfigInterpreter())
	validate := func(m *Module) error {
		compiled, err := runtime.CompileModule(context.Background(), m.Encode())
		if err != nil {
			return err
		}
		return compiled.Close(context.Background())
	}
	f.Fuzz(func(t *testing.T, code []byte) {
		caller := slices.Concat([]byte{0}, get(0), get(1), get(2), []byte{opCall, 1, opEnd})
		m := sample(append([]byte{1, 1, typeI32}, code...), caller)
		// Reading it first keeps from wazero a table of billions of labels, which it would allocate.
		if _, err := editBody(m.functions[1].body).edit(func(byte, uint32, int) {}); err != nil || validate(m) != nil {
			return
		}
		if err := m.inlineInto(&m.functions[2]); err != nil || m.Meter("refuel") != nil {
			t.Fatalf("a valid function was refused: %v", err)
		}
		expect.NoError(t, validate(m))
	})
}

func BenchmarkRewriteQuickJS(b *testing.B) {
	binary, err := os.ReadFile("../../quickjs/quickjs.wasm")
	expect.NoError(b, err)
	for b.Loop() {
		m, err := Parse(binary)
		if err != nil || m.Streamline() != nil || m.Meter("host_interrupt") != nil {
			b.Fatal("the module was refused")
		}
		m.Encode()
	}
}
