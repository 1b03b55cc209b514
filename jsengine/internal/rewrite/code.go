package rewrite

import "bytes"

const (
	typeI32      = 0x7f
	typeI64      = 0x7e
	typeF32      = 0x7d
	typeF64      = 0x7c
	typeFunction = 0x60
	typeEmpty    = 0x40

	opUnreachable  = 0x00
	opNop          = 0x01
	opBlock        = 0x02
	opLoop         = 0x03
	opIf           = 0x04
	opElse         = 0x05
	opEnd          = 0x0b
	opBr           = 0x0c
	opBrIf         = 0x0d
	opBrTable      = 0x0e
	opReturn       = 0x0f
	opCall         = 0x10
	opCallIndirect = 0x11
	opDrop         = 0x1a
	opSelect       = 0x1b
	opLocalGet     = 0x20
	opLocalSet     = 0x21
	opLocalTee     = 0x22
	opGlobalGet    = 0x23
	opGlobalSet    = 0x24
	opI32Load      = 0x28
	opI32Store     = 0x36
	opLastAccess   = 0x3e
	opMemorySize   = 0x3f
	opMemoryGrow   = 0x40
	opI32Const     = 0x41
	opI64Const     = 0x42
	opF32Const     = 0x43
	opF64Const     = 0x44
	opFirstNumeric = 0x45
	opI32LtS       = 0x48
	opI32GtU       = 0x4b
	opI32Add       = 0x6a
	opI32Sub       = 0x6b
	opI32And       = 0x71
	opI32ShrU      = 0x76
	opI32WrapI64   = 0xa7
	opLastNumeric  = 0xc4
	opPrefix       = 0xfc

	// These follow opPrefix.
	subLastTruncation = 7
	subMemoryCopy     = 10
	subMemoryFill     = 11
)

// maxLocals is far more than a compiler declares in one function.
const maxLocals = 50_000

func instruction(op byte, index uint32) []byte { return appendUint([]byte{op}, index) }

// locals reads the start of a function's body, and returns the type of each local.
func (r *reader) locals() (types []byte) {
	r.each(func(uint32) {
		if count := r.uint(); int(count) > maxLocals-len(types) {
			r.fail("a function has more than %d locals", maxLocals)
		} else {
			types = append(types, bytes.Repeat([]byte{r.byte()}, int(count))...)
		}
	})
	return types
}

// instruction reads an instruction. The index is its operand if that is a function, a variable, or
// what follows opPrefix.
func (r *reader) instruction() (op byte, index uint32) {
	switch op = r.byte(); op {
	case opUnreachable, opNop, opElse, opEnd, opReturn, opDrop, opSelect:
	case opCall, opLocalGet, opLocalSet, opLocalTee, opGlobalGet, opGlobalSet:
		index = r.uint()
	case opBlock, opLoop, opIf, opBr, opBrIf, opMemorySize, opMemoryGrow, opI32Const, opI64Const:
		r.skipInt()
	case opCallIndirect:
		r.skipInt()
		r.skipInt()
	case opBrTable:
		r.each(func(uint32) { r.skipInt() })
		r.skipInt()
	case opF32Const:
		r.take(4)
	case opF64Const:
		r.take(8)
	case opPrefix:
		switch index = r.uint(); {
		case index == subMemoryCopy:
			r.take(2)
		case index == subMemoryFill:
			r.take(1)
		case index > subLastTruncation:
			r.fail("instruction 0xfc %d is not supported", index)
		}
	default:
		if opI32Load <= op && op <= opLastAccess {
			r.skipInt()
			r.skipInt()
		} else if op < opFirstNumeric || op > opLastNumeric {
			r.fail("instruction %#x is not supported", op)
		}
	}
	return op, index
}

// nesting returns how an instruction changes the number of open blocks.
func nesting(op byte) int {
	switch op {
	case opBlock, opLoop, opIf:
		return 1
	case opEnd:
		return -1
	}
	return 0
}

// editor reads code, and makes a copy in which some instructions are replaced.
type editor struct {
	reader
	out    []byte
	copied int
}

// replace puts code in the place of what was read since the offset from.
func (e *editor) replace(from int, code []byte) {
	e.out = append(append(e.out, e.data[e.copied:from]...), code...)
	e.copied = e.pos
}

// edit calls visit after each instruction, with its offset, and returns the copy.
func (e *editor) edit(visit func(op byte, index uint32, start int)) ([]byte, error) {
	for e.more() {
		start := e.pos
		op, index := e.instruction()
		visit(op, index, start)
	}
	if e.out == nil {
		return e.data[e.copied:], e.err
	}
	return append(e.out, e.data[e.copied:]...), e.err
}

// editBody returns an editor that stands at a function's first instruction.
func editBody(body []byte) *editor {
	e := &editor{reader: reader{data: body}}
	e.locals()
	return e
}
