package meter

import "slices"

// The code that the rewrite adds. Each doc comment gives it as pseudocode.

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
func (at indexes) callRefuel() []byte {
	return slices.Concat(instruction(opCall, at.refuel), instruction(opGlobalSet, at.fuel))
}

// spend is: fuel -= amount.
func (at indexes) spend(amount ...byte) []byte {
	return slices.Concat(instruction(opGlobalGet, at.fuel), amount, []byte{opI32Sub}, instruction(opGlobalSet, at.fuel))
}

// refuelIfEmpty is: if fuel < 0 { fuel = refuel() }.
func (at indexes) refuelIfEmpty() []byte {
	return slices.Concat(instruction(opGlobalGet, at.fuel), []byte{opI32Const, 0, opI32LtS, opIf, typeEmpty},
		at.callRefuel(), []byte{opEnd})
}

// burn is what each loop header gains.
func (at indexes) burn() []byte { return slices.Concat(at.spend(opI32Const, 1), at.refuelIfEmpty()) }

// markStack is: mark &= stack.
func (at indexes) markStack() []byte {
	return slices.Concat(instruction(opGlobalGet, at.mark), instruction(opGlobalGet, at.stack),
		[]byte{opI32And}, instruction(opGlobalSet, at.mark))
}

// bulk is the body of a function (to, from, length):
//
//	while length > chunk { length -= chunk; step; fuel = refuel() }
//	operation(to, from, length)
//	fuel -= length / 32; if fuel < 0 { fuel = refuel() }
func (at indexes) bulk(operation string, step []byte) []byte {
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

func (at indexes) meteredFill() []byte { return at.bulk(memoryFill, firstChunk(memoryFill)) }

// meteredCopy starts at the end when it copies upwards, since the two ranges may overlap:
//
//	if to > from { copy(to+length, from+length, chunk) } else { firstChunk; from += chunk }
func (at indexes) meteredCopy() []byte {
	return at.bulk(memoryCopy, slices.Concat(
		get(paramTo), get(paramFrom), []byte{opI32GtU, opIf, typeEmpty},
		get(paramTo), get(paramLength), []byte{opI32Add},
		get(paramFrom), get(paramLength), []byte{opI32Add},
		[]byte(chunk), []byte(memoryCopy),
		[]byte{opElse},
		firstChunk(memoryCopy), advance(paramFrom, opI32Add),
		[]byte{opEnd}))
}
