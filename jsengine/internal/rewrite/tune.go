package rewrite

import (
	"encoding/binary"
	"errors"
	"slices"
	"strings"
)

// Streamline removes the tracing that is compiled into QuickJS's interpreter but never enabled, and
// makes it jump on each opcode directly. It fails if it does not find the code that it expects.
func (m *Module) Streamline() error { return m.streamline(m.interpreter()) }

// interpreter returns QuickJS's loop, which is by far the largest function.
func (m *Module) interpreter() *function {
	largest := &m.functions[0]
	for i, f := range m.functions {
		if len(f.body) > len(largest.body) {
			largest = &m.functions[i]
		}
	}
	return largest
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
	opcodes    = 256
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
				depth += nesting(op)
				if op == opElse && depth == 1 {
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

// SpillBeforeDispatch calls an empty function just before the interpreter's loop. wazero then has no
// values in the registers that calls destroy, and need not reload them after each opcode. It comes
// after Inline, which would remove the call.
func (m *Module) SpillBeforeDispatch() error {
	call := instruction(opCall, m.addFunction(signature{}, append(appendLocals(nil, nil), opEnd)))
	f := m.interpreter()
	// loops has, for each open block, the start of the innermost loop around it.
	loops, dispatch := []int{0}, 0
	e := editBody(f.body)
	_, err := e.edit(func(op byte, _ uint32, start int) {
		switch {
		case op == opLoop:
			loops = append(loops, start)
		case nesting(op) > 0:
			loops = append(loops, loops[len(loops)-1])
		case op == opEnd:
			loops = loops[:len(loops)-1]
		case op == opBrTable && e.pos-start > opcodes:
			dispatch = loops[len(loops)-1]
		}
	})
	if dispatch == 0 {
		return errors.New("the interpreter has no loop around its jump table")
	}
	f.body = slices.Concat(f.body[:dispatch], call, f.body[dispatch:])
	return err
}
