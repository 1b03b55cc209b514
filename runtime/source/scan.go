package source

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

type kind uint8

const (
	word     kind = iota // an identifier or a keyword
	property             // a word after a dot, which is never a keyword
	literal              // a number, string, regular expression or template without substitutions
	operator
	opener // a bracket, or a template up to its first substitution
	closer
)

type token struct {
	start, end int32
	// partner is the index of the matching opener or closer.
	partner     int32
	kind        kind
	startsALine bool
}

// program is JavaScript or TypeScript, split into tokens. The scan accepts any text.
type program struct {
	text   string
	tokens []token
	// unmatched is the index of the first token that spoils the nesting, and fence that of the first
	// Markdown fence. Each is -1 when there is none.
	unmatched, fence int
	// saved is Run.Saved.
	saved bool
}

func (p *program) at(i int) string {
	if i < 0 || i >= len(p.tokens) {
		return ""
	}
	return p.text[p.tokens[i].start:p.tokens[i].end]
}

// is reports whether token i is this keyword, operator or bracket.
func (p *program) is(i int, text string) bool {
	return p.at(i) == text && p.tokens[i].kind != property
}

func (p *program) isKind(i int, k kind) bool {
	return i >= 0 && i < len(p.tokens) && p.tokens[i].kind == k
}

// next returns the index after token i, or after the whole group that it opens.
func (p *program) next(i int) int {
	if p.isKind(i, opener) {
		return max(i, int(p.tokens[i].partner)) + 1
	}
	return i + 1
}

// endsValue reports whether an expression can end with token i.
func (p *program) endsValue(i int) bool {
	// In TypeScript, "!" may follow a value.
	if p.is(i, "!") && !p.tokens[i].startsALine && !p.is(i-1, "!") {
		i--
	}
	if i < 0 {
		return false
	}
	switch t := p.tokens[i]; t.kind {
	case word:
		switch p.at(i) {
		case "await", "case", "class", "const", "default", "delete", "do", "else", "extends", "function", "in",
			"instanceof", "let", "new", "of", "return", "throw", "typeof", "var", "void", "yield":
			return false
		}
		return true
	case closer:
		before := int(t.partner) - 1
		if p.is(before, "await") {
			before--
			return !p.is(before, "for")
		}
		return !p.is(i, ")") || !p.is(before, "if") && !p.is(before, "while") && !p.is(before, "for")
	case operator:
		return p.is(i, "++") || p.is(i, "--")
	}
	return p.tokens[i].kind != opener
}

func scan(text string) *program {
	p := &program{text: text, tokens: make([]token, 0, min(len(text)/3+2, 1024)), unmatched: -1, fence: -1}
	var open []int32
	for at := 0; ; {
		start, newLine := skipSpace(text, at)
		if start == len(text) {
			break
		}
		index := len(p.tokens)
		inTemplate := len(open) > 0 && text[p.tokens[open[len(open)-1]].start] == '`'
		t := token{start: int32(start), startsALine: newLine}
		t.kind, at = p.read(start, inTemplate)
		t.end = int32(at)
		switch t.kind {
		case opener:
			open = append(open, int32(index))
		case closer:
			if len(open) > 0 && closes(text[p.tokens[open[len(open)-1]].start], text[start]) {
				t.partner, open = open[len(open)-1], open[:len(open)-1]
				p.tokens[t.partner].partner = int32(index)
			} else if p.unmatched < 0 {
				p.unmatched = index
			}
		}
		if p.fence < 0 && strings.HasPrefix(text[start:], "```") {
			p.fence = index
		}
		p.tokens = append(p.tokens, t)
	}
	if p.unmatched < 0 && len(open) > 0 {
		p.unmatched = int(open[len(open)-1])
	}
	return p
}

func closes(opening, closing byte) bool {
	return opening == '(' && closing == ')' || opening == '[' && closing == ']' ||
		(opening == '{' || opening == '`') && closing == '}'
}

