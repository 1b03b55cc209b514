package qjs

import (
	"bytes"
	"encoding/binary"
	"slices"
	"unsafe"
)

// text is a view of a string in the heap. Positions count code units.
type text struct {
	chars []byte
	// at is the JSString.
	at   uint32
	wide bool
}

// textOf returns a view that is good until the fast path returns. It is false for any other type.
func (in *Instance) textOf(v Value) (text, bool) {
	if v.tag() == tagRope {
		v = in.flatten(v)
		in.temporaries = append(in.temporaries, v)
	}
	return in.flatText(v)
}

// flatText is textOf that does not take a rope.
func (in *Instance) flatText(v Value) (text, bool) {
	if v.tag() != tagString {
		return text{}, false
	}
	chars, wide := in.chars(v.pointer())
	return text{chars, v.pointer(), wide}, true
}

func (t text) value() Value { return box(tagString, t.at) }

// size returns how many bytes that many units take.
func (t text) size(units int) int {
	if t.wide {
		return 2 * units
	}
	return units
}

func (t text) len() int {
	if t.wide {
		return len(t.chars) / 2
	}
	return len(t.chars)
}

func (t text) unit(i int) int {
	if t.wide {
		return int(binary.LittleEndian.Uint16(t.chars[2*i:]))
	}
	return int(t.chars[i])
}

// units is for a wide text. wazero compiles only for processors with WebAssembly's byte order.
func (t text) units() []uint16 {
	return unsafe.Slice((*uint16)(unsafe.Pointer(unsafe.SliceData(t.chars))), len(t.chars)/2)
}

// part returns characters that are no string in the heap.
func (t text) part(from, to int) text {
	return text{chars: t.chars[t.size(from):t.size(to)], wide: t.wide}
}

func fitsLatin1(utf16 []byte) bool {
	var all uint64
	for ; len(utf16) >= 8; utf16 = utf16[8:] {
		all |= binary.LittleEndian.Uint64(utf16)
	}
	for i := 1; i < len(utf16); i += 2 {
		all |= uint64(utf16[i]) << 8
	}
	return all&^evenBytes == 0
}

const evenBytes, evenPairs = 0x00ff00ff00ff00ff, 0x0000ffff0000ffff

// narrowWord returns four units of UTF-16 as Latin-1, which they must fit.
func narrowWord(units uint64) uint32 {
	units = (units | units>>8) & evenPairs
	return uint32(units | units>>16)
}

func widenWord(latin1 uint32) uint64 {
	units := (uint64(latin1) | uint64(latin1)<<16) & evenPairs
	return (units | units<<8) & evenBytes
}

// narrow fills latin1 from UTF-16 that fits it.
func narrow(latin1, utf16 []byte) {
	for ; len(latin1) >= 4 && len(utf16) >= 8; latin1, utf16 = latin1[4:], utf16[8:] {
		binary.LittleEndian.PutUint32(latin1, narrowWord(binary.LittleEndian.Uint64(utf16)))
	}
	for i := range latin1 {
		latin1[i] = utf16[2*i]
	}
}

func widen(utf16, latin1 []byte) {
	for ; len(latin1) >= 4 && len(utf16) >= 8; latin1, utf16 = latin1[4:], utf16[8:] {
		binary.LittleEndian.PutUint64(utf16, widenWord(binary.LittleEndian.Uint32(latin1)))
	}
	for i, c := range latin1 {
		binary.LittleEndian.PutUint16(utf16[2*i:], uint16(c))
	}
}

func appendWidened(utf16, latin1 []byte) []byte {
	size := len(utf16)
	utf16 = slices.Grow(utf16, 2*len(latin1))[:size+2*len(latin1)]
	widen(utf16[size:], latin1)
	return utf16
}

// allocString returns a string whose characters are still to be written.
func (in *Instance) allocString(units int, wide bool) uint32 {
	if units > maxString {
		panic(ErrOutOfMemory)
	}
	size, length := units+1, uint32(units) // Latin-1 ends in a zero byte.
	if wide {
		size, length = 2*units, length|stringWide
	}
	s := in.alloc(stringChars + size)
	header := (*[stringChars]byte)(in.mem[s:])
	binary.LittleEndian.PutUint64(header[stringLength:], uint64(length))
	binary.LittleEndian.PutUint64(header[stringFlags+4:], 0)
	// The link serves only a report of leaks, and a list of one can be left like any other.
	binary.LittleEndian.PutUint64(header[stringLink:], uint64(s+stringLink)<<32|uint64(s+stringLink))
	in.mem[s+stringChars+uint32(size)-1] = 0
	return s
}

func (in *Instance) emptyString() Value {
	return in.Dup(box(tagString, in.atomString(atomEmptyString)))
}

