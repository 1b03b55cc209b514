package mcpconn

import (
	"bytes"
	"io"

	"codemode/proxy/downstream"
)

const (
	smallBuffer = 4 << 10
	// maxLine leaves room for the field name of an event stream and for the line break.
	maxLine = downstream.MaxMessage + len("data: \r\n")
)

// lineReader splits a stream into lines that stay valid: unlike bufio it never overwrites its
// buffer, so a result can point into a line without a copy.
type lineReader struct {
	source io.Reader
	// unread ends where the buffer's free space begins. Its first scanned bytes hold no line break.
	unread  []byte
	scanned int
	size    int
	err     error
}

// next returns a line without its line break. For one that is too long it returns the first
// maxLine bytes and errTooLarge; the reader is then of no use until skip is called.
func (r *lineReader) next() ([]byte, error) {
	for {
		if at := bytes.IndexByte(r.unread[r.scanned:], '\n'); at >= 0 {
			line := r.take(r.scanned + at + 1)
			return bytes.TrimRight(line, "\r\n"), nil
		}
		r.scanned = len(r.unread)
		switch {
		case len(r.unread) >= maxLine:
			return r.take(len(r.unread)), errTooLarge
		case r.err != nil:
			return r.take(len(r.unread)), r.err
		}
		r.fill()
	}
}

// skip drops the rest of a line that was too long, and returns how that line ends, given how
// the part before did. It gives up on a line that seems endless.
func (r *lineReader) skip(head []byte) (tail []byte, err error) {
	const keep, patience = 256, 16
	tail = bytes.Clone(head[max(0, len(head)-keep):])
	for range patience {
		var part []byte
		part, err = r.next()
		tail = append(tail, part[max(0, len(part)-keep):]...)
		if len(part) < maxLine {
			break
		}
	}
	return tail, err
}

func (r *lineReader) take(n int) []byte {
	line := r.unread[:n:n]
	r.unread, r.scanned = r.unread[n:], 0
	if r.size > smallBuffer && len(r.unread) < smallBuffer {
		r.grow(smallBuffer) // an idle connection must not hold on to a large buffer
	}
	return line
}

func (r *lineReader) fill() {
	if len(r.unread) == cap(r.unread) {
		r.grow(min(max(smallBuffer, 4*len(r.unread)), maxLine))
	}
	var n int
	n, r.err = r.source.Read(r.unread[len(r.unread):cap(r.unread)])
	r.unread = r.unread[:len(r.unread)+n]
}

func (r *lineReader) grow(size int) {
	r.unread = append(make([]byte, 0, size), r.unread...)
	r.size = size
}
