package qjs

import (
	"encoding/binary"
	"math"
	"slices"
	"unicode"

	"codemode/jsengine/internal/regex"
)

// integer reads an optional argument that is a small integer.
func integer(v Value, absent int) (int, bool) {
	if v == Undefined {
		return absent, true
	}
	return int(int32(v)), v.tag() == tagInt
}

func smallInt(n int) Value { return box(tagInt, uint32(n)) }

func (in *Instance) stringIndexOf(this Value, args arguments) Value {
	var buffer [64]byte
	t, isText := in.textOf(this)
	n, isNeedle := in.needleOf(in.argument(args, 0), t, buffer[:])
	from, isInteger := integer(in.argument(args, 1), 0)
	if !isText || !isNeedle || !isInteger {
		return declined
	}
	return smallInt(in.index(t, n, max(from, 0)))
}

func (in *Instance) stringIncludes(this Value, args arguments) Value {
	index := in.stringIndexOf(this, args)
	if index == declined {
		return declined
	}
	return Bool(index != smallInt(-1))
}

func (in *Instance) stringSplit(this Value, args arguments) Value {
	t, isText := in.textOf(this)
	limit, isInteger := integer(in.argument(args, 1), math.MaxInt32)
	if !isText || !isInteger || limit <= 0 || t.len() == 0 {
		return declined
	}
	var buffer [64]byte
	s, ok := in.searchOf(in.argument(args, 0), t, buffer[:])
	if !ok {
		return declined
	}
	var room [16]Value
	parts, start := room[:0], 0
	for from := 0; len(parts) < limit && from < t.len() && in.next(&s, t, from) && s.start < t.len(); {
		if s.end == start {
			from++
			continue
		}
		parts = in.push(parts, in.substring(t, start, s.start))
		for i := 1; i < s.captureCount() && len(parts) < limit; i++ {
			parts = in.push(parts, in.capture(t, i))
		}
		start, from = s.end, s.end
	}
	if len(parts) < limit {
		parts = in.push(parts, in.substring(t, start, t.len()))
	}
	return in.NewArray(parts...)
}

func (in *Instance) stringTrim(this Value, _ arguments) Value {
	t, ok := in.textOf(this)
	if !ok {
		return declined
	}
	from, to := 0, t.len()
	for ; from < to && regex.IsSpace(t.unit(from)); from++ {
		in.Spend(1)
	}
	for ; from < to && regex.IsSpace(t.unit(to-1)); to-- {
		in.Spend(1)
	}
	return in.substring(t, from, to)
}

func (in *Instance) stringToLower(this Value, _ arguments) Value {
	return in.changeCase(this, unicode.LowerCase)
}

func (in *Instance) stringToUpper(this Value, _ arguments) Value {
	return in.changeCase(this, unicode.UpperCase)
}

// changeCase writes a string of the same length and width, and gives up at a character that needs more.
func (in *Instance) changeCase(this Value, to int) Value {
	t, ok := in.textOf(this)
	if !ok || t.len() == 0 {
		return declined
	}
	s := in.allocString(t.len(), t.wide)
	out := in.span(s+stringChars, uint32(len(t.chars)))
	for piece := range slices.Chunk(t.chars, workChunk) {
		if !changeCaseOf(text{chars: out[:len(piece)], wide: t.wide}, text{chars: piece, wide: t.wide}, to) {
			in.Free(box(tagString, s))
			return declined
		}
		out = out[len(piece):]
		in.Spend(len(piece))
	}
	return box(tagString, s)
}

func changeCaseOf(out, t text, to int) bool {
	first := uint64('A')
	if to == unicode.UpperCase {
		first = 'a'
	}
	for i := 0; i < t.len(); {
		if !t.wide && i+8 <= len(t.chars) {
			if word := binary.LittleEndian.Uint64(t.chars[i:]); word&highBits == 0 {
				// Each sum sets the high bit of the bytes that reach a bound.
				letters := (word + (0x80-first)*eachByte) &^ (word + (0x80-first-26)*eachByte) & highBits
				binary.LittleEndian.PutUint64(out.chars[i:], word^letters>>2)
				i += 8
				continue
			}
		}
		unit := t.unit(i)
		switch {
		case uint64(unit)-first < 26:
			unit ^= 0x20
		case unit < 0x80 || isCaseless(unit):
		case hasSimpleCase(unit):
			unit = int(unicode.To(to, rune(unit)))
		default:
			return false
		}
		switch {
		case t.wide:
			out.units()[i] = uint16(unit)
		case unit <= 0xff:
			out.chars[i] = byte(unit)
		default:
			return false
		}
		i++
	}
	return true
}

// hasSimpleCase is true for the Latin and Cyrillic letters that have one letter as their other case.
func hasSimpleCase(unit int) bool {
	return unit < 0x180 && unit != 'ß' && unit != 'İ' && unit != 'ŉ' || 0x400 <= unit && unit < 0x460
}

// isCaseless is true for punctuation, symbols, the scripts of East Asia, and the halves of emoji. A
// second half is safe, since the first half of a letter would not have passed.
func isCaseless(unit int) bool {
	return 0x2000 <= unit && unit < 0x2100 || 0x2190 <= unit && unit < 0x2460 || 0x2500 <= unit && unit < 0x2c00 ||
		0x3000 <= unit && unit < 0xa000 || 0xac00 <= unit && unit < 0xd800 ||
		0xd83c <= unit && unit <= 0xd83e || 0xdc00 <= unit && unit < 0xe000 || 0xfe00 <= unit && unit < 0xff20
}
