package dom

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"codemode/jsengine/internal/native"
)

// maxSelector also bounds how deeply parsing and matching recurse.
const maxSelector = 4 << 10

// selectorParser turns a CSS selector into a test. After a fault it has no text left, so its loops end.
type selectorParser struct {
	q     *query
	text  []byte
	fault string
}

func parseSelector(q *query, selector []byte) (test, error) {
	if len(selector) > maxSelector {
		return nil, native.RangeError("The selector is %d bytes long, and the limit is %d", len(selector), maxSelector)
	}
	p := selectorParser{q: q, text: selector}
	matches := p.list(p.complex)
	if len(p.text) > 0 {
		p.fail("it cannot be read from %s", native.Excerpt(p.text))
	}
	if p.fault != "" {
		return nil, native.SyntaxError("%s is not a supported selector: %s", native.Excerpt(selector), p.fault)
	}
	return matches, nil
}

func (p *selectorParser) fail(format string, args ...any) {
	p.fault, p.text = cmp.Or(p.fault, fmt.Sprintf(format, args...)), nil
}

// accept skips the next byte if it is one of those, and returns it or 0.
func (p *selectorParser) accept(oneOf string) byte {
	if len(p.text) == 0 || strings.IndexByte(oneOf, p.text[0]) < 0 {
		return 0
	}
	c := p.text[0]
	p.text = p.text[1:]
	return c
}

func (p *selectorParser) expect(c string) {
	if p.accept(c) == 0 {
		p.fail("a %s is missing before %s", c, native.Excerpt(p.text))
	}
}

func (p *selectorParser) skipSpace() (skipped bool) {
	for p.accept(" \t\r\n\f") != 0 {
		skipped = true
	}
	return skipped
}

func (p *selectorParser) list(item func() test) test {
	var tests []test
	for more := true; more; more = p.accept(",") != 0 {
		p.skipSpace()
		tests = append(tests, item())
	}
	return func(element int) bool { return slices.ContainsFunc(tests, func(t test) bool { return t(element) }) }
}

func (p *selectorParser) complex() test { return p.chain(p.compound()) }

func (p *selectorParser) chain(matches test) test {
	for {
		spaced := p.skipSpace()
		combinator := p.accept(">+~")
		if combinator == 0 && (!spaced || len(p.text) == 0 || p.text[0] == ',' || p.text[0] == ')') {
			return matches
		}
		p.skipSpace()
		matches = p.q.after(matches, combinator, p.compound())
	}
}

// relative reads an argument of :has.
func (p *selectorParser) relative() test {
	q, combinator := p.q, p.accept(">+~")
	p.skipSpace()
	first := q.after(func(element int) bool { return element == q.anchor }, combinator, p.compound())
	return q.has(p.chain(first), combinator == '+' || combinator == '~')
}

func (p *selectorParser) compound() test {
	var tests []test
	length := len(p.text)
	p.text = bytes.TrimPrefix(p.text, []byte("*|"))
	if p.accept("*") == 0 && len(p.text) > 0 && isNameByte(p.text[0]) {
		tests = append(tests, p.q.hasType(p.name()))
	}
	for {
		switch p.accept("#.[:") {
		case '#':
			tests = append(tests, p.q.hasAttribute([]byte("id"), '=', p.name(), false))
		case '.':
			tests = append(tests, p.q.hasAttribute([]byte("class"), '~', p.name(), false))
		case '[':
			tests = append(tests, p.attribute())
		case ':':
			tests = append(tests, p.pseudoClass())
		default:
			if len(p.text) == length {
				p.fail("an element is missing before %s. To start with a combinator, put :scope first", native.Excerpt(p.text))
			}
			return func(element int) bool { return !slices.ContainsFunc(tests, func(t test) bool { return !t(element) }) }
		}
	}
}

func isNameByte(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '-' || c == '_' || c == '\\' || c >= utf8.RuneSelf
}

func (p *selectorParser) name() []byte {
	name := p.while(isNameByte)
	if len(name) == 0 {
		p.fail("a name is missing before %s", native.Excerpt(p.text))
	}
	return name
}

