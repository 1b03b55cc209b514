// Package rewrite changes a WebAssembly module before it is compiled: [Module.Meter] makes it
// stoppable, [Module.Define] adds and replaces functions, and [Module.Streamline] and [Module.Inline]
// make QuickJS's interpreter faster under wazero.
//
// What a rewrite adds goes at the end of its index space, so the module's own indexes stay valid.
// [Module.AddImport] has the one exception.
package rewrite

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
)

const header = "\x00asm\x01\x00\x00\x00"

const (
	sectionType     = 1
	sectionImport   = 2
	sectionFunction = 3
	sectionGlobal   = 6
	sectionExport   = 7
	sectionElement  = 9
	sectionCode     = 10
	sectionData     = 11

	kindFunction = 0
	kindGlobal   = 3
)

// Module is a parsed module. What it does not know of the format is an error, never skipped.
type Module struct {
	sections []section
	types    []signature
	// functions starts with the imports, which have no body.
	functions []function
	imports   map[string]uint32
	imported  int
	exports   map[export]uint32
	// added names functions that a rewrite has added, and defined lists those from Define.
	added   map[string]uint32
	defined []uint32
}

type section struct {
	id   byte
	body []byte
}

type signature struct{ params, results []byte }

type function struct {
	signature uint32
	// body is the declaration of the locals, and then the instructions.
	body []byte
}

type export struct {
	name string
	kind byte
}

// Parse reads a module, and keeps views of it.
func Parse(binary []byte) (*Module, error) {
	rest, ok := bytes.CutPrefix(binary, []byte(header))
	if !ok {
		return nil, errors.New("this is not a WebAssembly module")
	}
	m := &Module{imports: map[string]uint32{}, exports: map[export]uint32{}, added: map[string]uint32{}}
	r := reader{data: rest}
	for r.more() {
		s := section{r.byte(), r.sized()}
		if err := m.parseSection(s); err != nil {
			return nil, fmt.Errorf("section %d: %w", s.id, err)
		}
		m.sections = append(m.sections, s)
	}
	return m, r.err
}

func (m *Module) parseSection(s section) error {
	r := reader{data: s.body}
	switch s.id {
	case sectionType:
		r.each(func(uint32) {
			r.expect(typeFunction)
			m.types = append(m.types, signature{r.sized(), r.sized()})
		})
	case sectionImport:
		r.each(func(index uint32) {
			r.sized()
			m.imports[string(r.sized())] = index
			r.expect(kindFunction)
			m.declare(&r)
			m.imported++
		})
	case sectionFunction:
		r.each(func(uint32) { m.declare(&r) })
	case sectionGlobal:
		r.uint()
	case sectionExport:
		r.each(func(uint32) {
			name := export{string(r.sized()), r.byte()}
			m.exports[name] = r.uint()
		})
	case sectionCode:
		defined := m.functions[m.imported:]
		if count := r.uint(); int(count) != len(defined) {
			return fmt.Errorf("%d functions have %d bodies", len(defined), count)
		}
		for i := range defined {
			defined[i].body = r.sized()
		}
	}
	return r.err
}

func (m *Module) declare(r *reader) {
	signature := r.uint()
	if int(signature) >= len(m.types) {
		r.fail("there is no type %d", signature)
	}
	m.functions = append(m.functions, function{signature: signature})
}

// addFunction returns the new function's index.
func (m *Module) addFunction(s signature, body []byte) uint32 {
	m.functions = append(m.functions, function{m.typeIndex(s), body})
	return uint32(len(m.functions) - 1)
}

// typeIndex adds the type if it is new.
func (m *Module) typeIndex(s signature) uint32 {
	index := slices.IndexFunc(m.types, s.equal)
	if index < 0 {
		index = len(m.types)
		m.types = append(m.types, s)
	}
	return uint32(index)
}

// section returns a section that is a vector, or an empty one that is no part of the module.
func (m *Module) section(id byte) *section {
	if i := slices.IndexFunc(m.sections, func(s section) bool { return s.id == id }); i >= 0 {
		return &m.sections[i]
	}
	return &section{id, []byte{0}}
}

// extend appends an item to the section, and returns the item's index.
func (s *section) extend(item []byte) uint32 {
	r := reader{data: s.body}
	count := r.uint()
	s.body = slices.Concat(appendUint(nil, count+1), r.rest(), item)
	return count
}

// Encode returns the module in the binary format.
func (m *Module) Encode() []byte {
	defined := m.functions[m.imported:]
	types := appendUint(nil, uint32(len(m.types)))
	for _, t := range m.types {
		types = appendSized(appendSized(append(types, typeFunction), t.params), t.results)
	}
	signatures := appendUint(nil, uint32(len(defined)))
	code := appendUint(make([]byte, 0, len(m.section(sectionCode).body)*5/4), uint32(len(defined)))
	for _, f := range defined {
		signatures, code = appendUint(signatures, f.signature), appendSized(code, f.body)
	}
	m.section(sectionType).body, m.section(sectionFunction).body, m.section(sectionCode).body = types, signatures, code

	out := append(make([]byte, 0, len(code)*5/4), header...)
	for _, s := range m.sections {
		out = appendSized(append(out, s.id), s.body)
	}
	return out
}
