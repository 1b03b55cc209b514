// Package native holds what the parts of the scripts' library share: the run's budget, the errors
// that a script sees, and the reading of options.
package native

import (
	"fmt"
	"io"
	"unicode/utf8"
)

// Budget charges work to a run. Its methods panic to end a run that is past a limit.
type Budget interface {
	// Spend records work, as a number of bytes handled.
	Spend(bytes int)
	// Hold is called before memory is taken. It counts until the library's function returns.
	Hold(bytes int)
}

// Error is thrown in the script, as an error of the built-in class that it names.
type Error struct {
	Class, Message string
}

func (e *Error) Error() string { return e.Class + ": " + e.Message }

// TypeError is an argument of the wrong kind.
func TypeError(format string, args ...any) error {
	return &Error{"TypeError", fmt.Sprintf(format, args...)}
}

// RangeError is a value that is not allowed.
func RangeError(format string, args ...any) error {
	return &Error{"RangeError", fmt.Sprintf(format, args...)}
}

// SyntaxError is a text that cannot be read.
func SyntaxError(format string, args ...any) error {
	return &Error{"SyntaxError", fmt.Sprintf(format, args...)}
}

// Excerpt quotes the start of a text, for a message.
func Excerpt[T ~string | ~[]byte](text T) string {
	end := 60
	if len(text) <= end {
		return fmt.Sprintf("%q", text)
	}
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return fmt.Sprintf("%q…", text[:end])
}

// Piece is how many bytes to handle between two calls of [Budget.Spend].
const Piece = 16 << 10

// Reader lets a parser that knows no limits be stopped. It hands out data in pieces, and before each
// it calls charge with the piece.
func Reader(data []byte, charge func(piece []byte)) io.Reader { return &reader{data, charge} }

type reader struct {
	data   []byte
	charge func([]byte)
}

func (r *reader) Read(p []byte) (int, error) {
	if len(r.data) == 0 {
		return 0, io.EOF
	}
	n := copy(p, r.data[:min(len(r.data), Piece)])
	r.charge(r.data[:n])
	r.data = r.data[n:]
	return n, nil
}

// Buffer is output that is charged before it grows.
type Buffer struct {
	Budget Budget
	Bytes  []byte
}

// Write never fails.
func (b *Buffer) Write(data []byte) (int, error) {
	b.Add(data)
	return len(data), nil
}

// Add appends data.
func (b *Buffer) Add(data []byte) { add(b, data) }

// AddString appends text.
func (b *Buffer) AddString(text string) { add(b, text) }

func add[T string | []byte](b *Buffer, data T) {
	b.Budget.Hold(len(data))
	if cap(b.Bytes)-len(b.Bytes) < len(data) {
		former := b.Bytes
		b.Bytes = make([]byte, 0, 2*len(former)+len(data))
		copyInPieces(b, former)
	}
	copyInPieces(b, data)
}

func copyInPieces[T string | []byte](b *Buffer, data T) {
	for len(data) > 0 {
		n := min(len(data), Piece)
		b.Bytes = append(b.Bytes, data[:n]...)
		data = data[n:]
		b.Budget.Spend(n)
	}
}
