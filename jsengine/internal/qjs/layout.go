package qjs

import (
	"encoding/binary"
	"math/bits"
)

// This file is all that the package assumes about the private structures of QuickJS, as the
// vendored module lays them out. A new module means checking each of them; the tests that compare
// this package's JSON with QuickJS's own fail when one is wrong.

// Linear memory starts with the C stack, which grows down, so that an overflow traps.
const (
	pageSize = 1 << 16
	// stackEnd is where the stack ends and static data, then the heap, begin.
	stackEnd = 1 << 20
	// The shortcuts keep two tables of 256 pointers there, which start as zeros.
	characters   = stackEnd - 1024
	recentShapes = characters - 1024
	// stateStart is where the stack starts instead, to leave room for those and the roots. Between
	// calls the stack is empty, so the memory from here on is the whole state.
	stateStart = recentShapes - 256
	// stackReserve is left for the C code that recurses without checking the stack.
	stackReserve = 64 << 10
)

// JSRuntime.
const (
	runtimeMallocCount     = 20
	runtimeMallocSize      = 24
	runtimeArenas          = 40  // a list for each block size
	runtimeFreeArenas      = 288 // the same, for arenas with room
	runtimeAtomBucketCount = 548
	runtimeAtomBuckets     = 564
	runtimeAtoms           = 568
	runtimeGCObjects       = 596
	runtimeGCPhase         = 620
	runtimeGCThreshold     = 624
	runtimeFrame           = 660
	runtimeJobs            = 692

	phaseRemovingCycles = 2
)

// JSContext.
const (
	contextRuntime          = 8
	contextArrayShape       = 28
	contextRegExpShape      = 40
	contextMatchShape       = 44 // length, index, input and groups
	contextClassProtos      = 48
	contextArrayConstructor = 72
	contextTimeOrigin       = 272
	contextRandomState      = 280
	contextInterruptCounter = 292
)

// JSStackFrame.
const (
	framePrevious  = 0
	frameFunction  = 8
	frameArguments = 16
	frameVariables = 20
	framePC        = 28
)

// JSFunctionBytecode.
const (
	codeBytes         = 12
	codeLength        = 16
	codeArgumentCount = 32
	codeVariableCount = 34
	codeFile          = 56
	codeLine          = 60
	codeColumn        = 64
	codeSourceLength  = 68
	codeLinesLength   = 72
	codeLines         = 76
	codeSource        = 80

	// linesPerStep is how many changes of line a one-byte entry in the table of lines can express.
	linesPerStep = 5
)

// list_head.
const (
	listPrev = 0
	listNext = 4
	listSize = 8
)

// JSMallocBlockHeader, which precedes every allocation, and JSArena, which holds the small ones.
const (
	blockHeaderSize = 8
	blockSizeClass  = 2
	blockType       = 3
	blockRefCount   = 4 // bytes before the allocation
	largestBlock    = 512
	noBlock         = 0xffff

	arenaSize      = 4096
	arenaFreeLink  = 0
	arenaLink      = 8
	arenaSizeClass = 16
	arenaUsed      = 18
	arenaCapacity  = 20
	arenaFirstFree = 22
	arenaBlocks    = 24
)

// JSString. The length's top bit says that the characters are UTF-16 and not Latin-1.
const (
	stringLength   = 0
	stringFlags    = 4
	stringNextAtom = 8
	stringLink     = 16
	stringChars    = 24
	stringWide     = 1 << 31
	maxString      = 1<<30 - 1

	// A substring of more bytes than longestCopy is a slice of its parent.
	longestCopy = 1024
	sliceParent = 24
	sliceStart  = 28
	sliceSize   = 8

	stringKindShift = 28
	stringSlice     = 1
	stringIndirect  = 2
	atomTypeShift   = 30
	atomTypeString  = 1

	stringHashFactor = 263

	atomEmptyString = 48
	atomLength      = 51
	atomConstructor = 64
	atomSpecies     = 236
	atomIsIndex     = 1 << 31
)

// JSObject, which starts with its link in the collector's list.
const (
	objectFlags    = 8
	objectClass    = 10
	objectShape    = 12
	objectProps    = 16
	objectWeakRefs = 20
	arrayCapacity  = 24
	arrayValues    = 28
	arrayCount     = 32
	regExpPattern  = 24
	regExpBytecode = 28
	dateValue      = 24
	objectOpaque   = 24
	functionCode   = 24
	objectSize     = 40

	flagExtensible = 1 << 1
	flagExotic     = 1 << 3
	flagFastArray  = 1 << 4

	classObject                 = 1
	classArray                  = 2
	classString                 = 5
	classDate                   = 10
	classRegExp                 = 19
	classFunction               = 13
	classGeneratorFunction      = 17
	classBigInt                 = 35
	classArrayIterator          = 46
	classPromise                = 52
	classAsyncFunction          = 55
	classAsyncGeneratorFunction = 59
	classRawJSON                = 66
)

