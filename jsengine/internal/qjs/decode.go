package qjs

import (
	"fmt"
	"math/big"
	"strconv"
	"unicode/utf8"
)

// MaxDepth is how deeply JSON may nest, in either direction.
const MaxDepth = 1000

// maxDigits bounds an integer, whose conversion takes more than linear time.
const maxDigits = 10_000

// DataError is data that cannot be converted, as the JavaScript error that it should become.
type DataError struct {
	Class, Message string
}

func (e *DataError) Error() string { return e.Class + ": " + e.Message }

// Decode builds the value of JSON text in the heap, in one pass. It is JSON.parse, except that an
// integer which a Number cannot hold safely becomes a BigInt, unless Encode wrote it for a Number.
// The error is a *DataError.
func (in *Instance) Decode(text []byte) (Value, error) { return in.decode(text, false) }

func (in *Instance) decode(text []byte, oneOfMany bool) (Value, error) {
	d := decoder{in: in, text: text, builder: newBuilder(in, len(text))}
	d.builder.oneOfMany = oneOfMany
	in.withoutCollection(func() {
		if d.value(0) && d.peek() != endOfText {
			d.unexpected()
		}
		d.builder.finish()
	})
	if d.err != nil {
		in.freeAll(d.values)
		return Undefined, d.err
	}
	return d.values[0], nil
}

// Parse is Decode for the text of a JavaScript string.
func (in *Instance) Parse(text Value) (Value, error) {
	flat := in.flatten(text)
	chars, wide := in.chars(flat.pointer())
	if wide || in.measure(chars, false) != (extent{len(chars), len(chars), false}) {
		chars = in.appendChars(nil, flat.pointer(), formLossless)
	}
	v, err := in.decode(chars, true)
	in.Free(flat)
	return v, err
}

// decoder is a recursive-descent parser. Each method that reads a value pushes it on values and
// returns true, or sets err and returns false.
type decoder struct {
	in      *Instance
	builder builder
	text    []byte
	pos     int
	spent   int
	err     *DataError
	// values and keys hold the members of the containers that are still open. The keys are as the
	// text has them, quotes included, one after the other.
	values []Value
	keys   []byte
}

const endOfText = -1

// peek skips white space and returns the next byte.
func (d *decoder) peek() int {
	for ; d.pos < len(d.text); d.pos++ {
		if c := d.text[d.pos]; c > ' ' || c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return int(c)
		}
		if d.pos%workChunk == 0 {
			d.spend()
		}
	}
	return endOfText
}

func (d *decoder) spend() {
	d.in.Spend(d.pos - d.spent)
	d.spent = d.pos
}

func (d *decoder) push(v Value) bool {
	if len(d.values) == cap(d.values) {
		d.values = reserve(d.in, d.values, 1)
	}
	d.values = append(d.values, v)
	return true
}

func (d *decoder) value(depth int) bool {
	if d.pos-d.spent >= workChunk {
		d.spend()
	}
	switch c := d.peek(); c {
	case '"':
		start := d.pos + 1
		e, ok := d.skipString()
		return ok && d.push(d.builder.string(d.text[start:d.pos-1], e))
	case '{', '[':
		if depth == MaxDepth {
			return d.fail("RangeError", "the JSON is nested more than %d levels deep", MaxDepth)
		}
		d.pos++
		if c == '{' {
			return d.object(depth + 1)
		}
		return d.array(depth + 1)
	case 't':
		return d.word("true", True)
	case 'f':
		return d.word("false", False)
	case 'n':
		return d.word("null", Null)
	}
	return d.number()
}

func (d *decoder) skipString() (e extent, ok bool) {
	d.pos++
	rest := d.text[d.pos:]
	if n := plainPrefix(window(rest)); n < len(rest) && rest[n] == '"' {
		d.pos += n + 1
		return extent{bytes: n, units: n}, true
	}
	e = d.in.measure(rest, true)
	d.pos += e.bytes
	return e, d.accept('"') || d.unexpected()
}

// accept skips c if it is the very next byte.
func (d *decoder) accept(c byte) bool {
	if d.pos < len(d.text) && d.text[d.pos] == c {
		d.pos++
		return true
	}
	return false
}

