package meter

import "slices"

const (
	typeI32      = 0x7f
	typeFunction = 0x60
	typeEmpty    = 0x40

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
	opFirstAccess  = 0x28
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
	opLastNumeric  = 0xc4
	opPrefix       = 0xfc

	subLastTruncation = 7
	subMemoryCopy     = 10
	subMemoryFill     = 11
)

func instruction(op byte, index uint32) []byte { return appendUint([]byte{op}, index) }

// rewriteCode meters each function, and adds the two that stand in for the bulk operations.
func (at indexes) rewriteCode(code []byte) ([]byte, error) {
	burn, mark := at.burn(), at.markStack()
	r := reader{data: code}
	out := make([]byte, 0, len(code)+len(code)/8)
	var metered []byte
	count := r.each(func(index uint32) {
		body := reader{data: r.sized()}
		metered = at.rewriteBody(metered[:0], &body, burn, mark)
		if body.err != nil {
			r.fail("function %d: %w", index, body.err)
		}
		out = appendSized(out, metered)
	})
	return slices.Concat(appendUint(nil, count+2), out,
		appendSized(nil, at.meteredCopy()), appendSized(nil, at.meteredFill())), r.err
}

func (at indexes) rewriteBody(out []byte, r *reader, burn, mark []byte) []byte {
	r.each(func(uint32) { r.uint(); r.byte() }) // the locals
	copied := 0
	// splice replaces what was read since the offset from.
	splice := func(from int, code []byte) {
		out = append(append(out, r.data[copied:from]...), code...)
		copied = r.pos
	}
	for r.more() {
		start := r.pos
		switch op := r.byte(); op {
		case opLoop:
			r.skipInt()
			splice(r.pos, burn)
		case opGlobalSet:
			if r.uint() == at.stack {
				splice(r.pos, mark)
			}
		case opPrefix:
			switch sub := r.uint(); {
			case sub == subMemoryCopy:
				r.take(2)
				splice(start, instruction(opCall, at.copy))
			case sub == subMemoryFill:
				r.take(1)
				splice(start, instruction(opCall, at.fill))
			case sub > subLastTruncation:
				r.fail("instruction 0xfc %d is not supported", sub)
			}
		default:
			skipOperands(r, op)
		}
	}
	return append(out, r.data[copied:]...)
}

func skipOperands(r *reader, op byte) {
	switch op {
	case opBlock, opIf, opBr, opBrIf, opCall, opLocalGet, opLocalSet, opLocalTee, opGlobalGet,
		opMemorySize, opMemoryGrow, opI32Const, opI64Const:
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
	case 0x00, 0x01, opElse, opEnd, opReturn, opDrop, opSelect:
	default:
		if opFirstAccess <= op && op <= opLastAccess {
			r.skipInt()
			r.skipInt()
		} else if op < opFirstNumeric || op > opLastNumeric {
			r.fail("instruction %#x is not supported", op)
		}
	}
}
