// Package meter rewrites a WebAssembly module so that it returns to its host at short intervals.
//
// Go cannot preempt compiled WebAssembly, so a busy guest could be neither stopped nor paused for a
// garbage collection. The rewritten module burns one unit of fuel at each loop header, and more for
// each bulk memory operation, and calls an import for more when it runs out.
package meter

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
)

// StackMark is the name of an exported global that the rewrite adds: the bitwise AND of every value
// that the stack pointer has taken. That is a cheap lower bound on the stack that has been used.
const StackMark = "stack_mark"

// StackPointer is the name under which the module must export its stack pointer.
const StackPointer = "__stack_pointer"

const header = "\x00asm\x01\x00\x00\x00"

const (
	sectionType     = 1
	sectionImport   = 2
	sectionFunction = 3
	sectionGlobal   = 6
	sectionExport   = 7
	sectionCode     = 10

	kindFunction = 0
	kindGlobal   = 3
)

type section struct {
	id   byte
	body []byte
}

// indexes are the functions and globals that the added code refers to. All that is added goes at
// the end of its index space, so no index in the original code changes.
type indexes struct {
	refuel, copy, fill uint32
	stack, fuel, mark  uint32
	bulkType           uint32
}

// Rewrite returns the metered module. refuel names an imported function of type () -> i32, which
// returns the next allowance of fuel. An instruction that Rewrite does not know is an error.
func Rewrite(module []byte, refuel string) ([]byte, error) {
	sections, err := split(module)
	if err != nil {
		return nil, err
	}
	at, err := locate(sections, refuel)
	if err != nil {
		return nil, err
	}
	out := append(make([]byte, 0, len(module)+len(module)/8), header...)
	for _, s := range sections {
		body, err := at.rewrite(s)
		if err != nil {
			return nil, fmt.Errorf("section %d: %w", s.id, err)
		}
		out = appendSized(append(out, s.id), body)
	}
	return out, nil
}

func split(module []byte) ([]section, error) {
	rest, ok := bytes.CutPrefix(module, []byte(header))
	if !ok {
		return nil, errors.New("this is not a WebAssembly module")
	}
	var sections []section
	r := reader{data: rest}
	for r.more() {
		sections = append(sections, section{r.byte(), r.sized()})
	}
	return sections, r.err
}

func locate(sections []section, refuel string) (indexes, error) {
	var at indexes
	var hasRefuel, hasStack bool
	for _, s := range sections {
		r := reader{data: s.body}
		switch s.id {
		case sectionType:
			at.bulkType = r.uint()
		case sectionImport:
			at.copy += r.each(func(index uint32) {
				r.sized()
				if string(r.sized()) == refuel {
					at.refuel, hasRefuel = index, true
				}
				if r.byte() != kindFunction {
					r.fail("only functions may be imported")
				}
				r.uint()
			})
		case sectionFunction:
			at.copy += r.uint()
		case sectionGlobal:
			at.fuel = r.uint()
		case sectionExport:
			r.each(func(uint32) {
				name, kind, index := r.sized(), r.byte(), r.uint()
				if kind == kindGlobal && string(name) == StackPointer {
					at.stack, hasStack = index, true
				}
			})
		}
		if r.err != nil {
			return at, fmt.Errorf("section %d: %w", s.id, r.err)
		}
	}
	if !hasRefuel || !hasStack {
		return at, fmt.Errorf("the module must import %s and export %s", refuel, StackPointer)
	}
	at.fill, at.mark = at.copy+1, at.fuel+1
	return at, nil
}

func (at indexes) rewrite(s section) ([]byte, error) {
	switch s.id {
	case sectionType:
		return extend(s.body, []byte{typeFunction, 3, typeI32, typeI32, typeI32, 0})
	case sectionFunction:
		return extend(s.body, appendUint(nil, at.bulkType), appendUint(nil, at.bulkType))
	case sectionGlobal:
		const mutable, zero, minusOne = 1, 0, 0x7f
		return extend(s.body,
			[]byte{typeI32, mutable, opI32Const, zero, opEnd},
			[]byte{typeI32, mutable, opI32Const, minusOne, opEnd})
	case sectionExport:
		return extend(s.body, appendUint(append(appendSized(nil, []byte(StackMark)), kindGlobal), at.mark))
	case sectionCode:
		return at.rewriteCode(s.body)
	}
	return s.body, nil
}

// extend appends items to a section that is a vector.
func extend(vector []byte, items ...[]byte) ([]byte, error) {
	r := reader{data: vector}
	count := appendUint(nil, r.uint()+uint32(len(items)))
	return slices.Concat(count, r.rest(), slices.Concat(items...)), r.err
}
