package source

import (
	"sort"
	"strings"
)

// excerptLength is how many bytes of a long line an error shows.
const excerptLength = 200

// Script is a prepared script. It is immutable.
type Script struct {
	// Source is the script as sent, with plain line ends.
	Source string
	// Anchors are in order. Only TypeScript has them: JavaScript is compiled with its lines in place.
	Anchors []Anchor
}

// Position is a line and a column, both counted from 1.
type Position struct{ Line, Column int }

// Anchor ties a position in the compiled text to one in the script as sent.
type Anchor struct{ Compiled, Sent Position }

// Locate maps a position in the compiled text, counted from 1, to a line of the script as sent and
// its text, shortened when long. It returns 0 for a position that is not the script's.
func (s *Script) Locate(line, column int) (int, string) {
	if line == 1 && 0 < column && column <= len(functionOpening) {
		return 0, ""
	}
	if len(s.Anchors) == 0 {
		return s.excerpt(Position{line, column})
	}
	after := sort.Search(len(s.Anchors), func(i int) bool {
		at := s.Anchors[i].Compiled
		return at.Line > line || at.Line == line && at.Column > column
	})
	switch {
	case after > 0 && s.Anchors[after-1].Compiled.Line == line:
		return s.excerpt(s.Anchors[after-1].Sent)
	case after < len(s.Anchors) && s.Anchors[after].Compiled.Line == line:
		return s.excerpt(s.Anchors[after].Sent)
	}
	return 0, ""
}

// excerpt returns a line of the source, or the part of a long one that is around the column.
func (s *Script) excerpt(at Position) (int, string) {
	number := 0
	for line := range strings.Lines(s.Source) {
		number++
		if number != at.Line {
			continue
		}
		if text := strings.TrimSpace(line); len(text) <= excerptLength {
			return number, text
		}
		line = strings.TrimSuffix(line, "\n")
		from := max(0, min(at.Column-excerptLength/2, len(line)-excerptLength))
		text := strings.ToValidUTF8(line[from:from+excerptLength], "")
		if from > 0 {
			text = "…" + text
		}
		if from+excerptLength < len(line) {
			text += "…"
		}
		return number, text
	}
	return 0, ""
}

func (s *Script) errorAt(at Position, message string) *SyntaxError {
	line, text := s.excerpt(at)
	return &SyntaxError{Message: message, Line: line, Text: text}
}

func (s *Script) compileError(rejected *CompileError, advice string) *SyntaxError {
	line, text := s.Locate(rejected.Line, rejected.Column)
	return &SyntaxError{Message: rejected.Message + advice, Line: line, Text: text}
}

// position returns where token i starts.
func (p *program) position(i int) Position {
	before := p.text[:p.tokens[i].start]
	return Position{strings.Count(before, "\n") + 1, len(before) - strings.LastIndexByte(before, '\n')}
}