// token skips white space, and then c if it is next.
func (d *decoder) token(c byte) bool { return d.accept(c) || d.peek() == int(c) && d.accept(c) }

func (d *decoder) array(depth int) bool {
	first := len(d.values)
	for more := !d.token(']'); more; {
		if !d.value(depth) {
			return false
		}
		more = d.token(',')
		if !more && !d.token(']') {
			return d.unexpected()
		}
	}
	array := d.in.NewArray(d.values[first:]...)
	d.values = d.values[:first]
	return d.push(array)
}

func (d *decoder) object(depth int) bool {
	first, firstKey := len(d.values), len(d.keys)
	for more := !d.token('}'); more; {
		if d.peek() != '"' {
			return d.unexpected()
		}
		start := d.pos
		if _, ok := d.skipString(); !ok {
			return false
		}
		d.keys = append(d.keys, d.text[start:d.pos]...)
		if !d.token(':') {
			return d.unexpected()
		}
		if !d.value(depth) {
			return false
		}
		more = d.token(',')
		if !more && !d.token('}') {
			return d.unexpected()
		}
	}
	object := d.builder.object(d.keys[firstKey:], d.values[first:])
	d.values, d.keys = d.values[:first], d.keys[:firstKey]
	return d.push(object)
}

func (d *decoder) word(word string, v Value) bool {
	for i := range len(word) {
		if !d.accept(word[i]) {
			return d.unexpected()
		}
	}
	return d.push(v)
}

// digits skips one digit or more, and returns their value, which is right for up to 19 of them.
func (d *decoder) digits() (value uint64, ok bool) {
	start := d.pos
	for ; d.pos < len(d.text) && d.text[d.pos]-'0' <= 9 && d.pos-start <= maxDigits; d.pos++ {
		value = value*10 + uint64(d.text[d.pos]-'0')
	}
	if d.pos-start > maxDigits {
		return 0, d.fail("RangeError", "a number in the JSON has more than %d digits", maxDigits)
	}
	return value, d.pos > start || d.unexpected()
}

func (d *decoder) number() bool {
	start := d.pos
	negative := d.accept('-')
	whole, ok := uint64(0), true
	if !d.accept('0') {
		whole, ok = d.digits()
	}
	wholeEnd := d.pos
	if ok && d.accept('.') {
		_, ok = d.digits()
	}
	if ok && (d.accept('e') || d.accept('E')) {
		_ = d.accept('+') || d.accept('-')
		_, ok = d.digits()
	}
	literal := d.text[start:d.pos]
	large := len(literal) > 19 || whole >= 1<<53
	switch {
	case !ok:
		return false
	case d.pos > wholeEnd || large && d.in.wasWrittenNumber(literal):
		f, _ := strconv.ParseFloat(string(literal), 64) // Out of range is Infinity, as in JavaScript.
		return d.push(Number(f))
	case large:
		n, _ := new(big.Int).SetString(string(literal), 10)
		return d.push(d.in.newBigInt(n))
	case negative:
		return d.push(Number(-float64(whole)))
	}
	return d.push(Number(float64(whole)))
}

func (d *decoder) fail(class, format string, args ...any) bool {
	d.err = &DataError{class, fmt.Sprintf(format, args...)}
	return false
}

// unexpected quotes the text around the fault, which often shows that it never was JSON.
func (d *decoder) unexpected() bool {
	const around = 30
	if d.pos == len(d.text) {
		return d.fail("SyntaxError", "Unexpected end of JSON input")
	}
	from, to := max(d.pos-around, 0), min(d.pos+around, len(d.text))
	for from < d.pos && !utf8.RuneStart(d.text[from]) {
		from++
	}
	for to > d.pos && to < len(d.text) && !utf8.RuneStart(d.text[to]) {
		to--
	}
	token, _ := utf8.DecodeRune(d.text[d.pos:])
	return d.fail("SyntaxError", "Unexpected token %q in JSON at position %d, near %q",
		token, d.in.measure(d.text[:d.pos], false).units, d.text[from:to])
}
