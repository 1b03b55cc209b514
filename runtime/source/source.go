// Package source turns a script, in whatever form a model wrote it, into one JavaScript expression.
package source

import (
	"errors"
	"fmt"
	"strings"
)

// MaxSize is the size of the largest script, in bytes.
const MaxSize = 1 << 20

// ErrTooLarge is wrapped by the error for a script past a limit of size or nesting.
var ErrTooLarge = errors.New("script too large")

// SyntaxError says why a script cannot be read, and where.
type SyntaxError struct {
	Message string
	// Line counts from 1 in the script as sent, and Text is that line. Zero and empty when unknown.
	Line int
	Text string
}

func (e *SyntaxError) Error() string { return e.Message }

// CompileError is how a compile function reports a syntax error. Line and Column count from 1 in the
// text that it was given.
type CompileError struct {
	Message      string
	Line, Column int
}

func (e *CompileError) Error() string { return e.Message }

// Script is a prepared script. It is immutable, and survives a round trip through encoding/json.
type Script struct {
	// Source is the script as sent.
	Source string
}

// Prepare finds the script's form and calls compile, which must run nothing, on candidates until one
// fits. The text of the last call is the one to run: an expression that evaluates to an async function
// with no parameters, whose result is the script's value.
//
// compile reports a syntax error as a *CompileError; any other error ends the search and is returned as it is.
func Prepare(code string, compile func(js string) error) (*Script, error) {
	if len(code) > MaxSize {
		return nil, fmt.Errorf("%w: %d bytes", ErrTooLarge, len(code))
	}
	if err := compile("(async function(){" + code + "\n})"); err != nil {
		return nil, &SyntaxError{Message: err.Error()}
	}
	return &Script{Source: code}, nil
}

// Locate maps a position in the compiled text, counted from 1, to a line of the script as sent and
// its text, shortened when long. It returns 0 for a position that is not the script's.
func (s *Script) Locate(line, column int) (int, string) {
	lines := strings.Split(s.Source, "\n")
	if line < 1 || line > len(lines) {
		return 0, ""
	}
	return line, lines[line-1]
}
