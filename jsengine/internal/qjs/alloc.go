package qjs

import (
	"encoding/binary"
	"math"
	"math/big"
	"slices"
)

// This file makes QuickJS's own allocations from Go. A call into the module costs ten times what
// taking a block from an arena does, and a large result needs a few blocks for each record.

// malloc allocates from libc, outside QuickJS's accounts.
func (in *Instance) malloc(size int) uint32 { return in.allocated(size, fnMalloc, uint64(size)) }

func (in *Instance) allocated(size int, f function, args ...uint64) uint32 {
	if size <= math.MaxInt32 {
		if at := uint32(in.call(f, args...)); at != 0 {
			return at
		}
	}
	panic(ErrOutOfMemory)
}

// sizeClass returns the index and the size of the smallest arena block that holds total bytes.
func sizeClass(total uint32) (class, size uint32) {
	switch {
	case total <= 128:
		steps := (total + 7) / 8
		return steps - 2, steps * 8
	case total <= 256:
		steps := (total + 15) / 16
		return steps + 6, steps * 16
	}
	steps := (total + 31) / 32
	return steps + 14, steps * 32
}

// alloc is js_malloc for a size above zero. The block has one reference, and if it is to be
// collected it is typed as an object.
func (in *Instance) alloc(size int) uint32 {
	const oneReference = 1 << 32
	if size > largestBlock-blockHeaderSize {
		at := in.allocated(size, fnMallocCounted, uint64(in.rt), uint64(size))
		in.setU32(at-blockRefCount, 1)
		return at
	}
	class, blockSize := sizeClass(uint32(size) + blockHeaderSize)
	withRoom := in.rt + runtimeFreeArenas + listSize*class
	arena := in.u32(withRoom + listNext)
	if arena == withRoom {
		arena = in.newArena(class, blockSize)
	}
	// Views of a fixed size have their bounds checked once.
	le, header := binary.LittleEndian, (*[arenaBlocks]byte)(in.mem[arena:])
	index := uint32(le.Uint16(header[arenaFirstFree:]))
	at := arena + arenaBlocks + index*blockSize
	block, accounts := (*[blockHeaderSize]byte)(in.mem[at:]), (*[runtimeMallocSize + 4]byte)(in.mem[in.rt:])
	next := le.Uint16(block[:])
	le.PutUint16(header[arenaFirstFree:], next)
	le.PutUint16(header[arenaUsed:], le.Uint16(header[arenaUsed:])+1)
	le.PutUint64(block[:], uint64(index|class<<16)|oneReference)
	le.PutUint32(accounts[runtimeMallocCount:], le.Uint32(accounts[runtimeMallocCount:])+1)
	le.PutUint32(accounts[runtimeMallocSize:], le.Uint32(accounts[runtimeMallocSize:])+blockSize)
	if next == noBlock {
		in.unlink(arena + arenaFreeLink)
	}
	return at + blockHeaderSize
}

func (in *Instance) newArena(class, blockSize uint32) uint32 {
	count := (arenaSize - arenaBlocks) / blockSize
	arena := in.malloc(int(arenaBlocks + count*blockSize))
	in.setU16(arena+arenaSizeClass, class)
	in.setU16(arena+arenaUsed, 0)
	in.setU16(arena+arenaCapacity, count)
	in.setU16(arena+arenaFirstFree, 0)
	blocks := in.span(arena+arenaBlocks, count*blockSize)
	for i := range count {
		binary.LittleEndian.PutUint32(blocks[i*blockSize:], (i+1)|class<<16)
	}
	in.setU16(arena+arenaBlocks+(count-1)*blockSize, noBlock)
	in.linkAfter(in.rt+runtimeArenas+listSize*class, arena+arenaLink)
	in.linkAfter(in.rt+runtimeFreeArenas+listSize*class, arena+arenaFreeLink)
	return arena
}

func (in *Instance) linkAfter(prev, link uint32) {
	next := in.u32(prev + listNext)
	in.setU32(link+listPrev, prev)
	in.setU32(link+listNext, next)
	in.setU32(prev+listNext, link)
	in.setU32(next+listPrev, link)
}

func (in *Instance) unlink(link uint32) {
	prev, next := in.u32(link+listPrev), in.u32(link+listNext)
	in.setU32(prev+listNext, next)
	in.setU32(next+listPrev, prev)
}

// newObject is JS_NewObjectFromShape. It takes over the values, one for each property of the shape.
func (in *Instance) newObject(shape, class, flags uint32, values []Value) uint32 {
	props := in.newValues(int(in.u32(shape+shapeCapacity)), values)
	object := in.alloc(objectSize)
	le, fields := binary.LittleEndian, (*[objectSize]byte)(in.mem[object:])
	*fields = [objectSize]byte{}
	le.PutUint16(fields[objectFlags:], uint16(flags))
	le.PutUint16(fields[objectClass:], uint16(class))
	le.PutUint32(fields[objectShape:], shape)
	le.PutUint32(fields[objectProps:], props)
	in.addU32(shape-blockRefCount, 1)
	in.linkAfter(in.u32(in.rt+runtimeGCObjects+listPrev), object)
	return object
}

func (in *Instance) newValues(capacity int, values []Value) uint32 {
	at := in.alloc(valueSize * capacity)
	in.setValues(at, values)
	return at
}

func (in *Instance) setValues(at uint32, values []Value) {
	slots := in.mem[at:]
	for i, v := range values {
		binary.LittleEndian.PutUint64(slots[valueSize*i:], uint64(v))
		if i%workChunk == workChunk-1 {
			in.Spend(workChunk)
		}
	}
}

// NewArray returns an array that takes over the items.
func (in *Instance) NewArray(items ...Value) Value {
	return in.newArrayOf(in.u32(in.ctx+contextArrayShape), items, []Value{smallInt(len(items))})
}

// newArrayOf takes over the items, and a value for each property of the shape.
func (in *Instance) newArrayOf(shape uint32, items, properties []Value) Value {
	array := in.newObject(shape, classArray, flagExtensible|flagExotic|flagFastArray, properties)
	if count := uint32(len(items)); count > 0 {
		in.setU32(array+arrayValues, in.newValues(len(items), items))
		in.setU32(array+arrayCapacity, count)
		in.setU32(array+arrayCount, count)
	}
	return box(tagObject, array)
}

// newBigInt returns n, which must not fit 32 bits, as a BigInt.
func (in *Instance) newBigInt(n *big.Int) Value {
	magnitude := n
	if n.Sign() < 0 {
		magnitude = new(big.Int).Not(n)
	}
	limbs := magnitude.BitLen()/32 + 1
	at := in.alloc(bigIntLimbs + 4*limbs)
	in.setU32(at+bigIntLength, uint32(limbs))
	digits := magnitude.FillBytes(in.span(at+bigIntLimbs, uint32(4*limbs)))
	slices.Reverse(digits)
	if n.Sign() < 0 {
		for i := range digits {
			digits[i] = ^digits[i]
		}
	}
	return box(tagBigInt, at)
}

func (in *Instance) bigInt(at uint32) *big.Int {
	digits := slices.Clone(in.span(at+bigIntLimbs, 4*in.u32(at+bigIntLength)))
	slices.Reverse(digits)
	n := new(big.Int).SetBytes(digits)
	if digits[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(digits))))
	}
	return n
}
