package qjs

import "slices"

// The instance remembers the shapes of the objects that it builds, by their keys. The first byte
// says how the keys are written.
const (
	keysOfGroups = iota
	keysOfEntries
	keysOfJSON
)

// objectOfKnownShape takes over the values if it knows the keys.
func (in *Instance) objectOfKnownShape(keys []byte, values []Value) (object Value, known bool) {
	shape, known := in.shapes[string(keys)]
	if !known {
		return Undefined, false
	}
	return box(tagObject, in.newObject(shape, classObject, flagExtensible, values)), true
}

// learnShape is for an object that QuickJS has just built from that many keys. An object of the
// same shape with no values keeps the shape alive until [Instance.Tidy].
func (in *Instance) learnShape(keys []byte, object Value, count int) {
	const mostShapes, mostKeyBytes = 256, 2 << 10
	shape := in.u32(object.pointer() + objectShape)
	// Only a hashed shape is copied when one of its objects changes.
	if len(in.shapes) == mostShapes || len(keys) > mostKeyBytes || int(in.u32(shape+shapeCount)) != count || in.mem[shape+shapeIsHashed] == 0 {
		return
	}
	if in.shapes == nil {
		in.shapes = map[string]uint32{}
	}
	in.shapes[string(keys)] = shape
	template := in.newObject(shape, classObject, flagExtensible, slices.Repeat([]Value{Undefined}, count))
	in.templates = append(in.templates, box(tagObject, template))
}

// objectFromEntries takes records, whose keys repeat, and leaves large tables to QuickJS.
func (in *Instance) objectFromEntries(_ Value, args arguments) Value {
	const mostEntries, longestKey = 64, 127
	entries := in.denseArray(in.argument(args, 0))
	if !entries.plain || entries.count > mostEntries || !in.isOriginal(originalArrayIterator) {
		return declined
	}
	var keyRoom [256]byte
	var room [16]Value
	keys, values := append(keyRoom[:0], keysOfEntries), room[:0]
	for i := range entries.count {
		entry := in.denseArray(in.item(entries, i))
		if entry.count < 2 {
			return declined
		}
		key, ok := in.flatText(in.item(entry, 0))
		if !ok || key.len() > longestKey {
			return declined
		}
		keys = append(append(keys, byte(key.len()), byte(key.size(1))), key.chars...)
		values = append(values, in.item(entry, 1))
	}
	for _, v := range values {
		in.Dup(v)
	}
	object, known := in.objectOfKnownShape(keys, values)
	if !known {
		object = in.newPlainObject()
		for i, v := range values {
			in.define(object, in.Dup(in.item(in.denseArray(in.item(entries, i)), 0)), v)
		}
		in.learnShape(keys, object, len(values))
	}
	return object
}

func (in *Instance) objectKeys(_ Value, args arguments) Value {
	return in.listMembers(in.argument(args, 0), func(key, _ Value) Value { return in.Dup(key) })
}

func (in *Instance) objectValues(_ Value, args arguments) Value {
	return in.listMembers(in.argument(args, 0), func(_, v Value) Value { return in.Dup(v) })
}

func (in *Instance) objectEntries(_ Value, args arguments) Value {
	return in.listMembers(in.argument(args, 0), func(key, v Value) Value { return in.NewArray(in.Dup(key), in.Dup(v)) })
}

// listMembers takes an ordinary object with no getter, and with no key that may be an index, since
// those would come first.
func (in *Instance) listMembers(object Value, item func(key, v Value) Value) Value {
	if in.classOf(object) != classObject {
		return declined
	}
	var room [16]Value
	items, shape := room[:0], in.u32(object.pointer()+objectShape)
	for i := range in.u32(shape + shapeCount) {
		const perMember = 16
		in.Spend(perMember)
		atom, flags := in.property(shape, i)
		if atom == 0 || flags&propertyEnumerable == 0 || in.isSymbol(atom) {
			continue
		}
		if flags&propertyKindMask != 0 || in.mayBeIndex(atom) {
			in.freeAll(items)
			return declined
		}
		items = in.push(items, item(box(tagString, in.atomString(atom)), in.slot(object.pointer(), i)))
	}
	return in.NewArray(items...)
}

// mayBeIndex allows for the indexes from 2^31 on, whose atoms are strings of ten digits.
func (in *Instance) mayBeIndex(atom uint32) bool {
	if atom&atomIsIndex != 0 {
		return true
	}
	key, _ := in.flatText(box(tagString, in.atomString(atom)))
	return key.len() == 10 && isDigit(key.unit(0)) && isDigit(key.unit(4))
}
