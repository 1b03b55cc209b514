package rewrite

import (
	"cmp"
	"slices"
)

// maxInlined is the size in bytes of the largest function that is inlined.
const maxInlined = 160

// inliner replaces one function's calls of small functions by their bodies.
type inliner struct {
	module *Module
	// variables has the type of each of the caller's parameters and locals.
	variables []byte
	// expansions has the code for each callee. All its call sites share one set of new locals.
	expansions map[uint32][]byte
}

// Inline replaces the calls of small functions by their bodies, which wazero does not do. It works
// on the interpreter and on the functions from Define. Elsewhere it would gain little, and slow the start.
func (m *Module) Inline() error {
	for _, i := range m.defined {
		if err := m.inlineInto(&m.functions[i]); err != nil {
			return err
		}
	}
	return cmp.Or(m.inlineInto(m.interpreter()), m.inlineInto(m.interpreter()))
}

// inlineInto goes one level deep: calls in the code that it brings in stay calls.
func (m *Module) inlineInto(f *function) error {
	params := m.types[f.signature].params
	e := &editor{reader: reader{data: f.body}}
	in := inliner{m, slices.Concat(params, e.locals()), map[uint32][]byte{}}
	e.copied = e.pos
	code, err := e.edit(func(op byte, callee uint32, start int) {
		if op != opCall {
			return
		}
		if _, known := in.expansions[callee]; !known {
			in.expansions[callee] = in.expand(callee)
		}
		if code := in.expansions[callee]; code != nil {
			e.replace(start, code)
		}
	})
	f.body = append(appendLocals(nil, in.variables[len(params):]), code...)
	return err
}

// expand returns code that does what a call does, or nil if the callee is to stay a call:
//
//	its parameters = the arguments; its locals = 0; block { its body, with br for return }
func (in *inliner) expand(index uint32) []byte {
	m := in.module
	if int(index) < m.imported || int(index) >= len(m.functions) || len(m.functions[index].body) > maxInlined {
		return nil
	}
	signature, first := m.types[m.functions[index].signature], uint32(len(in.variables))
	e := &editor{reader: reader{data: m.functions[index].body}}
	locals := e.locals()
	e.copied = e.pos
	if len(signature.results) > 1 || len(locals) > maxInlined {
		return nil
	}
	for i := range slices.Backward(signature.params) {
		e.out = append(e.out, instruction(opLocalSet, first+uint32(i))...)
	}
	for i, t := range locals {
		e.out = slices.Concat(e.out, zero(t), instruction(opLocalSet, first+uint32(len(signature.params)+i)))
	}
	e.out = append(e.out, opBlock, slices.Concat(signature.results, []byte{typeEmpty})[0])
	depth := 0
	code, err := e.edit(func(op byte, variable uint32, start int) {
		switch depth += nesting(op); op {
		case opLocalGet, opLocalSet, opLocalTee:
			e.replace(start, instruction(op, first+variable))
		case opReturn:
			e.replace(start, instruction(opBr, uint32(depth)))
		}
	})
	if err != nil {
		return nil
	}
	in.variables = slices.Concat(in.variables, signature.params, locals)
	return code
}

func zero(valueType byte) []byte {
	switch valueType {
	case typeI64:
		return []byte{opI64Const, 0}
	case typeF32:
		return []byte{opF32Const, 0, 0, 0, 0}
	case typeF64:
		return []byte{opF64Const, 0, 0, 0, 0, 0, 0, 0, 0}
	}
	return []byte{opI32Const, 0}
}
