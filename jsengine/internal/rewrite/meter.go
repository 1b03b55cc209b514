package rewrite

import (
	"fmt"
	"slices"
)

// StackPointer is the name under which the module must export its stack pointer.
const StackPointer = "__stack_pointer"

// StackMark is the name of an exported global that Meter adds: the bitwise AND of every value that
// the stack pointer has taken. That is a cheap lower bound on the stack that has been used.
const StackMark = "stack_mark"

// meter holds the indexes that the added code refers to, and writes that code. The doc comment of
// each piece gives it as pseudocode.
type meter struct{ refuel, stack, fuel, mark uint32 }

// Meter makes the module return to its host at short intervals.
//
// Go cannot preempt compiled WebAssembly, so a busy guest could be neither stopped nor paused for a
// garbage collection. The metered module burns one unit of fuel at each loop header, and more for
// each bulk memory operation. When it runs out it calls refuel, an import of type () -> i32 that
// returns the next allowance.
func (m *Module) Meter(refuel string) error {
	refuelIndex, imported := m.imports[refuel]
	stack, exported := m.exports[export{StackPointer, kindGlobal}]
	if !imported || !exported {
		return fmt.Errorf("the module must import %s and export %s", refuel, StackPointer)
	}
	const mutable, minusOne = 1, 0x7f
	at := meter{
		refuel: refuelIndex,
		stack:  stack,
		fuel:   m.section(sectionGlobal).extend([]byte{typeI32, mutable, opI32Const, 0, opEnd}),
		mark:   m.section(sectionGlobal).extend([]byte{typeI32, mutable, opI32Const, minusOne, opEnd}),
	}
	m.section(sectionExport).extend(appendUint(append(appendSized(nil, []byte(StackMark)), kindGlobal), at.mark))

	original, bulk := len(m.functions), signature{params: []byte{typeI32, typeI32, typeI32}}
	m.added["memory.copy"] = m.addFunction(bulk, at.meteredCopy())
	callCopy := instruction(opCall, m.added["memory.copy"])
	callFill := instruction(opCall, m.addFunction(bulk, at.meteredFill()))
	burn, mark := at.burn(), at.markStack()
	for i := m.imported; i < original; i++ {
		e := editBody(m.functions[i].body)
		body, err := e.edit(func(op byte, index uint32, start int) {
			switch {
			case op == opLoop:
				e.replace(e.pos, burn)
			case op == opGlobalSet && index == stack:
				e.replace(e.pos, mark)
			case op == opPrefix && index == subMemoryCopy:
				e.replace(start, callCopy)
			case op == opPrefix && index == subMemoryFill:
				e.replace(start, callFill)
			}
		})
		if err != nil {
			return fmt.Errorf("function %d: %w", i, err)
		}
		m.functions[i].body = body
	}
	return nil
}

const (
	// chunk is an i32.const of 256 KiB: the most that is copied or filled between two refuellings.
	chunk = "\x41\x80\x80\x10"
	// bytesPerFuelLog2 makes 32 bytes of a bulk operation cost as much as one turn of a loop.
	bytesPerFuelLog2 = 5

	memoryCopy = "\xfc\x0a\x00\x00"
	memoryFill = "\xfc\x0b\x00"

	// The parameters of both bulk operations. For a fill, from is the byte to write.
	paramTo, paramFrom, paramLength = 0, 1, 2
)

func get(local byte) []byte { return []byte{opLocalGet, local} }

// advance is: local = local op chunk.
func advance(local, op byte) []byte {
	return slices.Concat(get(local), []byte(chunk), []byte{op, opLocalSet, local})
}

// callRefuel is: fuel = refuel().
func (at meter) callRefuel() []byte {
	return slices.Concat(instruction(opCall, at.refuel), instruction(opGlobalSet, at.fuel))
}

// spend is: fuel -= amount.
func (at meter) spend(amount ...byte) []byte {
	return slices.Concat(instruction(opGlobalGet, at.fuel), amount, []byte{opI32Sub}, instruction(opGlobalSet, at.fuel))
}

// refuelIfEmpty is: if fuel < 0 { fuel = refuel() }.
func (at meter) refuelIfEmpty() []byte {
	return slices.Concat(instruction(opGlobalGet, at.fuel), []byte{opI32Const, 0, opI32LtS, opIf, typeEmpty},
		at.callRefuel(), []byte{opEnd})
}

// burn is what each loop header gains.
func (at meter) burn() []byte { return slices.Concat(at.spend(opI32Const, 1), at.refuelIfEmpty()) }

// markStack is: mark &= stack.
func (at meter) markStack() []byte {
	return slices.Concat(instruction(opGlobalGet, at.mark), instruction(opGlobalGet, at.stack),
		[]byte{opI32And}, instruction(opGlobalSet, at.mark))
}

// bulk is the body of a function (to, from, length):
//
//	while length > chunk { length -= chunk; step; fuel = refuel() }
//	operation(to, from, length)
//	fuel -= length / 32; if fuel < 0 { fuel = refuel() }
func (at meter) bulk(operation string, step []byte) []byte {
	const noLocals = 0
	return slices.Concat(
		[]byte{noLocals, opLoop, typeEmpty},
		get(paramLength), []byte(chunk), []byte{opI32GtU, opIf, typeEmpty},
		advance(paramLength, opI32Sub), step, at.callRefuel(),
		[]byte{opBr, 1, opEnd, opEnd},
		get(paramTo), get(paramFrom), get(paramLength), []byte(operation),
		at.spend(opLocalGet, paramLength, opI32Const, bytesPerFuelLog2, opI32ShrU), at.refuelIfEmpty(),
		[]byte{opEnd})
}

// firstChunk is: operation(to, from, chunk); to += chunk.
func firstChunk(operation string) []byte {
	return slices.Concat(get(paramTo), get(paramFrom), []byte(chunk), []byte(operation), advance(paramTo, opI32Add))
}

func (at meter) meteredFill() []byte { return at.bulk(memoryFill, firstChunk(memoryFill)) }

// meteredCopy starts at the end when it copies upwards, since the two ranges may overlap:
//
//	if to > from { copy(to+length, from+length, chunk) } else { firstChunk; from += chunk }
func (at meter) meteredCopy() []byte {
	return at.bulk(memoryCopy, slices.Concat(
		get(paramTo), get(paramFrom), []byte{opI32GtU, opIf, typeEmpty},
		get(paramTo), get(paramLength), []byte{opI32Add},
		get(paramFrom), get(paramLength), []byte{opI32Add},
		[]byte(chunk), []byte(memoryCopy),
		[]byte{opElse},
		firstChunk(memoryCopy), advance(paramFrom, opI32Add),
		[]byte{opEnd}))
}