// JSShape, which ends in a hash table and then a JSShapeProperty for each property.
const (
	shapeIsHashed  = 8
	shapeHash      = 12
	shapeHashMask  = 16
	shapeCapacity  = 20
	shapeCount     = 24
	shapeProto     = 36
	shapeHashTable = 40
	atomHashFactor = 0x61c88647

	propertySize       = 8
	propertyAtom       = 4
	propertyFlagsShift = 26
	propertyWritable   = 1 << 1
	propertyEnumerable = 1 << 2
	propertyOrdinary   = 7      // configurable, writable and enumerable
	propertyKindMask   = 3 << 4 // zero for a plain value
)

// The flags that start a regular expression's bytecode.
const (
	regExpGlobal = 1 << iota
	regExpIgnoreCase
	regExpMultiline
	regExpDotAll
	regExpUnicode
	regExpSticky
	regExpIndices
	regExpNamedGroups
	regExpUnicodeSets
)

// JSArrayIteratorData.
const (
	iteratorTarget = 0
	iteratorKind   = 8
	iteratorIndex  = 12

	kindValues = 1
)

// JSCFunctionListEntry.
const (
	entryName      = 0
	entryKind      = 5
	entryMagic     = 6
	entryPrototype = 9
	entryFunction  = 12
	entrySize      = 16

	entryIsFunction    = 0
	prototypeWithMagic = 1
)

// JSBigInt: two's complement in 32-bit limbs, least significant first, as few as possible.
const (
	bigIntLength = 0
	bigIntLimbs  = 4
)

func (in *Instance) u16(at uint32) uint32 { return uint32(binary.LittleEndian.Uint16(in.mem[at:])) }
func (in *Instance) u32(at uint32) uint32 { return binary.LittleEndian.Uint32(in.mem[at:]) }
func (in *Instance) value(at uint32) Value {
	return Value(binary.LittleEndian.Uint64(in.mem[at:]))
}

func (in *Instance) setU16(at, v uint32)         { binary.LittleEndian.PutUint16(in.mem[at:], uint16(v)) }
func (in *Instance) setU32(at, v uint32)         { binary.LittleEndian.PutUint32(in.mem[at:], v) }
func (in *Instance) setU64(at uint32, v uint64)  { binary.LittleEndian.PutUint64(in.mem[at:], v) }
func (in *Instance) setValue(at uint32, v Value) { in.setU64(at, uint64(v)) }
func (in *Instance) addU32(at, n uint32)         { in.setU32(at, in.u32(at)+n) }

// span is a view of linear memory. Memory never moves, so it stays good while its owner lives.
func (in *Instance) span(at, size uint32) []byte { return in.mem[at:][:size:size] }

// property returns the atom and flags of a shape's property. A deleted property has atom 0.
func (in *Instance) property(shape, index uint32) (atom, flags uint32) {
	at := shape + shapeHashTable + 4*(in.u32(shape+shapeHashMask)+1) + propertySize*index
	return in.u32(at + propertyAtom), in.u32(at) >> propertyFlagsShift
}

// findProperty returns the index and the flags of a shape's property.
func (in *Instance) findProperty(shape, atom uint32) (index, flags uint32, found bool) {
	mask := in.u32(shape + shapeHashMask)
	table := shape + shapeHashTable
	for next := in.u32(table + 4*(mask-atom*atomHashFactor>>bits.LeadingZeros32(mask))); next != 0; {
		at := table + 4*(mask+1) + propertySize*(next-1)
		word := in.u32(at)
		if in.u32(at+propertyAtom) == atom {
			return next - 1, word >> propertyFlagsShift, true
		}
		next = word & (1<<propertyFlagsShift - 1)
	}
	return 0, 0, false
}

// ownValue borrows an object's own property. It is Thrown if that is not a plain value.
func (in *Instance) ownValue(object, atom uint32) (v Value, found bool) {
	index, flags, found := in.findProperty(in.u32(object+objectShape), atom)
	switch {
	case !found:
		return Undefined, false
	case flags&propertyKindMask != 0:
		return Thrown, true
	}
	return in.slot(object, index), true
}

// classOf returns 0 for a primitive.
func (in *Instance) classOf(v Value) uint32 {
	if v.tag() != tagObject {
		return 0
	}
	return in.u16(v.pointer() + objectClass)
}

// slot returns the value of an object's property, by its index in the shape.
func (in *Instance) slot(object, index uint32) Value {
	return in.value(in.u32(object+objectProps) + valueSize*index)
}

// atomString returns the JSString of an atom that is not an index.
func (in *Instance) atomString(atom uint32) uint32 {
	return in.u32(in.u32(in.rt+runtimeAtoms) + 4*atom)
}

func (in *Instance) isSymbol(atom uint32) bool {
	return atom&atomIsIndex == 0 && in.u32(in.atomString(atom)+stringFlags)>>atomTypeShift != atomTypeString
}

func (in *Instance) stringKind(s uint32) uint32 { return in.u32(s+stringFlags) >> stringKindShift & 3 }

func (in *Instance) classProto(class uint32) uint32 {
	return in.value(in.u32(in.ctx+contextClassProtos) + valueSize*class).pointer()
}
