package qjs

import (
	"errors"
	"math"
	"strconv"
)

// Style selects what Encode makes of the values that JSON has no form for.
type Style int

const (
	// Standard is JSON.stringify, with a BigInt written as its digits.
	Standard Style = iota
	// Readable also gives a form to Map, Set, Error and the like.
	Readable
	// Exact is Readable, but refuses a promise, NaN, Infinity and a Number that may have been rounded.
	Exact
)

// ErrThrown means that JavaScript threw, and [Instance.Catch] will return the value.
var ErrThrown = errors.New("JavaScript threw")

// Encode returns v as JSON, or nil if JSON leaves it out. The error is a *DataError, an
// *UnsafeNumberError or ErrThrown.
//
// Plain objects, dense arrays and primitives are read straight from the heap. Any other value is
// handed to the function in RootSimplify, as (value, key, readable), which returns one of those.
func (in *Instance) Encode(v Value, style Style, indent string) ([]byte, error) {
	e := encoder{in: in, style: style, indent: indent}
	if written, err := e.value(v, step{index: noIndex}); err != nil || !written {
		return nil, err
	}
	return e.out, nil
}

type encoder struct {
	in     *Instance
	style  Style
	indent string
	out    []byte
	path   []step
	plans  map[uint32]*plan
	// held keeps the members of the open objects alive, whatever a toJSON method does to them.
	held []Value
}

func (e *encoder) value(v Value, at step) (written bool, err error) {
	const perValue, room = 16, 64
	e.in.Spend(perValue)
	e.out = reserve(e.in, e.out, room)
	switch v.tag() {
	case tagObject:
		return e.container(v, at)
	case tagBigInt, tagShortBigInt:
		if e.style == Standard && e.inheritsToJSON(e.in.classProto(classBigInt)) {
			return e.container(v, at)
		}
	}
	return e.primitive(v, at)
}

func (e *encoder) primitive(v Value, at step) (written bool, err error) {
	switch v.tag() {
	case tagString, tagRope:
		e.out = append(e.in.appendString(append(e.out, '"'), v, formJSON), '"')
	case tagInt, tagShortBigInt:
		e.out = strconv.AppendInt(e.out, int64(int32(v)), 10)
	case tagFloat:
		size, before := math.Abs(v.Float()), len(e.out)
		if e.style == Exact && (math.IsNaN(size) || math.IsInf(size, 0)) {
			const problem = ` is NaN or Infinity, which JSON would send as null; check how it was worked out, or write null`
			return false, &DataError{"TypeError", describePath(append(e.path, at)) + problem}
		}
		if e.style == Exact && 1<<53 <= size && size <= 1<<64 {
			return false, &UnsafeNumberError{describePath(append(e.path, at)), string(appendNumber(nil, v.Float()))}
		}
		e.out = appendNumber(e.out, v.Float())
		if 1<<53 <= size && size < 1e21 {
			e.in.noteWritten(e.out[before:], true)
		}
	case tagBigInt:
		before := len(e.out)
		e.out = e.in.bigInt(v.pointer()).Append(e.out, 10)
		e.in.noteWritten(e.out[before:], false)
		e.in.Spend(len(e.out) - before)
	case tagBool:
		e.out = strconv.AppendBool(e.out, v == True)
	case tagNull:
		e.out = append(e.out, "null"...)
	default:
		return false, nil
	}
	return true, nil
}

// appendNumber writes f as JavaScript does.
func appendNumber(out []byte, f float64) []byte {
	switch size := math.Abs(f); {
	case size == 0:
		return append(out, '0')
	case math.IsNaN(f) || math.IsInf(f, 0):
		return append(out, "null"...)
	case 1e-6 <= size && size < 1e21:
		return strconv.AppendFloat(out, f, 'f', -1, 64)
	}
	out = strconv.AppendFloat(out, f, 'e', -1, 64)
	if n := len(out); out[n-3] == '-' && out[n-2] == '0' { // Go pads an exponent to two digits.
		out = append(out[:n-2], out[n-1])
	}
	return out
}

