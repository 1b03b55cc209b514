// Package csv reads and writes the CSV of scripts.
//
// It does not use encoding/csv, which either refuses an inch mark in an unquoted field or lets a
// quote that never closes swallow the rest of the file, and which cannot be stopped within a line.
package csv

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"

	"codemode/jsengine/internal/native"
)

// scanner cuts text into rows of fields. A field is a part of the text, unless it needs unescaping.
type scanner struct {
	budget    native.Budget
	text      []byte
	delimiter byte
	// padded says that spaces after a delimiter are not part of the field.
	padded bool

	pos int
	// line is the number of the line that pos is on, and rowLine of the one where the row began.
	line, rowLine int
	fields        [][]byte
	// quoted says that the row has a field in quotes.
	quoted bool
	// owed is the work that the budget has not been told of.
	owed int
}

// fieldSize is the memory that a field takes, with the room that its list grows by.
const fieldSize = 64

// next reads the next row that is not empty into fields, and reports whether there was one.
func (s *scanner) next() (bool, error) {
	for s.pos < len(s.text) {
		if err := s.row(); err != nil {
			return false, err
		}
		// In a table of one column, "" is how an empty value differs from an empty line.
		if !blank(s.fields) || s.quoted && len(s.fields) == 1 {
			return true, nil
		}
	}
	return false, nil
}

func blank(fields [][]byte) bool {
	for _, field := range fields {
		if len(bytes.TrimSpace(field)) > 0 {
			return false
		}
	}
	return true
}

func (s *scanner) row() error {
	s.fields, s.rowLine, s.quoted = s.fields[:0], s.line, false
	for {
		field, err := s.field()
		if err != nil {
			return err
		}
		if len(s.fields) == cap(s.fields) {
			s.budget.Hold(fieldSize * len(s.fields) / 4)
		}
		s.fields = append(s.fields, field)
		s.spend(8)
		if !s.accept(s.delimiter) {
			s.endLine()
			return nil
		}
		for s.padded && s.accept(' ') {
			s.spend(1)
		}
	}
}

func (s *scanner) accept(c byte) bool {
	if s.pos < len(s.text) && s.text[s.pos] == c {
		s.pos++
		return true
	}
	return false
}

func (s *scanner) endLine() {
	s.accept('\r')
	s.accept('\n')
	s.line++
}

// until moves to the next line break or stop, and returns what it passed.
func (s *scanner) until(stop byte) []byte {
	start := s.pos
	for s.pos < len(s.text) {
		piece := s.text[s.pos:min(len(s.text), s.pos+native.Piece)]
		size := indexStop(piece, stop)
		s.pos += size
		s.spend(size + 1)
		if size < len(piece) {
			break
		}
	}
	return s.text[start:s.pos]
}

// indexStop returns the place of the first line break or stop, or else the length of the text.
func indexStop(text []byte, stop byte) (i int) {
	const each, highBits = 0x0101010101010101, 0x8080808080808080
	for ; i+8 <= len(text); i += 8 {
		// Subtracting one from a zero byte sets its high bit. A borrow can only spoil later bytes.
		word := binary.LittleEndian.Uint64(text[i:])
		a, b, c := word^uint64(stop)*each, word^'\n'*each, word^'\r'*each
		if found := ((a-each)&^a | (b-each)&^b | (c-each)&^c) & highBits; found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for i < len(text) && text[i] != stop && text[i] != '\n' && text[i] != '\r' {
		i++
	}
	return i
}

// spend charges the budget in pieces, since a call for each field costs as much as reading it.
func (s *scanner) spend(bytes int) {
	s.owed += bytes
	if s.owed >= native.Piece {
		s.budget.Spend(s.owed)
		s.owed = 0
	}
}

func (s *scanner) field() ([]byte, error) {
	if !s.accept('"') {
		return s.until(s.delimiter), nil
	}
	s.quoted = true
	firstLine := s.line
	// With no room to spare, the first append makes a copy and leaves the text as it is.
	field := slices.Clip(s.until('"'))
	for {
		switch {
		case s.pos == len(s.text):
			return nil, native.SyntaxError("CSV.parse: the quote that opens a field on line %d is never closed", firstLine)
		case !s.accept('"'):
			s.endLine()
			field = append(field, '\n')
		case s.accept('"'):
			field = append(field, '"')
		default:
			if rest := s.until(s.delimiter); len(bytes.TrimSpace(rest)) > 0 {
				return nil, native.SyntaxError("CSV.parse: on line %d, %s follows the closing quote of a field that began on line %d. "+
					"A quote inside a quoted field must be doubled", s.line, native.Excerpt(rest), firstLine)
			}
			return field, nil
		}
		field = append(field, s.until('"')...)
	}
}