// copyText returns a new string with the same characters.
func (in *Instance) copyText(t text) Value {
	if len(t.chars) == 0 {
		return in.emptyString()
	}
	narrowed := t.wide && len(t.chars) <= longestCopy && fitsLatin1(t.chars)
	s := in.allocString(t.len(), t.wide && !narrowed)
	if narrowed {
		narrow(in.span(s+stringChars, uint32(t.len())), t.chars)
	} else {
		in.copyIn(s+stringChars, t.chars)
	}
	const perString = 16
	in.Spend(perString + min(len(t.chars), workChunk))
	return box(tagString, s)
}

func (in *Instance) latin1String(chars []byte) Value { return in.copyText(text{chars: chars}) }

// substring shares the characters of a long part, as QuickJS does.
func (in *Instance) substring(t text, from, to int) Value {
	if to-from == t.len() {
		return in.Dup(t.value())
	}
	if t.size(to-from) <= longestCopy || in.stringKind(t.at) == stringIndirect {
		return in.copyText(t.part(from, to))
	}
	parent, start := t.at, uint32(t.size(from))
	if in.stringKind(parent) == stringSlice {
		parent, start = in.u32(t.at+sliceParent), start+in.u32(t.at+sliceStart)
	}
	s := in.allocString(sliceSize/2, true)
	in.setU32(s+stringLength, uint32(to-from)|in.u32(parent+stringLength)&stringWide)
	in.setU32(s+stringFlags, stringSlice<<stringKindShift)
	in.setU32(s+sliceParent, in.Dup(box(tagString, parent)).pointer())
	in.setU32(s+sliceStart, start)
	return box(tagString, s)
}

// textBuilder joins texts, and stays Latin-1 as long as it can.
type textBuilder struct {
	in *Instance
	text
}

func (in *Instance) newTextBuilder() textBuilder {
	b := textBuilder{in: in, text: text{chars: in.spareChars[:0]}}
	in.spareChars = nil
	return b
}

func (b *textBuilder) add(t text) {
	for len(t.chars) > 0 {
		piece := window(t.chars)
		t.chars = t.chars[len(piece):]
		if t.wide && !b.wide && !fitsLatin1(piece) {
			b.widen()
		}
		if room := 2 * len(piece); cap(b.chars)-len(b.chars) < room {
			b.chars = reserve(b.in, b.chars, room+len(t.chars))
		}
		switch size := len(b.chars); {
		case t.wide == b.wide:
			b.chars = append(b.chars, piece...)
		case b.wide:
			b.chars = appendWidened(b.chars, piece)
		default:
			b.chars = b.chars[:size+len(piece)/2]
			narrow(b.chars[size:], piece)
		}
		b.in.Spend(len(piece))
	}
}

func (b *textBuilder) widen() {
	b.in.require(2 * len(b.chars))
	wide := make([]byte, 0, 2*cap(b.chars))
	for piece := range slices.Chunk(b.chars, workChunk) {
		wide = appendWidened(wide, piece)
		b.in.Spend(len(piece))
	}
	b.chars, b.wide = wide, true
}

func (b *textBuilder) finish() Value {
	if cap(b.chars) <= workChunk {
		b.in.spareChars = b.chars
	}
	return b.in.copyText(b.text)
}

// longestNeedle bounds the time that one window of a search can take.
const longestNeedle = 1 << 10

// needle is a text to look for, in the width of the text that is searched.
type needle struct {
	text
	// absent says that the searched text cannot hold it.
	absent bool
}

// needleOf is false for a value that is no string, or that is empty or too long. The needle may
// lie in the buffer.
func (in *Instance) needleOf(v Value, within text, buffer []byte) (needle, bool) {
	t, ok := in.textOf(v)
	switch {
	case !ok || t.len() == 0 || t.len() > longestNeedle:
		return needle{}, false
	case t.wide == within.wide:
		return needle{text: t}, true
	case within.wide:
		return needle{text: text{chars: appendWidened(buffer[:0], t.chars), wide: true}}, true
	}
	latin1 := slices.Grow(buffer[:0], t.len())[:t.len()]
	narrow(latin1, t.chars)
	return needle{text{chars: latin1}, !fitsLatin1(t.chars)}, true
}

// index returns the first position of the needle from a position on, or -1.
func (in *Instance) index(t text, n needle, from int) int {
	for at := t.size(from); !n.absent && at+len(n.chars) <= len(t.chars); {
		piece := window(t.chars[at:])
		found := bytes.Index(piece, n.chars)
		if found < 0 {
			in.Spend(len(piece))
			at += len(piece) - len(n.chars) + 1
			continue
		}
		in.Spend(found + len(n.chars))
		switch at += found; {
		case !t.wide:
			return at
		case at%2 == 0:
			return at / 2
		}
		at++ // The bytes matched across two units.
	}
	return -1
}
