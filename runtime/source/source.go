// Package source turns a script, in whatever form a model wrote it, into one JavaScript expression.
//
// A scan of the tokens finds the form, and the engine's own compiler has the last word. Only a script
// that the compiler rejects, or that seems to hold type arguments, goes through esbuild.
package source

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"
)

// MaxSize is the size of the largest script, in bytes.
const MaxSize = 1 << 20

const functionOpening = "(async function(){"

// SavedArguments is the variable that must hold a saved script's arguments.
const SavedArguments = "$arguments"

// ErrTooLarge is wrapped by the error for a script past a limit of size or complexity.
var ErrTooLarge = errors.New("the script is too large")

// SyntaxError says why a script cannot be read, and where.
type SyntaxError struct {
	Message string
	// Line counts from 1 in the script as sent, and Text is that line. Zero and empty when unknown.
	Line int
	Text string
}

func (e *SyntaxError) Error() string { return e.Message }

// CompileError is how a compile function reports a syntax error. Line and Column count from 1 in the
// text that it was given, the column in bytes, and are 0 when unknown.
type CompileError struct {
	Message      string
	Line, Column int
}

func (e *CompileError) Error() string { return e.Message }

// Run is the run that a script is prepared for.
type Run struct {
	// Compile compiles a candidate and runs nothing. It reports a syntax error as a *CompileError.
	Compile func(js string) error
	// Saved is set for a saved script, whose entry function is called with SavedArguments.
	Saved bool
	// Share names who the run is for. No share can occupy all of esbuild's workers.
	Share string
	// CPU, if set, is the longest that esbuild may work, and Charge is then told how long it did.
	CPU    time.Duration
	Charge func(time.Duration) error
	// Reserve, if set, is asked for the memory that esbuild may use.
	Reserve func(bytes int64) (release func(), err error)
}

// Prepare finds the script's form and compiles candidates until one fits. The text compiled last is
// the one to run: an expression that evaluates to an async function with no parameters, whose result
// is the script's value.
//
// Prepare's own errors are a *SyntaxError or wrap ErrTooLarge. Any other is the run's or the context's.
func Prepare(ctx context.Context, code string, run Run) (*Script, error) {
	if len(code) > MaxSize {
		return nil, fmt.Errorf("%w: it has %d bytes, and the limit is %d (1 MiB); "+
			"fetch large data with a tool inside the script instead of pasting it", ErrTooLarge, len(code), MaxSize)
	}
	script := &Script{Source: normalizeLineEnds(code)}
	p, entry := unexport(scan(unwrapText(script.Source)))
	if p.fence >= 0 {
		return nil, script.errorAt(p.position(p.fence), "a Markdown fence must enclose the whole script; "+
			"send the code alone, in one piece, with no text around it")
	}

	// Type arguments compile as comparisons, so with them TypeScript goes first.
	var typeScriptErr error
	if p.hasTypeArguments() {
		typed, err := script.asTypeScript(ctx, p, entry, run)
		if !isUnreadable(err) {
			return typed, err
		}
		typeScriptErr = err
	}
	_, err := compileBody(p, entry, run)
	var rejected *CompileError
	switch {
	case err == nil && errors.Is(typeScriptErr, ErrTooLarge):
		return nil, typeScriptErr
	case err == nil:
		return script, nil
	case !errors.As(err, &rejected):
		return nil, err
	}
	if at, advice := p.findMistake(); at >= 0 {
		return nil, script.errorAt(p.position(at), advice)
	}
	if typeScriptErr != nil {
		return nil, typeScriptErr
	}
	typed, err := script.asTypeScript(ctx, p, entry, run)
	if errors.Is(err, errNoWorker) {
		return nil, script.compileError(rejected, fmt.Sprintf(" (if this is TypeScript, send JavaScript: %v)", err))
	}
	return typed, err
}

// findMistake looks for a mistake that a parser would explain badly, and returns its token or -1.
func (p *program) findMistake() (at int, advice string) {
	for i := range p.tokens {
		switch {
		case p.is(i, "import") && !p.is(i+1, "(") && !p.is(i+1, ".") && !p.is(i+1, ":") && !p.is(i+1, "?"):
			return i, "import is not available: there are no modules. Remove this line; " +
				"each server is already a global, as in `await server.tool({...})`"
		case p.isKind(i, word) && strings.HasPrefix(p.at(i), `\n`):
			return i, `\n stands outside a string: the script was escaped twice. Send it with real line breaks`
		}
	}
	return -1, ""
}

func isUnreadable(err error) bool {
	var syntax *SyntaxError
	return errors.As(err, &syntax) || errors.Is(err, ErrTooLarge)
}

// compileBody compiles a program as a function's body, and returns what it inserted on the way.
func compileBody(p *program, entry string, run Run) ([]insertion, error) {
	// Only the function that declares a label can break to it, so a body that closes the function
	// early does not compile, unless it guesses the label.
	label := "$" + strconv.FormatUint(rand.Uint64(), 36)
	opening := insertion{0, functionOpening + label + ":{"}
	if p.is(0, `"use strict"`) || p.is(0, `'use strict'`) {
		opening.text = functionOpening + `"use strict";` + label + ":{"
	}
	closing := insertion{len(p.text), "\n;break " + label + "}})"}

	p.saved = run.Saved
	ending := p.ending(entry)
	if run.Saved && entry != "" {
		ending = p.appendReturn(entry + "(" + SavedArguments + ")")
	}
	if edits := slices.Concat([]insertion{opening}, p.lineMarks(), ending, []insertion{closing}); len(edits) > 2 {
		slices.SortStableFunc(edits, func(a, b insertion) int { return a.at - b.at })
		err := run.Compile(insert(p.text, edits))
		if rejected := (*CompileError)(nil); !errors.As(err, &rejected) {
			return edits, err
		}
	}
	// The body as it stands: either it needs nothing more, or the scan may have misread it.
	edits := []insertion{opening, closing}
	return edits, run.Compile(insert(p.text, edits))
}

// insertion is text to put before the byte at an offset.
type insertion struct {
	at   int
	text string
}

// insert applies insertions, which are in order.
func insert(text string, edits []insertion) string {
	var out strings.Builder
	out.Grow(len(text) + 128)
	done := 0
	for _, edit := range edits {
		out.WriteString(text[done:edit.at])
		out.WriteString(edit.text)
		done = edit.at
	}
	out.WriteString(text[done:])
	return out.String()
}
