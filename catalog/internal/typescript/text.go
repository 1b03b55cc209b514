package typescript

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Quote returns text as a JavaScript string literal on one line.
func Quote(text string) string {
	var b strings.Builder
	b.WriteByte('"')
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			b.WriteByte('\\')
			b.WriteRune(r)
		case r == '\n':
			b.WriteString(`\n`)
		case unicode.IsControl(r) || isLineBreak(r):
			fmt.Fprintf(&b, `\u%04x`, r)
		default:
			b.WriteRune(r)
		}
	}
	b.WriteByte('"')
	return b.String()
}

// Key returns a property's name as it is written in an object type.
func Key(name string) string {
	for i, r := range name {
		plain := r == '_' || r == '$' || r < utf8.RuneSelf && unicode.IsLetter(r) || i > 0 && '0' <= r && r <= '9'
		if !plain {
			return Quote(name)
		}
	}
	if name == "" {
		return `""`
	}
	return name
}

func isLineBreak(r rune) bool {
	return r == '\n' || r == '\r' || r == '\u2028' || r == '\u2029' || r == '\u0085'
}

// OneLine turns each run of white space and control characters into one space, so that the text
// cannot leave a line comment.
func OneLine(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToValidUTF8(text, "?"), func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r)
	}), " ")
}

// Comment returns text as line comments, each ending in a newline, without its empty lines.
func Comment(text string) string {
	var b strings.Builder
	for line := range strings.FieldsFuncSeq(text, isLineBreak) {
		line = OneLine(line)
		if line != "" {
			b.WriteString("// " + line + "\n")
		}
	}
	return b.String()
}
