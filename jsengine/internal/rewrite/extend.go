package rewrite

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"strings"
)

// Names are what the source given to [Module.Define] may refer to, besides the module's imports
// and exports, and the memory.copy that [Module.Meter] adds.
type Names struct {
	Functions map[string]uint32
	Constants map[string]int64
}

// Define adds the functions of a source, in order. A function with a name that is known already
// takes that function's place, and may call it as $original.
//
// The source is the folded form of WebAssembly's text format, shortened in these ways:
//
//   - $x alone is (local.get $x), and a number or a constant's name alone is an i32.const
//   - a declaration may name several variables, as in (param $a $b i32)
//   - block and loop always have a label, and no block has a result
func (m *Module) Define(source string, names Names) error {
	functions := maps.Clone(m.imports)
	maps.Copy(functions, m.added)
	for name, index := range m.exports {
		if name.kind == kindFunction {
			functions[name.name] = index
		}
	}
	maps.Copy(functions, names.Functions)
	names.Functions = functions

	definitions, err := parseExpressions(source)
	if err != nil {
		return err
	}
	for _, definition := range definitions {
		name := strings.TrimPrefix(definition.list[1].word, "$")
		if err := m.define(name, definition.list[2:], names); err != nil {
			return fmt.Errorf("function %s: %w", name, err)
		}
	}
	return nil
}

func (m *Module) define(name string, parts []expression, names Names) error {
	a := assembler{names: names}
	var s signature
	s.params, parts = a.declarations("param", parts)
	s.results, parts = a.declarations("result", parts)
	locals, parts := a.declarations("local", parts)

	delete(names.Functions, "original")
	index, replaces := names.Functions[name]
	if replaces {
		if int(index) >= len(m.functions) || !m.types[m.functions[index].signature].equal(s) {
			return fmt.Errorf("function %d of the module has another type", index)
		}
		names.Functions["original"] = m.addFunction(s, m.functions[index].body)
	} else {
		index = m.addFunction(s, nil)
		names.Functions[name] = index
	}
	a.code = appendLocals(nil, locals)
	a.all(parts)
	m.functions[index].body = append(a.code, opEnd)
	m.defined = append(m.defined, index)
	return a.err
}

func (s signature) equal(other signature) bool {
	return bytes.Equal(s.params, other.params) && bytes.Equal(s.results, other.results)
}

func appendLocals(out, types []byte) []byte {
	out = appendUint(out, uint32(len(types)))
	for _, t := range types {
		out = append(out, 1, t)
	}
	return out
}

// AddImport imports a function of the given value types from "env".
// Imports come first, so the function that had that index moves to the end.
func (m *Module) AddImport(name string, params, results []byte) error {
	index := uint32(m.imported)
	moved := m.addFunction(m.types[m.functions[index].signature], m.functions[index].body)
	renumbered := func(function uint32) uint32 {
		if function == index {
			return moved
		}
		return function
	}
	m.functions[index] = function{signature: m.typeIndex(signature{params, results})}
	m.imports[name] = index
	m.imported++
	m.section(sectionImport).extend(appendUint(
		append(appendSized(appendSized(nil, []byte("env")), []byte(name)), kindFunction), m.functions[index].signature))

	var err error
	for i := m.imported; i < len(m.functions) && err == nil; i++ {
		if !bytes.Contains(m.functions[i].body, instruction(opCall, index)) {
			continue
		}
		e := editBody(m.functions[i].body)
		m.functions[i].body, err = e.edit(func(op byte, callee uint32, start int) {
			if op == opCall && callee == index {
				e.replace(start, instruction(opCall, moved))
			}
		})
	}

	exports := &editor{reader: reader{data: m.section(sectionExport).body}}
	exports.each(func(uint32) {
		if name := (export{string(exports.sized()), exports.byte()}); name.kind == kindFunction {
			start := exports.pos
			m.exports[name] = renumbered(exports.uint())
			exports.replace(start, appendUint(nil, m.exports[name]))
		} else {
			exports.uint()
		}
	})
	m.section(sectionExport).body = exports.out

	elements := &editor{reader: reader{data: m.section(sectionElement).body}}
	elements.elements(func(uint32) {
		start := elements.pos
		elements.replace(start, appendUint(nil, renumbered(elements.uint())))
	})
	m.section(sectionElement).body = elements.out
	return cmp.Or(err, exports.err, elements.err)
}

// segmentStart reads the head of an active segment, and returns its offset.
func (r *reader) segmentStart() uint32 {
	const active = 0
	r.expect(active)
	r.expect(opI32Const)
	offset := r.uint() // It is positive, so it reads the same unsigned.
	r.expect(opEnd)
	return offset
}

// elements reads the element section. For each slot of the table, item must read the function.
func (r *reader) elements(item func(slot uint32)) {
	r.each(func(uint32) {
		first := r.segmentStart()
		r.each(func(i uint32) { item(first + i) })
	})
}

// Table returns the function that each of C's function pointers stands for.
func (m *Module) Table() (map[uint32]uint32, error) {
	table := map[uint32]uint32{}
	r := reader{data: m.section(sectionElement).body}
	r.elements(func(slot uint32) { table[slot] = r.uint() })
	return table, r.err
}

// InitialMemory returns what the data segments put at an address.
func (m *Module) InitialMemory(address, size uint32) ([]byte, error) {
	memory := make([]byte, size)
	r := reader{data: m.section(sectionData).body}
	r.each(func(uint32) {
		offset := int64(r.segmentStart()) - int64(address)
		if data := r.sized(); offset < int64(size) && -offset < int64(len(data)) {
			copy(memory[max(offset, 0):], data[max(-offset, 0):])
		}
	})
	return memory, r.err
}
