package dom

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"html"
	"iter"
	"maps"
	"math"

	"codemode/jsengine/internal/native"
)

// entity is declared in a DOCTYPE. Its size is found before its text, so a bomb is never built.
type entity struct {
	source  []byte
	outside bool
	size    int
	// started is set when measuring begins, so that a cycle shows.
	started, measured, expanded bool
}

type entities struct {
	budget   native.Budget
	declared map[string]*entity
	texts    map[string]string
}

// declaredEntities returns the text of each entity that body uses, and charges for every use.
func declaredEntities(budget native.Budget, doctype, body []byte) (map[string]string, error) {
	e := entities{budget, map[string]*entity{}, maps.Clone(xml.HTMLEntity)}
	for rest, found := doctype, true; found; {
		if _, rest, found = bytes.Cut(rest, []byte("<!ENTITY")); found {
			rest = e.declare(rest)
		}
	}
	for _, name := range e.references(body) {
		size, err := e.measure(name, 0)
		if err != nil {
			return nil, err
		}
		// The decoder, its token and the document each hold a copy.
		budget.Hold(3 * size)
		e.expand(name)
	}
	return e.texts, nil
}

// declare reads what follows <!ENTITY, and returns the rest.
func (e *entities) declare(text []byte) []byte {
	const space, declarationSize = " \t\r\n", 256
	e.budget.Hold(declarationSize)
	e.budget.Spend(declarationSize)
	text = bytes.TrimLeft(text, space)
	end := bytes.IndexAny(text, space)
	if end < 0 {
		return nil
	}
	name, rest := string(text[:end]), bytes.TrimLeft(text[end:], space)
	declared := &entity{outside: len(rest) == 0 || rest[0] != '"' && rest[0] != '\''}
	if !declared.outside {
		declared.source, rest, _ = bytes.Cut(rest[1:], rest[:1])
	}
	if e.declared[name] == nil {
		e.declared[name] = declared
	}
	return rest
}

// references yields the text before each reference to a declared entity with its name, and then the rest with none.
func (e *entities) references(text []byte) iter.Seq2[[]byte, string] {
	return func(yield func([]byte, string) bool) {
		start := 0
		for at, ampersand := 0, -1; at < len(text); at++ {
			e.budget.Spend(1)
			switch text[at] {
			case '&':
				ampersand = at
			case ';':
				if name := text[ampersand+1 : at]; ampersand >= 0 && e.declared[string(name)] != nil {
					if !yield(text[start:ampersand], string(name)) {
						return
					}
					start = at + 1
				}
				ampersand = -1
			}
		}
		yield(text[start:], "")
	}
}

const maxEntityDepth = 100

func (e *entities) measure(name string, depth int) (int, error) {
	declared := e.declared[name]
	switch {
	case name == "":
		return 0, nil
	case declared.measured:
		return declared.size, nil
	case declared.outside:
		return 0, fmt.Errorf("the entity &%s; is outside the document, and those are never read", name)
	case declared.started || depth > maxEntityDepth:
		return 0, fmt.Errorf("the entity &%s; contains itself, or is more than %d entities deep", name, maxEntityDepth)
	case bytes.IndexByte(declared.source, '<') >= 0:
		return 0, fmt.Errorf("the entity &%s; holds markup, and only text is supported", name)
	}
	declared.started = true
	for text, inner := range e.references(declared.source) {
		size, err := e.measure(inner, depth+1)
		if err != nil {
			return 0, err
		}
		declared.size = min(declared.size+len(text)+size, math.MaxInt32)
	}
	declared.measured = true
	return declared.size, nil
}

// expand returns the text of an entity that has been measured.
func (e *entities) expand(name string) string {
	if declared := e.declared[name]; name != "" && !declared.expanded {
		declared.expanded = true
		out := native.Buffer{Budget: e.budget}
		for text, inner := range e.references(declared.source) {
			out.AddString(html.UnescapeString(string(text)))
			out.AddString(e.expand(inner))
		}
		e.texts[name] = string(out.Bytes)
	}
	return e.texts[name]
}
