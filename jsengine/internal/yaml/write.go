package yaml

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"codemode/jsengine/internal/native"
)

// Write returns JSON as YAML in block style. Readers of versions 1.1 and 1.2 take it alike.
// The parser's module also writes, but only from a tree of nodes many times the size of the text.
func Write(budget native.Budget, valueJSON, optionsJSON []byte) ([]byte, error) {
	options := native.ReadOptions("YAML.stringify", optionsJSON)
	w := writer{out: native.Buffer{Budget: budget}, indent: options.Int("indent", 2, 2, 8)}
	options.Tolerate("lineWidth", -1.0, 0.0)
	options.Tolerate("noRefs", true)
	options.Tolerate("sortKeys", false)
	if err := options.Err(); err != nil {
		return nil, err
	}
	if valueJSON == nil {
		return nil, native.TypeError("YAML.stringify takes data, not undefined or a function")
	}
	w.text, w.in = valueJSON, w.decoder(valueJSON)
	w.value(0, "", true)
	return w.out.Bytes, nil
}

type writer struct {
	// in reads text, which is the engine's own JSON, so it cannot fail.
	in     *jsontext.Decoder
	text   []byte
	out    native.Buffer
	indent int
}

func (w *writer) decoder(text []byte) *jsontext.Decoder {
	return jsontext.NewDecoder(native.Reader(text, func(piece []byte) { w.out.Budget.Spend(8 * len(piece)) }),
		jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
}

func (w *writer) next() jsontext.Token {
	token, _ := w.in.ReadToken()
	return token
}

// value writes the next value and ends its last line. Its lines start at a column, gap parts it from
// what is on the line already, and inline says that a block may start on that line.
func (w *writer) value(column int, gap string, inline bool) {
	if tag := w.tag(); tag != "" {
		w.out.AddString(gap + tag)
		w.untagged(column, " ", false)
		w.next()
		return
	}
	w.untagged(column, gap, inline)
}

func (w *writer) untagged(column int, gap string, inline bool) {
	token := w.next()
	kind := token.Kind()
	switch {
	case kind == '"':
		w.out.AddString(gap)
		w.string(token.String(), max(column, w.indent))
	case kind != '{' && kind != '[':
		w.out.AddString(gap + withPoint(token.String()) + "\n")
	case w.in.PeekKind() == '}' || w.in.PeekKind() == ']':
		w.out.AddString(gap + kind.String() + w.next().Kind().String() + "\n")
	case inline:
		w.out.AddString(gap)
		w.block(kind, column)
	default:
		w.out.AddString("\n" + strings.Repeat(" ", column))
		w.block(kind, column)
	}
}

// withPoint writes 1e21 as 1.0e+21, since version 1.1 takes the former for a string.
func withPoint(literal string) string {
	if strings.Contains(literal, ".") || literal[len(literal)-1] > '9' {
		return literal
	}
	return strings.Replace(literal, "e", ".0e", 1)
}

var tagKey = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\{"(![A-Za-z][\w:./-]{0,99})":`) })

// tag undoes what Parse does with a tag. If the next value is an object whose one key is such as
// !Ref, it moves on to that key's value and returns the key.
func (w *writer) tag() string {
	rest := bytes.TrimLeft(w.text[w.in.InputOffset():], ":,")
	if !bytes.HasPrefix(rest, []byte(`{"!`)) {
		return ""
	}
	parts := tagKey().FindSubmatch(rest[:min(len(rest), 110)])
	if parts == nil {
		return ""
	}
	ahead := w.decoder(rest[len(parts[0]):])
	if kind := ahead.PeekKind(); kind != '"' && kind != '{' && kind != '[' {
		return "" // Parse reads every tagged scalar as a string.
	}
	if ahead.SkipValue() != nil || rest[len(parts[0])+int(ahead.InputOffset())] != '}' {
		return ""
	}
	w.next()
	return w.next().String()
}

func (w *writer) block(kind jsontext.Kind, column int) {
	for first := true; w.in.PeekKind() != '}' && w.in.PeekKind() != ']'; first = false {
		if !first {
			w.out.AddString(strings.Repeat(" ", column))
		}
		if kind == '[' {
			w.out.AddString("-")
			w.value(column+2, " ", true)
			continue
		}
		w.key(w.next().String(), column)
		w.value(column+w.indent, " ", false)
	}
	w.next()
}

func (w *writer) key(key string, column int) {
	const longestImplicit = 100 // YAML allows 1,024 characters, and an escape may take ten.
	if len(key) > longestImplicit {
		w.out.AddString("? ")
	}
	w.oneLine(key)
	if len(key) > longestImplicit {
		w.out.AddString("\n" + strings.Repeat(" ", column))
	}
	w.out.AddString(":")
}

func (w *writer) string(text string, column int) {
	body := strings.TrimSuffix(text, "\n")
	if !strings.Contains(text, "\n") || body == "" || text[0] <= ' ' || body[len(body)-1] <= ' ' || w.hasUnprintable(text, "\n\t") {
		w.oneLine(text)
		w.out.AddString("\n")
		return
	}
	if body == text {
		w.out.AddString("|-\n")
	} else {
		w.out.AddString("|\n")
	}
	margin := strings.Repeat(" ", column)
	for line := range strings.SplitSeq(body, "\n") {
		if line != "" {
			w.out.AddString(margin)
			w.out.AddString(line)
		}
		w.out.AddString("\n")
	}
}

func isPrintable(r rune) bool { return unicode.IsGraphic(r) || r == '\u200d' }

func (w *writer) hasUnprintable(text, allowed string) bool {
	return strings.ContainsFunc(text, func(r rune) bool {
		w.out.Budget.Spend(2)
		return !isPrintable(r) && !strings.ContainsRune(allowed, r)
	})
}

func (w *writer) oneLine(text string) {
	if !w.hasUnprintable(text, "") && isPlain(text) {
		w.out.AddString(text)
		return
	}
	w.out.AddString(`"`)
	start := 0
	for i, r := range text {
		if w.out.Budget.Spend(2); isPrintable(r) && r != '"' && r != '\\' {
			continue
		}
		w.out.AddString(text[start:i])
		quoted := strconv.QuoteRuneToASCII(r) // Each of Go's escapes is one of YAML's.
		w.out.AddString(strings.Replace(quoted[1:len(quoted)-1], `"`, `\"`, 1))
		start = i + utf8.RuneLen(r)
	}
	w.out.AddString(text[start:])
	w.out.AddString(`"`)
}

// reserved are the words that some version of YAML reads as another type.
var reserved = strings.Fields("~ null true false y n yes no on off .inf +.inf -.inf .nan << =")

// isPlain reports whether a printable text stays the same string without quotes.
func isPlain(text string) bool {
	const longest = 1 << 10
	switch {
	case text == "", len(text) > longest, text != strings.TrimSpace(text), slices.Contains(reserved, strings.ToLower(text)):
		return false
	case strings.ContainsAny(text[:1], "?:,[]{}#&*!|>'\"%@`"), strings.HasPrefix(text, "- "), strings.HasPrefix(text, "---"), strings.HasPrefix(text, "..."):
		return false
	case strings.Contains(text, ": "), strings.Contains(text, " #"), strings.HasSuffix(text, ":"):
		return false
	}
	// Numbers, dates and times are made of these, in either version.
	return !strings.ContainsAny(text[:1], "0123456789+-.") || strings.Trim(text, "0123456789abcdefABCDEFxXoOtTzZ_:.,+- ") != ""
}
