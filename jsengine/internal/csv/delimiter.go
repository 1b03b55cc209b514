package csv

import (
	"bytes"
	"cmp"
	"strings"

	"codemode/jsengine/internal/native"
)

// sampleRows is how many rows are looked at to tell the delimiter.
const sampleRows = 100

// trial is how the first rows read with one delimiter.
type trial struct {
	delimiter byte
	// columns is the number of fields in the first row.
	columns int
	// rows counts the rows after the first, fitting those with as many fields, and split those with several.
	rows, fitting, split int
}

func (s scanner) try(delimiter byte) trial {
	s.delimiter, s.fields = delimiter, nil
	t := trial{delimiter: delimiter}
	for t.rows < sampleRows {
		ok, err := s.next()
		switch {
		case err != nil:
			t.rows++
			return t
		case !ok:
			return t
		case t.columns == 0:
			t.columns = len(s.fields)
			continue
		case len(s.fields) == t.columns:
			t.fitting++
		}
		t.rows++
		if len(s.fields) > 1 {
			t.split++
		}
	}
	return t
}

// findDelimiter chooses the delimiter that divides the header, and the most rows alike.
func (s *scanner) findDelimiter() error {
	best, rival := trial{delimiter: ','}, trial{}
	var belowTitle byte
	for _, delimiter := range []byte(",;\t|") {
		t := s.try(delimiter)
		switch {
		case t.columns < 2:
			if t.rows > 1 && t.split == t.rows {
				belowTitle = delimiter
			}
		case best.columns == 0 || t.fitting > best.fitting:
			best, rival = t, trial{}
		case t.fitting == best.fitting && t.fitting == t.rows:
			rival = t
		}
	}
	if rival.columns > 0 {
		return native.SyntaxError("CSV.parse: line %d and the rows below it divide evenly at both %q and %q. Say which, as in {delimiter: %q}",
			s.line, best.delimiter, rival.delimiter, string(rival.delimiter))
	}
	if best.columns == 0 && belowTitle != 0 {
		return native.SyntaxError("CSV.parse: line %d has one field, but the rows below it divide at %q. "+
			"If it is a title, pass {skipLines: %d}; if there is one column, name a delimiter that the text lacks", s.line, belowTitle, s.line)
	}
	s.delimiter = best.delimiter
	return nil
}

// readSepLine takes the delimiter from a first line such as sep=; which Excel understands.
func (s *scanner) readSepLine() {
	const size = len("sep=;")
	rest := s.text[s.pos:]
	if len(rest) > size && bytes.EqualFold(rest[:size-1], []byte("sep=")) && (rest[size] == '\r' || rest[size] == '\n') {
		s.delimiter = cmp.Or(s.delimiter, rest[size-1])
		s.pos += size
		s.endLine()
	}
}

func readDelimiter(options *native.Options) byte {
	delimiter := options.String("delimiter", "")
	if delimiter == "" {
		return 0
	}
	if len(delimiter) > 1 || strings.ContainsAny(delimiter, "\"\r\n") {
		options.Refuse("delimiter", "one ASCII character other than a quote or a line break")
	}
	return delimiter[0]
}