// while reads the bytes that belong, and undoes their escapes.
func (p *selectorParser) while(belongs func(byte) bool) (out []byte) {
	for len(p.text) > 0 && belongs(p.text[0]) {
		if p.accept(`\`) != 0 {
			digits := min(len(p.text)-len(bytes.TrimLeft(p.text, "0123456789abcdefABCDEF")), 6)
			if code, err := strconv.ParseInt(string(p.text[:digits]), 16, 32); err == nil {
				out, p.text = utf8.AppendRune(out, rune(code)), p.text[digits:]
				p.accept(" ")
				continue
			}
		}
		if len(p.text) > 0 {
			out = append(out, p.text[0])
			p.text = p.text[1:]
		}
	}
	return out
}

// value reads a string, in quotes or up to end.
func (p *selectorParser) value(end byte) []byte {
	p.skipSpace()
	defer p.skipSpace()
	quote := p.accept(`"'`)
	if quote == 0 {
		return p.while(func(c byte) bool { return c != end && (c > ' ' || end == ')') })
	}
	defer p.expect(string(quote))
	return p.while(func(c byte) bool { return c != quote })
}

// caselessAttributes are the usual ones of those whose values match in any letter case in HTML.
var caselessAttributes = []string{"type", "rel", "method", "lang", "hreflang", "media", "charset", "http-equiv", "target", "dir", "align"}

func (p *selectorParser) attribute() test {
	p.skipSpace()
	name := p.while(func(c byte) bool { return isNameByte(c) || c == ':' })
	p.skipSpace()
	defer p.expect("]")
	operator := p.accept("=~|^$*")
	if operator == 0 {
		return p.q.hasAttribute(name, 0, nil, false)
	}
	if operator != '=' {
		p.expect("=")
	}
	value := p.value(']')
	flag := p.accept("iIsS")
	anyCase := flag|0x20 == 'i' || flag == 0 && p.q.isHTML && slices.Contains(caselessAttributes, strings.ToLower(string(name)))
	p.skipSpace()
	return p.q.hasAttribute(name, operator, value, anyCase)
}

func (p *selectorParser) pseudoClass() test {
	q, name := p.q, strings.ToLower(string(p.name()))
	if p.accept("(") != 0 {
		defer p.expect(")")
		return p.function(name)
	}
	if kind, ok := strings.CutPrefix(name, "first-"); ok && (kind == "child" || kind == "of-type") {
		return p.nth(kind, 0, 1)
	}
	switch name {
	case "last-child", "last-of-type":
		return p.nth(name, 0, 1)
	case "only-child", "only-of-type":
		first, last := p.nth(name[len("only-"):], 0, 1), p.nth("last-"+name[len("only-"):], 0, 1)
		return func(element int) bool { return first(element) && last(element) }
	case "root":
		return func(element int) bool { return q.parent(element) == 0 }
	case "scope":
		return func(element int) bool { return element == q.scope }
	case "empty":
		return q.isEmpty
	case "disabled", "required":
		return q.hasAttribute([]byte(name), 0, nil, false)
	case "checked":
		checked, selected := q.hasAttribute([]byte(name), 0, nil, false), q.hasAttribute([]byte("selected"), 0, nil, false)
		return func(element int) bool { return checked(element) || selected(element) }
	}
	p.fail(`there is no :%s. For a name with a prefix, leave the prefix out or use getElementsByTagName("prefix:name")`, name)
	return nil
}

func (p *selectorParser) function(name string) test {
	switch name {
	case "is", "where":
		return p.list(p.complex)
	case "not":
		matches := p.list(p.complex)
		return func(element int) bool { return !matches(element) }
	case "has":
		return p.list(p.relative)
	case "contains":
		q, text := p.q, p.value(')')
		return func(element int) bool {
			own := q.Text(element)
			q.budget.Hold(-len(own))
			return bytes.Contains(own, text)
		}
	case "nth-child", "nth-last-child", "nth-of-type", "nth-last-of-type":
		step, offset := p.formula()
		return p.nth(name[len("nth-"):], step, offset)
	}
	p.fail("there is no :%s()", name)
	return nil
}

// formula reads an+b.
func (p *selectorParser) formula() (step, offset int) {
	text := strings.NewReplacer(" ", "", "odd", "2n+1", "even", "2n").Replace(strings.ToLower(string(p.value(')'))))
	a, b, hasStep := strings.Cut(text, "n")
	switch {
	case !hasStep:
		a, b = "0", a
	case a == "" || a == "+" || a == "-":
		a += "1"
	}
	if hasStep && b == "" {
		b = "0"
	}
	step, stepErr := strconv.Atoi(a)
	offset, offsetErr := strconv.Atoi(b)
	if stepErr != nil || offsetErr != nil {
		p.fail("%s is not of the form 2n+1", native.Excerpt(text))
	}
	return step, offset
}

func (p *selectorParser) nth(kind string, step, offset int) test {
	q := p.q
	return func(element int) bool {
		position := q.position(element)
		place := position.child
		switch kind {
		case "last-child":
			place = position.lastChild
		case "of-type":
			place = position.ofType
		case "last-of-type":
			place = position.lastOfType
		}
		if step == 0 {
			return place == offset
		}
		return (place-offset)%step == 0 && (place-offset)/step >= 0
	}
}
