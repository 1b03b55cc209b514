package qjs

import (
	"encoding/binary"
	"math/bits"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	eachByte = 0x0101010101010101
	highBits = 0x80 * eachByte
)

// asciiPrefix returns the length of the ASCII that text starts with.
func asciiPrefix(text []byte) int {
	i := 0
	for ; i+8 <= len(text); i += 8 {
		if high := binary.LittleEndian.Uint64(text[i:]) & highBits; high != 0 {
			return i + bits.TrailingZeros64(high)/8
		}
	}
	for i < len(text) && text[i] < utf8.RuneSelf {
		i++
	}
	return i
}

// plainPrefix returns the length of the ASCII that text starts with and that a JSON string holds as
// it is: no quote, backslash or control character.
func plainPrefix(text []byte) int {
	i := 0
	for ; i+8 <= len(text); i += 8 {
		if stop := notPlain(binary.LittleEndian.Uint64(text[i:])); stop != 0 {
			return i + bits.TrailingZeros64(stop)/8
		}
	}
	for i < len(text) && isPlain(rune(text[i])) {
		i++
	}
	return i
}

// notPlain sets the high bit of the first of eight bytes that is not plain, and perhaps of later ones.
func notPlain(word uint64) uint64 {
	// A subtraction sets the high bit of a byte that is below its operand, and may borrow from the next.
	quotes, backslashes := word^('"'*eachByte), word^('\\'*eachByte)
	return (word | (word - ' '*eachByte) | (quotes - eachByte) | (backslashes - eachByte)) & highBits
}

// wordRun returns how many of eight bytes stand for themselves, before the first that does not.
func wordRun(word uint64, quoted bool) int {
	if quoted {
		word = notPlain(word)
	}
	return bits.TrailingZeros64(word&highBits) / 8
}

func isPlain(r rune) bool { return ' ' <= r && r < utf8.RuneSelf && r != '"' && r != '\\' }

// window returns as much of text as is handled between two checkpoints.
func window(text []byte) []byte { return text[:min(len(text), workChunk)] }

// decodeRune is utf8.DecodeRune, but accepts surrogates, so that a JavaScript string with a lone
// one survives the trip through bytes.
func decodeRune(text []byte) (rune, int) {
	const continuation = 0x80
	switch lead := rune(text[0]); {
	case len(text) < 2 || text[1]&0xc0 != continuation:
	case 0xc2 <= lead && lead < 0xe0:
		return lead&0x1f<<6 | rune(text[1]&0x3f), 2
	case 0xe0 < lead && lead < 0xf0 && len(text) > 2 && text[2]&0xc0 == continuation:
		return lead&0x0f<<12 | rune(text[1]&0x3f)<<6 | rune(text[2]&0x3f), 3
	}
	return utf8.DecodeRune(text)
}

// decodeEscape reads the JSON escape that text starts with. The size is 0 if it is not one.
func decodeEscape(text []byte) (r rune, size int) {
	if len(text) < 2 {
		return 0, 0
	}
	switch text[1] {
	case '"', '\\', '/':
		return rune(text[1]), 2
	case 'n':
		return '\n', 2
	case 't':
		return '\t', 2
	case 'r':
		return '\r', 2
	case 'b':
		return '\b', 2
	case 'f':
		return '\f', 2
	}
	if text[1] != 'u' || len(text) < 6 {
		return 0, 0
	}
	for _, c := range text[2:6] {
		switch lower := c | 0x20; {
		case '0' <= c && c <= '9':
			r = r<<4 | rune(c-'0')
		case 'a' <= lower && lower <= 'f':
			r = r<<4 | rune(lower-'a'+10)
		default:
			return 0, 0
		}
	}
	return r, 6
}

// extent is what must be known of some text to allocate its string.
type extent struct {
	// bytes is the text's length, and units the string's. They are equal only for plain ASCII, or
	// for text with invalid bytes, which is wide.
	bytes, units int
	wide         bool
}