// container writes a value that may have members, or may need JavaScript's help.
func (e *encoder) container(v Value, at step) (written bool, err error) {
	in := e.in
	at.value = v
	if err := e.enter(at); err != nil {
		return false, err
	}
	in.Dup(v)
	simple, simplified, p := v, Undefined, e.planFor(v)
	if p == nil || !p.direct {
		simplified, err = e.simplify(v, at)
		simple, p = simplified, e.planFor(simplified)
	}
	switch {
	case err != nil:
	case simple.tag() != tagObject:
		e.path = e.path[:len(e.path)-1]
		written, err = e.primitive(simple, at)
		e.path = append(e.path, at)
	case e.class(simple) == classRawJSON:
		e.out = append(e.out, in.Text(in.Member(simple, "rawJSON"))...)
		written = true
	case p == nil:
	case e.class(simple) == classArray:
		written, err = true, e.array(simple.pointer())
	default:
		written, err = true, e.object(simple.pointer(), p)
	}
	e.path = e.path[:len(e.path)-1]
	in.Free(simplified)
	in.Free(v)
	return written, err
}

func (e *encoder) class(object Value) uint32 { return e.in.u16(object.pointer() + objectClass) }

func (e *encoder) simplify(v Value, at step) (Value, error) {
	in := e.in
	if e.style == Exact && v.tag() == tagObject && e.class(v) == classPromise {
		return Undefined, &DataError{"TypeError", describePath(e.path) + " is a Promise; await it first"}
	}
	key := at.key(in)
	simple, err := e.runJavaScript(func() Value { return in.Call(in.Root(RootSimplify), v, key, Bool(e.style != Standard)) })
	in.Free(key)
	return simple, err
}

func (e *encoder) runJavaScript(call func() Value) (Value, error) {
	in := e.in
	waiting := len(e.out) + valueSize*len(e.held)
	e.plans = nil // It may change or free any shape.
	in.hold(waiting)
	result := call()
	in.hold(-waiting)
	if result == Thrown {
		return Undefined, ErrThrown
	}
	return result, nil
}

// array reads the array afresh for each item, since a toJSON method may have changed it.
func (e *encoder) array(array uint32) error {
	in := e.in
	e.out = append(e.out, '[')
	count := in.u32(array + arrayCount)
	for i := range count {
		item, err := e.item(array, i)
		if err != nil {
			return err
		}
		e.separate(i > 0)
		written, err := e.value(item, step{index: int(i)})
		if in.Free(item); err != nil {
			return err
		} else if !written {
			e.out = append(e.out, "null"...)
		}
	}
	e.close(']', count > 0)
	return nil
}

func (e *encoder) item(array, i uint32) (Value, error) {
	in := e.in
	if in.u16(array+objectFlags)&flagFastArray != 0 && i < in.u32(array+arrayCount) {
		return in.Dup(in.value(in.u32(array+arrayValues) + valueSize*i)), nil
	}
	return e.runJavaScript(func() Value { return Value(in.callContext(fnGetItem, uint64(box(tagObject, array)), uint64(i))) })
}

func (e *encoder) object(object uint32, p *plan) (err error) {
	in := e.in
	first := len(e.held)
	in.hold(p.size)
	e.held = reserve(in, e.held, len(p.members))
	for _, m := range p.members {
		e.held = append(e.held, in.Dup(in.slot(object, m.slot)))
	}
	e.out = append(e.out, '{')
	filled := false
	for i := 0; i < len(p.members) && err == nil; i++ {
		before, name := len(e.out), p.members[i].name
		e.separate(filled)
		e.out = append(append(e.out, name...), ':')
		if e.indent != "" {
			e.out = append(e.out, ' ')
		}
		in.Spend(len(name))
		var written bool
		if written, err = e.value(e.held[first+i], step{name: name}); !written {
			e.out = e.out[:before]
		}
		filled = filled || written
	}
	e.close('}', filled)
	in.freeAll(e.held[first:])
	e.held = e.held[:first]
	in.hold(-p.size)
	return err
}

func (e *encoder) separate(comma bool) {
	if comma {
		e.out = append(e.out, ',')
	}
	if e.indent != "" {
		e.newLine(len(e.path))
	}
}

func (e *encoder) close(bracket byte, filled bool) {
	if filled && e.indent != "" {
		e.newLine(len(e.path) - 1)
	}
	e.out = append(e.out, bracket)
}

func (e *encoder) newLine(depth int) {
	e.out = append(e.out, '\n')
	for range depth {
		e.out = append(e.out, e.indent...)
	}
	e.in.Spend(depth)
}
