package qjs

import "encoding/binary"

// builder makes the objects and strings of one JSON text, and gains from what repeats in it.
//
// QuickJS itself builds the first object with a given list of keys, which settles duplicate and
// numeric keys. Later ones only need that object's shape. The builder borrows the shapes and
// strings that it remembers, so nothing that it made may be freed before finish.
type builder struct {
	in      *Instance
	shapes  map[string]uint32
	strings []knownString
	// replaced holds the values whose keys came again.
	replaced []Value
	// oneOfMany says that short texts like this one may follow, so their shapes are worth keeping.
	oneOfMany bool
}

// knownString is a short string that was made before, such as the value of an enumeration.
type knownString struct {
	text  [2]uint64
	value Value
	// reused keeps the entry through one collision, so that ids do not drive out what does repeat.
	reused bool
}

const (
	// repeatsFrom is the size of text below which there is too little to gain.
	repeatsFrom = 512
	// Maps from ids to records have keys that never repeat. These bound what they can waste.
	maxShapes    = 4096
	maxShapeKeys = 8 << 10

	knownStringsLog2 = 9
	maxKnownString   = 16
)

func newBuilder(in *Instance, textSize int) builder {
	b := builder{in: in}
	if textSize >= repeatsFrom {
		b.shapes = map[string]uint32{}
	}
	if textSize >= workChunk {
		b.strings = make([]knownString, 1<<knownStringsLog2)
	}
	return b
}

func (b *builder) finish() { b.in.freeAll(b.replaced) }

// string returns the value of a JSON string's inside.
func (b *builder) string(text []byte, e extent) Value {
	if b.strings == nil || len(text) > maxKnownString {
		return b.in.newString(text, e, true)
	}
	words := padded(text) // A JSON string holds no zero byte, so this is unambiguous.
	if v, known := b.recall(words); known {
		return v
	}
	return b.remember(words, b.in.newString(text, e, true))
}

// padded returns a short text, followed by zeros.
func padded(text []byte) [2]uint64 {
	size := len(text)
	if cap(text) < maxKnownString {
		text = append(make([]byte, 0, maxKnownString), text...)
	}
	text = text[:maxKnownString]
	return [2]uint64{
		binary.LittleEndian.Uint64(text) & (1<<uint(8*size) - 1),
		binary.LittleEndian.Uint64(text[8:]) & (1<<uint(8*max(size-8, 0)) - 1),
	}
}

func (b *builder) entry(words [2]uint64) *knownString {
	const golden = 0x9e3779b97f4a7c15
	return &b.strings[(words[0]*golden^words[1])*golden>>(64-knownStringsLog2)]
}

func (b *builder) recall(words [2]uint64) (Value, bool) {
	known := b.entry(words)
	if known.text != words || known.value == 0 {
		return 0, false
	}
	known.reused = true
	return b.in.Dup(known.value), true
}

func (b *builder) remember(words [2]uint64, v Value) Value {
	known := b.entry(words)
	if !known.reused {
		known.text, known.value = words, v
	}
	known.reused = false
	return v
}

// object takes over the values. keys holds a quoted key for each.
func (b *builder) object(keys []byte, values []Value) Value {
	in := b.in
	if shape, ok := b.shapes[string(keys)]; ok {
		return box(tagObject, in.newObject(shape, classObject, flagExtensible, values))
	}
	var room [256]byte
	shortKeys := room[:0]
	if b.shapes == nil && b.oneOfMany {
		shortKeys = append(append(shortKeys, keysOfJSON), keys...)
		if object, known := in.objectOfKnownShape(shortKeys, values); known {
			return object
		}
	}
	object := in.newPlainObject()
	rest := keys
	for _, v := range values {
		e := in.measure(rest[1:], true)
		in.define(object, in.newString(rest[1:], e, true), in.Dup(v))
		rest = rest[e.bytes+2:]
	}
	shape := in.u32(object.pointer() + objectShape)
	if int(in.u32(shape+shapeCount)) != len(values) {
		b.replaced = append(b.replaced, values...)
		return object
	}
	in.freeAll(values)
	if len(shortKeys) > 0 {
		in.learnShape(shortKeys, object, len(values))
	}
	// Only a hashed shape is copied when one of its objects changes.
	if b.shapes != nil && len(b.shapes) < maxShapes && len(keys) <= maxShapeKeys && in.mem[shape+shapeIsHashed] != 0 {
		b.shapes[string(keys)] = shape
	}
	return object
}

func (in *Instance) newPlainObject() Value {
	object := Value(in.callContext(fnNewObject))
	if object == Thrown {
		panic(ErrOutOfMemory)
	}
	return object
}

// newAtom returns a reference to the atom of a string or a number.
func (in *Instance) newAtom(key Value) uint32 {
	atom := uint32(in.callContext(fnValueToAtom, uint64(key)))
	if atom == 0 {
		panic(ErrOutOfMemory)
	}
	return atom
}

// define takes over the key and the value.
func (in *Instance) define(object, key, v Value) {
	atom := uint64(in.newAtom(key))
	if int32(in.callContext(fnDefine, uint64(object), atom, uint64(v), propertyOrdinary)) < 0 {
		panic(ErrOutOfMemory)
	}
	in.callContext(fnFreeAtom, atom)
	in.Free(key)
}
