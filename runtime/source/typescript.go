package source

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode"
)

// esbuild takes a top-level return or a top-level await, but not both, so it is given a function.
const (
	typedOpening    = "async function $script() {"
	strippedOpening = typedOpening + "\n"
	closingBrace    = "}\n"
)

// maxTypeArgumentTokens bounds the look ahead from each "<", which keeps the scan linear.
const maxTypeArgumentTokens = 64

// asTypeScript strips the types from a program and compiles what is left.
func (s *Script) asTypeScript(ctx context.Context, p *program, entry string, run Run) (*Script, error) {
	input := typedOpening + p.withValueInParentheses() + "\n" + closingBrace
	stripped, err := stripTypes(ctx, input, run)
	if err != nil {
		return nil, err
	}
	lines := sentLines(input)
	body, opened := strings.CutPrefix(stripped.Code, strippedOpening)
	body, closed := strings.CutSuffix(body, closingBrace)
	if stripped.Error != "" || !opened || !closed {
		return nil, s.parseError(p, stripped, lines)
	}
	edits, err := compileBody(scan(body), entry, run)
	typed := &Script{Source: s.Source, Anchors: anchors(stripped.Mappings, lines, body, edits)}
	var rejected *CompileError
	switch {
	case err == nil:
		return typed, nil
	case !errors.As(err, &rejected):
		return nil, err
	case p.unmatched >= 0:
		return nil, s.bracketError(p)
	case rejected.Line == 0:
		if at := p.findBadRegexp(run.Compile); at >= 0 {
			return nil, s.errorAt(p.position(at), "invalid regular expression: "+rejected.Message)
		}
	}
	return nil, typed.compileError(rejected, "")
}

// findBadRegexp returns the index of the first regular expression that does not compile, or -1.
// QuickJS gives no position for one.
func (p *program) findBadRegexp(compile func(string) error) int {
	for i := range p.tokens {
		if p.isKind(i, literal) && p.at(i)[0] == '/' && compile(p.at(i)) != nil {
			return i
		}
	}
	return -1
}

// parseError prefers the bracket at fault to a complaint about the wrapper or a later line.
func (s *Script) parseError(p *program, stripped *strippedCode, lines []int) error {
	at := Position{Column: stripped.Column + 1}
	if stripped.Line >= 1 && stripped.Line <= len(lines) {
		at.Line = lines[stripped.Line-1]
	}
	lastLine := strings.Count(p.text, "\n") + 1
	inScript := stripped.Error != "" && at.Line <= lastLine
	switch {
	case p.unmatched >= 0 && (!inScript || p.isKind(p.unmatched, closer) && p.position(p.unmatched).Line < at.Line):
		return s.bracketError(p)
	case inScript:
		return s.errorAt(at, stripped.Error)
	case len(p.tokens) > 0:
		at = p.position(len(p.tokens) - 1)
	}
	return s.errorAt(at, "the script ends in the middle of a statement")
}

func (s *Script) bracketError(p *program) error {
	bracket := p.at(p.unmatched)[:1]
	if p.isKind(p.unmatched, opener) {
		return s.errorAt(p.position(p.unmatched), fmt.Sprintf("%q is never closed", bracket))
	}
	return s.errorAt(p.position(p.unmatched), fmt.Sprintf("unexpected %q: it matches no open bracket", bracket))
}

// withValueInParentheses keeps esbuild from reading an object at the script's end as a block, and a
// function with no name as a declaration.
func (p *program) withValueInParentheses() string {
	last := p.withoutSemicolon(span{0, len(p.tokens)}).to - 1
	if p.unmatched >= 0 || !p.is(last, "}") {
		return p.text
	}
	list := p.statements(span{0, last + 1})
	first := list[len(list)-1].from
	isInterface := len(list) > 1 && p.is(list[len(list)-2].from, "interface") && !p.is(first-1, "}")
	isObject := first == int(p.tokens[last].partner) && p.looksLikeObject(first) && !isInterface
	isFunction := p.is(first, "function") || p.is(first, "async") && p.is(first+1, "function")
	if !isObject && (!isFunction || p.declaredName(first) >= 0) {
		return p.text
	}
	return insert(p.text, []insertion{p.before(first, ";("), {int(p.tokens[last].end), ")"}})
}

// hasTypeArguments reports whether the program seems to hold a call such as f<T>(x).
func (p *program) hasTypeArguments() bool {
	for i := range p.tokens {
		if p.is(i, "<") && (p.isKind(i-1, word) || p.isKind(i-1, property) || p.is(i-1, "]")) && p.isTypeArgumentList(i) {
			return true
		}
	}
	return false
}

func (p *program) isTypeArgumentList(start int) bool {
	depth, several := 0, false
	for i, seen := start, 0; i < len(p.tokens) && seen < maxTypeArgumentTokens; i, seen = p.next(i), seen+1 {
		switch text := p.at(i); {
		case text == "<":
			depth++
		case text == ">":
			depth--
			if depth == 0 {
				called := p.is(i+1, "(") || strings.HasPrefix(p.at(i+1), "`")
				// In f(a < b, c > (d)) the comparisons are meant as they stand.
				return called && (!several || p.is(start-2, "new") ||
					p.tokens[start-1].end == p.tokens[start].start && p.startsType(start+1))
			}
		case text == ",":
			several = true
		case p.isKind(i, closer), p.isKind(i, operator) && text != "." && text != "|" && text != "&" && text != "=>":
			return false
		}
	}
	return false
}

func (p *program) startsType(i int) bool {
	switch text := p.at(i); text {
	case "any", "bigint", "boolean", "keyof", "never", "number", "object", "string", "typeof", "unknown", "void", "{", "[":
		return true
	default:
		return unicode.IsUpper(rune(text[0])) || text[0] == '"' || text[0] == '\''
	}
}
