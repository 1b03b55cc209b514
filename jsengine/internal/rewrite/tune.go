package rewrite

import (
	"cmp"
	"encoding/binary"
	"errors"
	"slices"
	"strings"
)

// Tune speeds up QuickJS without changing what it computes. The module is built for size and with
// its tracing compiled in, and wazero neither inlines nor folds, so the interpreter pays for all of
// that at each bytecode. Tune fails if it does not find the code that it expects.
func (m *Module) Tune() error {
	free, ok := m.exports[export{"JS_FreeValueRT", kindFunction}]
	if !ok || int(free) < m.imported || int(free) >= len(m.functions) {
		return errors.New("the module does not define JS_FreeValueRT")
	}
	// The interpreter's loop is by far the largest function.
	interpreter := m.imported
	for i, f := range m.functions {
		if len(f.body) > len(m.functions[interpreter].body) {
			interpreter = i
		}
	}
	m.shortcutFree(free)
	f := &m.functions[interpreter]
	// Twice, since the interpreter reaches JS_FreeValueRT through one small function more.
	return cmp.Or(m.streamline(f), m.inlineInto(f), m.inlineInto(f))
}

const (
	// ifTracing follows the load of the runtime: if (rt->dump_flags & JS_DUMP_BYTECODE_STEP).
	// Nothing ever sets that flag.
	ifTracing = "\x2d\x00\xf9\x05\x41\x80\x01\x71\x04\x40"

	// A computed goto is: br_table(table[opcode] - 2), where the opcode has just been loaded.
	loadByte   = "\x2d\x00\x00"
	indexTable = "\x41\x02\x74\x28\x02"
	jumpByIt   = "\x41\x02\x6b\x0e"
	firstLabel = 2
)

// streamline removes the tracing from the interpreter, and jumps on each opcode directly.
func (m *Module) streamline(f *function) error {
	var traces, jumps int
	e := editBody(f.body)
	body, err := e.edit(func(op byte, _ uint32, start int) {
		switch {
		case op == opI32Load && e.skip(ifTracing):
			for depth := 1; depth > 0 && e.more(); {
				op, _ := e.instruction()
				if depth += nesting(op); op == opElse && depth == 1 {
					e.fail("the code for tracing has an else")
				}
			}
			e.replace(start, []byte{opDrop})
			traces++
		case op == opLocalTee && strings.HasSuffix(string(e.data[max(start-len(loadByte), 0):start]), loadByte):
			if ahead, from := e.reader, e.pos; ahead.skip(indexTable) {
				if table := ahead.uint(); ahead.skip(jumpByIt) {
					jump := m.directJump(&ahead, table)
					e.reader = ahead
					e.replace(from, jump)
					jumps++
				}
			}
		}
	})
	if err == nil && (traces == 0 || jumps == 0) {
		err = errors.New("the interpreter is not the one that Tune knows")
	}
	f.body = body
	return err
}

// directJump reads a br_table's labels, and returns one that has the constant table folded into it.
func (m *Module) directJump(r *reader, table uint32) []byte {
	const opcodes = 256
	var labels []uint32
	r.each(func(uint32) { labels = append(labels, r.uint()) })
	labels = append(labels, r.uint())
	jump := instruction(opBrTable, opcodes-1)
	entries, err := m.InitialMemory(table, 4*opcodes)
	if err != nil {
		r.fail("the data: %w", err)
	}
	for entry := range slices.Chunk(entries, 4) {
		jump = appendUint(jump, labels[min(binary.LittleEndian.Uint32(entry)-firstLabel, uint32(len(labels)-1))])
	}
	return jump
}

// shortcutFree moves JS_FreeValueRT aside, and puts its common cases before it, small enough to
// be inlined:
//
//	if v is counted { if v.refs > 1 { v.refs-- } else { original(rt, v) } }
func (m *Module) shortcutFree(index uint32) {
	const rt, v, at, refs = 0, 1, 2, 3
	const firstCounted = "\x42\x80\x80\x80\x80\xf0\x7e" // i64.const -9 << 32
	const aligned = 2
	original := m.addFunction(m.types[m.functions[index].signature], m.functions[index].body)
	m.functions[index].body = slices.Concat(
		[]byte{1, 2, typeI32},
		get(v), []byte(firstCounted), []byte{opI64GeU, opIf, typeEmpty},
		get(v), []byte{opI32WrapI64, opI32Const, 4, opI32Sub, opLocalTee, at, opI32Load, aligned, 0, opLocalTee, refs},
		[]byte{opI32Const, 1, opI32GtS, opIf, typeEmpty},
		get(at), get(refs), []byte{opI32Const, 1, opI32Sub, opI32Store, aligned, 0},
		[]byte{opElse},
		get(rt), get(v), instruction(opCall, original),
		[]byte{opEnd, opEnd, opEnd})
}
