package qjs

import "math"

// Value is a JSValue: a tag and a payload boxed in a NaN. Values with a negative tag are counted
// references. Unless a function says otherwise, it borrows its arguments and the caller must Free
// its result.
type Value uint64

const valueSize = 8

const (
	tagBigInt        = -9
	tagString        = -7
	tagRope          = -6
	tagObject        = -1
	tagInt           = 0
	tagBool          = 1
	tagNull          = 2
	tagUndefined     = 3
	tagUninitialized = 4
	tagException     = 6
	tagShortBigInt   = 7
	tagFloat         = 8

	floatBias = (0x7ff80000 - tagBigInt + 1) << 32
)

// The values that need no memory.
const (
	False     Value = tagBool << 32
	True      Value = tagBool<<32 | 1
	Null      Value = tagNull << 32
	Undefined Value = tagUndefined << 32
	// Thrown stands for the result of an operation that threw. [Instance.Catch] takes what it threw.
	Thrown Value = tagException << 32
	// declined is what a fast path returns to leave a call to QuickJS.
	declined Value = tagUninitialized << 32
)

func box(tag int32, payload uint32) Value { return Value(uint32(tag))<<32 | Value(payload) }

// Bool returns True or False.
func Bool(b bool) Value {
	if b {
		return True
	}
	return False
}

// Number returns a number, in the integer form that QuickJS computes with fastest if it has one.
func Number(f float64) Value {
	if i := int32(f); math.Float64bits(float64(i)) == math.Float64bits(f) {
		return box(tagInt, uint32(i))
	}
	if math.IsNaN(f) {
		return Value(0x7ff8<<48 - floatBias + 1<<64)
	}
	return Value(math.Float64bits(f) - floatBias)
}

func (v Value) tag() int32 {
	if tag := int32(v >> 32); tagBigInt <= tag && tag < tagFloat {
		return tag
	}
	return tagFloat
}

func (v Value) pointer() uint32 { return uint32(v) }

func (v Value) counted() bool { return v.tag() < 0 }

// IsString reports whether v is a string.
func (v Value) IsString() bool { return v.tag() == tagString || v.tag() == tagRope }

// Float returns a number, and 0 for any other value.
func (v Value) Float() float64 {
	switch v.tag() {
	case tagInt:
		return float64(int32(v))
	case tagFloat:
		return math.Float64frombits(uint64(v) + floatBias)
	}
	return 0
}

// Dup returns another reference to v.
func (in *Instance) Dup(v Value) Value {
	if v.counted() {
		in.addU32(v.pointer()-blockRefCount, 1)
	}
	return v
}

// Free drops a reference to v.
func (in *Instance) Free(v Value) {
	if !v.counted() {
		return
	}
	at := v.pointer() - blockRefCount
	if count := in.u32(at); count > 1 {
		in.setU32(at, count-1)
	} else {
		in.callContext(fnFreeValue, uint64(v))
	}
}

func (in *Instance) freeAll(values []Value) {
	for _, v := range values {
		in.Free(v)
	}
}