// read finds the kind and the end of the token that starts at an offset.
func (p *program) read(at int, inTemplate bool) (kind, int) {
	text, last := p.text, len(p.tokens)-1
	switch c := text[at]; {
	case c == '`':
		end, more := templateEnd(text, at+1)
		if more {
			return opener, end
		}
		return literal, end
	case c == '}' && inTemplate:
		end, more := templateEnd(text, at+1)
		if more {
			return operator, end
		}
		return closer, end
	case c == '(' || c == '[' || c == '{':
		return opener, at + 1
	case c == ')' || c == ']' || c == '}':
		return closer, at + 1
	case c == '"' || c == '\'':
		return literal, quotedEnd(text, at)
	case c == '/' && (!p.endsValue(last) || p.is(last, "}")):
		return literal, wordEnd(text, quotedEnd(text, at))
	case '0' <= c && c <= '9':
		end := wordEnd(text, at)
		if strings.HasPrefix(text[end:], ".") {
			end = wordEnd(text, end+1)
		}
		return literal, end
	}
	if end := wordEnd(text, at); end > at {
		if p.is(last, ".") {
			return property, end
		}
		return word, end
	}
	if strings.HasPrefix(text[at:], "...") {
		return operator, at + 3
	}
	switch text[at:min(at+2, len(text))] {
	case "=>", "++", "--", "&&", "||", "==", "!=", "<=":
		return operator, at + 2
	}
	return operator, at + 1
}

// skipSpace passes white space and comments, and reports whether they held a line end.
func skipSpace(text string, at int) (end int, newLine bool) {
	const lineEnds = "\n\u2028\u2029"
	for at < len(text) {
		r, size := utf8.DecodeRuneInString(text[at:])
		switch rest := text[at:]; {
		case isSpace(r):
			newLine = newLine || r == '\n' || r == '\u2028' || r == '\u2029'
		case r != '/':
			return at, newLine
		case strings.HasPrefix(rest, "//"):
			size = strings.IndexAny(rest, lineEnds)
			if size < 0 {
				size = len(rest)
			}
		case strings.HasPrefix(rest, "/*"):
			comment, _, _ := strings.Cut(rest[2:], "*/")
			newLine = newLine || strings.ContainsAny(comment, lineEnds)
			size = min(len(comment)+4, len(rest))
		default:
			return at, newLine
		}
		at += size
	}
	return at, newLine
}

func isSpace(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' }

func wordEnd(text string, at int) int {
	for i, r := range text[at:] {
		switch {
		case 'a' <= r && r <= 'z', 'A' <= r && r <= 'Z', '0' <= r && r <= '9':
		case r == '_', r == '$', r == '#', r == '\\':
		case r < utf8.RuneSelf || isSpace(r):
			return at + i
		}
	}
	return len(text)
}

// quotedEnd passes a string or a regular expression. One that is left open ends with its line.
func quotedEnd(text string, at int) int {
	quote, inClass := text[at], false
	for at++; at < len(text); at++ {
		switch c := text[at]; {
		case c == '\\':
			at++
		case c == '\n':
			return at
		case quote == '/' && (c == '[' || c == ']'):
			inClass = c == '['
		case c == quote && !inClass:
			return at + 1
		}
	}
	return len(text)
}

// templateEnd passes a template's text, and reports whether a substitution follows.
func templateEnd(text string, at int) (end int, more bool) {
	for ; at < len(text); at++ {
		switch c := text[at]; {
		case c == '\\':
			at++
		case c == '`':
			return at + 1, false
		case c == '$' && strings.HasPrefix(text[at:], "${"):
			return at + 2, true
		}
	}
	return len(text), false
}

// WithoutComments returns JavaScript as its tokens alone, with one space or line break where it had any.
func WithoutComments(js string) string {
	var out strings.Builder
	p := scan(js)
	for i, t := range p.tokens {
		switch {
		case i == 0:
		case t.startsALine:
			out.WriteByte('\n')
		case p.tokens[i-1].end < t.start:
			out.WriteByte(' ')
		}
		out.WriteString(p.at(i))
	}
	return out.String()
}
