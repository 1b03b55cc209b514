package qjs

import (
	"strconv"
)

// array is a view of a dense array's items, which is good until JavaScript next runs.
type array struct {
	items uint32
	count int
	// plain says that the array has the built-in prototype and no property but a writable length.
	plain bool
}

// denseArray returns a count of -1 for any other value.
func (in *Instance) denseArray(v Value) array {
	object := v.pointer()
	if in.classOf(v) != classArray || in.u16(object+objectFlags)&flagFastArray == 0 ||
		in.slot(object, 0) != box(tagInt, in.u32(object+arrayCount)) {
		return array{count: -1}
	}
	return array{in.u32(object + arrayValues), int(in.u32(object + arrayCount)), in.u32(object+objectShape) == in.u32(in.ctx+contextArrayShape)}
}

// item borrows an item.
func (in *Instance) item(a array, i int) Value { return in.value(a.items + valueSize*uint32(i)) }

func (in *Instance) arrayJoin(this Value, args arguments) Value {
	separator, isText := text{chars: []byte{','}}, true
	if given := in.argument(args, 0); given != Undefined {
		separator, isText = in.textOf(given)
	}
	a := in.denseArray(this)
	if !isText || a.count < 0 {
		return declined
	}
	b := in.newTextBuilder()
	var digits [32]byte
	for i := range a.count {
		if in.Spend(valueSize); i > 0 {
			b.add(separator)
		}
		switch v := in.item(a, i); {
		case v.IsString():
			flat := in.flatten(v)
			t, _ := in.flatText(flat)
			b.add(t)
			in.Free(flat)
		case v.tag() == tagInt:
			b.add(text{chars: strconv.AppendInt(digits[:0], int64(int32(v)), 10)})
		case isFinite(v):
			b.add(text{chars: appendNumber(digits[:0], v.Float())})
		case v != Null && v != Undefined:
			return declined
		}
	}
	return b.finish()
}
