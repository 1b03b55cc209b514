package qjs

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"unsafe"
)

// plan is how to write the objects of one shape.
type plan struct {
	members []member
	// direct is false if such objects must be simplified first: they have a getter or a toJSON, or
	// the style may have a form for their class.
	direct bool
	// size is the memory that the plan takes. Many plans may spell out one long key.
	size int
}

type member struct {
	// name is the key as JSON, quotes included.
	name []byte
	slot uint32
	// order is the key as an array index, since those come first, or else notAnIndex.
	order uint32
}

const notAnIndex = math.MaxUint32

// planFor returns nil for a value that is neither an ordinary object nor a dense array.
func (e *encoder) planFor(v Value) *plan {
	in := e.in
	if v.tag() != tagObject {
		return nil
	}
	object, class := v.pointer(), e.class(v)
	dense := class == classArray && in.u16(object+objectFlags)&flagFastArray != 0 &&
		in.slot(object, 0) == box(tagInt, in.u32(object+arrayCount))
	if class != classObject && !dense {
		return nil
	}
	shape := in.u32(object + objectShape)
	p := e.plans[shape]
	if p == nil {
		if e.plans == nil || len(e.plans) >= maxShapes {
			e.plans = map[uint32]*plan{}
		}
		p = e.newPlan(object, class, shape)
		if p.size <= maxShapeKeys {
			e.plans[shape] = p
		}
	}
	return p
}

func (e *encoder) newPlan(object, class, shape uint32) *plan {
	in := e.in
	proto, count := in.u32(shape+shapeProto), in.u32(shape+shapeCount)
	p := &plan{
		members: make([]member, 0, count),
		direct:  !e.inheritsToJSON(object) && (e.style == Standard || proto == 0 || proto == in.classProto(class)),
	}
	names := make([]byte, 0, 16*count)
	indexed := false
	for slot := range count {
		atom, flags := in.property(shape, slot)
		if atom == 0 || flags&propertyEnumerable == 0 || in.isSymbol(atom) {
			continue
		}
		if flags&propertyKindMask != 0 {
			p.direct = false
			continue
		}
		start := len(names)
		names = append(names, '"')
		if atom&atomIsIndex != 0 {
			names = strconv.AppendUint(names, uint64(atom&^atomIsIndex), 10)
		} else {
			names = in.appendChars(names, in.atomString(atom), formJSON)
		}
		order := arrayIndex(names[start+1:])
		names = append(names, '"')
		p.members = append(p.members, member{names[start:], slot, order})
		indexed = indexed || order != notAnIndex
	}
	p.size = cap(names) + cap(p.members)*int(unsafe.Sizeof(member{}))
	if indexed {
		slices.SortFunc(p.members, func(a, b member) int {
			in.Spend(4)
			return cmp.Or(cmp.Compare(a.order, b.order), cmp.Compare(a.slot, b.slot))
		})
	}
	return p
}

func arrayIndex(key []byte) uint32 {
	if len(key) == 0 || len(key) > 10 || key[0]-'0' > 9 || key[0] == '0' && len(key) > 1 {
		return notAnIndex
	}
	index, err := strconv.ParseUint(string(key), 10, 32)
	if err != nil {
		return notAnIndex
	}
	return uint32(index)
}

// inheritsToJSON reports whether reading the object's toJSON might find something.
func (e *encoder) inheritsToJSON(object uint32) bool {
	in := e.in
	toJSON := in.Root(rootToJSON).pointer()
	for object != 0 {
		if in.u16(object+objectFlags)&flagExotic != 0 && in.u16(object+objectClass) != classArray {
			return true
		}
		shape := in.u32(object + objectShape)
		count := in.u32(shape + shapeCount)
		for i := range count {
			if atom, _ := in.property(shape, i); atom == toJSON {
				return true
			}
		}
		in.Spend(int(count) + 1)
		object = in.u32(shape + shapeProto)
	}
	return false
}
