package qjs

import (
	"encoding/binary"
	"unicode/utf16"
	"unicode/utf8"
)

// textForm is a way to write a string as bytes. The forms differ in what becomes of a lone surrogate.
type textForm int

const (
	formUTF8     textForm = iota // U+FFFD
	formLossless                 // three bytes, which decodeRune reads back
	formJSON                     // an escape, as with all else that JSON needs escaped
)

// chars returns a view of a JSString's characters: UTF-16 if wide, and otherwise Latin-1.
func (in *Instance) chars(s uint32) (chars []byte, wide bool) {
	size := in.u32(s + stringLength)
	wide = size&stringWide != 0
	if wide {
		size <<= 1
	}
	at := s + stringChars
	switch in.stringKind(s) {
	case stringSlice:
		at = in.u32(s+sliceParent) + stringChars + in.u32(s+sliceStart)
	case stringIndirect:
		at = in.u32(at)
	}
	return in.span(at, size), wide
}

// flatten returns a string, which may be a rope, in one piece.
func (in *Instance) flatten(v Value) Value {
	if v.tag() == tagString {
		return in.Dup(v)
	}
	flat := Value(in.callContext(fnToString, uint64(v)))
	if flat.tag() != tagString {
		panic(ErrOutOfMemory)
	}
	return flat
}

// Text returns a string as valid UTF-8, and nil for any other value.
func (in *Instance) Text(v Value) []byte {
	if !v.IsString() {
		return nil
	}
	return in.appendString([]byte{}, v, formUTF8)
}

func (in *Instance) appendString(out []byte, v Value, form textForm) []byte {
	flat := in.flatten(v)
	out = in.appendChars(out, flat.pointer(), form)
	in.Free(flat)
	return out
}

func (in *Instance) appendChars(out []byte, s uint32, form textForm) []byte {
	chars, wide := in.chars(s)
	out = reserve(in, out, text{chars: chars, wide: wide}.len())
	for len(chars) > 0 {
		var done int
		if wide {
			out, done = appendUTF16(out, chars, form)
		} else {
			out, done = appendLatin1(out, window(chars), form)
		}
		chars = chars[done:]
		if in.Spend(done); len(chars) > 0 {
			const longestEscape = 6
			out = reserve(in, out, longestEscape*len(window(chars)))
		}
	}
	return out
}

func appendLatin1(out, chars []byte, form textForm) (_ []byte, done int) {
	for done < len(chars) {
		if c := rune(chars[done]); c >= utf8.RuneSelf || form == formJSON && !isPlain(c) {
			out, done = appendSpecial(out, c, form), done+1
			continue
		}
		run := asciiRun(chars[done:], form == formJSON)
		out = append(out, chars[done:done+run]...)
		done += run
	}
	return out, done
}

// appendUTF16 writes about one window of chars, and never half of a surrogate pair.
func appendUTF16(out, chars []byte, form textForm) (_ []byte, done int) {
	for end := len(window(chars)); done < end; done += 2 {
		for ; done+16 < end; done += 16 {
			units := chars[done : done+16]
			low, high := binary.LittleEndian.Uint64(units), binary.LittleEndian.Uint64(units[8:])
			// A unit that is past Latin-1 counts as its low byte with the high bit set.
			word := uint64(narrowWord(low&evenBytes|highUnits(low))) | uint64(narrowWord(high&evenBytes|highUnits(high)))<<32
			out = binary.LittleEndian.AppendUint64(out, word)
			if run := wordRun(word, form == formJSON); run < 8 {
				out, done = out[:len(out)-8+run], done+2*run
				break
			}
		}
		r := rune(binary.LittleEndian.Uint16(chars[done:]))
		switch {
		case isPlain(r):
			out = append(out, byte(r))
			continue
		case utf8.RuneSelf <= r && r < 0x800:
			out = append(out, 0xc0|byte(r>>6), 0x80|byte(r)&0x3f)
			continue
		case utf16.IsSurrogate(r) && done+4 <= len(chars):
			if pair := utf16.DecodeRune(r, rune(binary.LittleEndian.Uint16(chars[done+2:]))); pair != utf8.RuneError {
				r, done = pair, done+2
			}
		}
		out = appendSpecial(out, r, form)
	}
	return out, done
}

// highUnits has 0x80 in place of each of four units that is past Latin-1, and else 0.
func highUnits(units uint64) uint64 { return (units>>8&evenBytes + evenBytes) &^ evenBytes >> 1 }

// appendSpecial writes a character that is not plain.
func appendSpecial(out []byte, r rune, form textForm) []byte {
	lone := utf16.IsSurrogate(r)
	if lone && form == formLossless {
		return append(out, 0xe0|byte(r>>12), 0x80|byte(r>>6)&0x3f, 0x80|byte(r)&0x3f)
	}
	if form != formJSON || r >= utf8.RuneSelf && !lone {
		return utf8.AppendRune(out, r)
	}
	switch r {
	case '"', '\\':
		return append(out, '\\', byte(r))
	case '\b', '\t', '\n', '\f', '\r':
		return append(out, '\\', "btn.fr"[r-'\b'])
	}
	const hex = "0123456789abcdef"
	return append(out, '\\', 'u', hex[r>>12], hex[r>>8&15], hex[r>>4&15], hex[r&15])
}
