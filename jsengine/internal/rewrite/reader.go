package rewrite

import (
	"encoding/binary"
	"fmt"
)

// reader walks WebAssembly's binary format. After the first fault it is empty and returns zeros,
// so callers check err once.
type reader struct {
	data []byte
	pos  int
	err  error
}

func (r *reader) more() bool { return r.pos < len(r.data) }

func (r *reader) rest() []byte { return r.data[r.pos:] }

func (r *reader) fail(format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf(format, args...)
	}
	r.pos = len(r.data)
}

func (r *reader) take(n uint32) []byte {
	if uint64(n) > uint64(len(r.rest())) {
		r.fail("%d bytes are wanted where %d are left", n, len(r.rest()))
		return nil
	}
	r.pos += int(n)
	return r.data[r.pos-int(n) : r.pos]
}

func (r *reader) byte() byte {
	if !r.more() {
		r.fail("the data ends too early")
		return 0
	}
	r.pos++
	return r.data[r.pos-1]
}

func (r *reader) uint() uint32 {
	value, size := binary.Uvarint(r.rest())
	if size <= 0 || value>>32 != 0 {
		r.fail("an integer is malformed")
		return 0
	}
	r.pos += size
	return uint32(value)
}

// skipInt skips a signed or unsigned integer of any width.
func (r *reader) skipInt() {
	for r.byte()&0x80 != 0 {
		continue
	}
}

// sized reads a length and that many bytes.
func (r *reader) sized() []byte { return r.take(r.uint()) }

// each reads a count and calls item that many times, or until a fault.
func (r *reader) each(item func(index uint32)) uint32 {
	count := r.uint()
	for i := uint32(0); i < count && r.err == nil; i++ {
		item(i)
	}
	return count
}

func appendUint(out []byte, value uint32) []byte { return binary.AppendUvarint(out, uint64(value)) }

func appendSized(out, data []byte) []byte {
	return append(appendUint(out, uint32(len(data))), data...)
}

func (r *reader) expect(want byte) {
	if got := r.byte(); got != want {
		r.fail("%#x is not supported where %#x is usual", got, want)
	}
}

// skip skips pattern if it comes next.
func (r *reader) skip(pattern string) bool {
	found := len(r.rest()) >= len(pattern) && string(r.rest()[:len(pattern)]) == pattern
	if found {
		r.pos += len(pattern)
	}
	return found
}
