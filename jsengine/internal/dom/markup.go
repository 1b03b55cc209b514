package dom

import (
	"slices"
	"strings"

	"codemode/jsengine/internal/native"
)

var (
	voidElements = strings.Fields("area base basefont bgsound br col embed frame hr img input keygen link meta param source track wbr")
	rawElements  = strings.Fields("script style xmp iframe noembed noframes plaintext")
)

// Markup returns a node's outerHTML, or if inner is set its innerHTML.
func (d Document) Markup(node int, inner bool) []byte {
	w := markupWriter{Document: d, out: native.Buffer{Budget: d.budget}}
	first, end := node, d.get(node, fieldEnd)
	if inner || node == 0 {
		first = d.get(node, fieldContent)
	}
	var open []int
	for next := first; next < end; {
		d.budget.Spend(recordSize)
		if w.start(next) {
			open = append(open, next)
		}
		next = d.get(next, fieldContent)
		for len(open) > 0 && d.get(open[len(open)-1], fieldEnd) <= next {
			w.wrap("</", d.Name(open[len(open)-1]), ">")
			open = open[:len(open)-1]
		}
	}
	return w.out.Bytes
}

type markupWriter struct {
	Document
	out native.Buffer
}

func (w *markupWriter) wrap(before string, text []byte, after string) {
	w.out.AddString(before)
	w.out.Add(text)
	w.out.AddString(after)
}

func (w *markupWriter) isOneOf(node int, names []string) bool {
	return w.isHTML && slices.Contains(names, string(w.Name(node)))
}

// start writes a node, and reports whether it needs an end tag.
func (w *markupWriter) start(node int) bool {
	switch w.kind(node) {
	case kindElement:
		return w.startTag(node)
	case kindComment:
		w.wrap("<!--", w.value(node), "-->")
	case kindDoctype:
		w.wrap("<!DOCTYPE ", w.Name(node), ">")
	case kindInstruction:
		w.wrap("<?", w.Name(node), " ")
		w.wrap("", w.value(node), "?>")
	case kindText:
		if w.isOneOf(w.get(node, fieldParent), rawElements) {
			w.out.Add(w.value(node))
		} else {
			w.escape(w.value(node), false)
		}
	}
	return false
}

func (w *markupWriter) startTag(element int) bool {
	w.wrap("<", w.Name(element), "")
	content := w.get(element, fieldContent)
	for attribute := element + 1; attribute < content; attribute++ {
		w.wrap(" ", w.Name(attribute), `="`)
		w.escape(w.value(attribute), true)
		w.out.AddString(`"`)
	}
	if !w.isHTML && content == w.get(element, fieldEnd) {
		w.out.AddString("/>")
		return false
	}
	w.out.AddString(">")
	return !w.isOneOf(element, voidElements)
}

func (w *markupWriter) escape(text []byte, inAttribute bool) {
	start := 0
	for i, c := range text {
		var escape string
		size := 1
		switch {
		case c == '&':
			escape = "&amp;"
		case c == '<':
			escape = "&lt;"
		case c == '>':
			escape = "&gt;"
		case c == '"' && inAttribute:
			escape = "&quot;"
		case c == 0xa0 && w.isHTML && i > start && text[i-1] == 0xc2:
			escape, size = "&nbsp;", 2
		default:
			w.budget.Spend(1)
			continue
		}
		w.out.Add(text[start : i+1-size])
		w.out.AddString(escape)
		start = i + 1
	}
	w.out.Add(text[start:])
}