// measure scans text, or if quoted the inside of a JSON string, up to the first byte that is not
// part of it.
func (in *Instance) measure(text []byte, quoted bool) extent {
	var pos, units, spent int
	var all rune
	for pos < len(text) {
		if pos-spent >= workChunk {
			in.Spend(pos - spent)
			spent = pos
		}
		if pos+8 <= len(text) {
			run := wordRun(binary.LittleEndian.Uint64(text[pos:]), quoted)
			if run == 8 {
				pos, units = pos+8, units+8
				continue
			}
			pos, units = pos+run, units+run
		}
		r, size := rune(text[pos]), 1
		switch {
		case r >= utf8.RuneSelf:
			r, size = decodeRune(text[pos:])
		case quoted && r == '\\':
			r, size = decodeEscape(text[pos:])
		case quoted && !isPlain(r):
			size = 0
		}
		if size == 0 {
			break
		}
		pos, units, all = pos+size, units+1, all|r
		if r > 0xffff {
			units++
		}
	}
	return extent{pos, units, all > 0xff}
}

func asciiRun(text []byte, quoted bool) int {
	if quoted {
		return plainPrefix(window(text))
	}
	return asciiPrefix(window(text))
}

// NewString returns UTF-8 as a string. Each invalid byte becomes U+FFFD.
func (in *Instance) NewString(text []byte) Value {
	if 0 < len(text) && len(text) <= longestCopy && asciiPrefix(text) == len(text) {
		return in.asciiString(text)
	}
	return in.newString(text, in.measure(text, false), false)
}

// asciiString is NewString for ASCII that is short, but not empty.
func (in *Instance) asciiString(text []byte) Value {
	s := in.allocString(len(text), false)
	copy(in.mem[s+stringChars:], text)
	return box(tagString, s)
}

func (in *Instance) newString(text []byte, e extent, quoted bool) Value {
	if e.units == 0 {
		return in.emptyString()
	}
	s, size := in.allocString(e.units, e.wide), e.units
	if e.wide {
		size *= 2
	}
	if e.units == e.bytes && !e.wide {
		in.copyIn(s+stringChars, text[:e.bytes])
	} else {
		in.transcode(in.span(s+stringChars, uint32(size)), text[:e.bytes], e.wide, quoted)
	}
	return box(tagString, s)
}

func (in *Instance) copyIn(at uint32, data []byte) {
	for len(data) > workChunk {
		copy(in.span(at, workChunk), data)
		at, data = at+workChunk, data[workChunk:]
		in.Spend(workChunk)
	}
	copy(in.span(at, uint32(len(data))), data)
}

// transcode writes text that has been measured as Latin-1 or as UTF-16.
func (in *Instance) transcode(chars, text []byte, wide, quoted bool) {
	for pos, spent, at := 0, 0, 0; pos < len(text); {
		if pos-spent >= workChunk {
			in.Spend(pos - spent)
			spent = pos
		}
		// Eight characters are written at once. What lies past the run is written again later.
		if pos+8 <= len(text) && at+16 <= len(chars) {
			word, width := binary.LittleEndian.Uint64(text[pos:]), 1
			if out := chars[at : at+16]; wide {
				width = 2
				binary.LittleEndian.PutUint64(out, widenWord(uint32(word)))
				binary.LittleEndian.PutUint64(out[8:], widenWord(uint32(word>>32)))
			} else {
				binary.LittleEndian.PutUint64(out, word)
			}
			run := wordRun(word, quoted)
			if run == 8 {
				pos, at = pos+8, at+8*width
				continue
			}
			pos, at = pos+run, at+run*width
		}
		r, size := rune(text[pos]), 1
		switch {
		case r >= utf8.RuneSelf:
			r, size = decodeRune(text[pos:])
		case quoted && r == '\\':
			r, size = decodeEscape(text[pos:])
		}
		pos += size
		if !wide {
			chars[at] = byte(r)
			at++
			continue
		}
		if r > 0xffff {
			var high rune
			high, r = utf16.EncodeRune(r)
			binary.LittleEndian.PutUint16(chars[at:], uint16(high))
			at += 2
		}
		binary.LittleEndian.PutUint16(chars[at:], uint16(r))
		at += 2
	}
}
