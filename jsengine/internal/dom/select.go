package dom

import (
	"bytes"
	"iter"
)

// test reports whether an element matches.
type test func(element int) bool

// query is one search of a document.
type query struct {
	Document
	// scope is the element that :scope means, and anchor the one that a :has is being tried on.
	scope, anchor int
	positions     map[int]position
}

// Select yields the descendants of a node that match a CSS selector, in order.
func (d Document) Select(node int, selector []byte) (iter.Seq[int], error) {
	matches, err := d.compile(node, selector)
	return d.elements(node+1, d.get(node, fieldEnd), matches), err
}

// Named yields the descendants of a node that have a name, prefix included, or all of them for "*".
func (d Document) Named(node int, name []byte) iter.Seq[int] {
	return d.elements(node+1, d.get(node, fieldEnd), func(element int) bool { return string(name) == "*" || d.hasName(element, name) })
}

// Matching yields the node itself, if it matches a CSS selector.
func (d Document) Matching(node int, selector []byte) (iter.Seq[int], error) {
	matches, err := d.compile(node, selector)
	return d.elements(node, node+1, matches), err
}

func (d Document) compile(scope int, selector []byte) (test, error) {
	q := &query{Document: d, scope: scope}
	if scope == 0 {
		q.scope = d.nextElement(1, d.get(0, fieldEnd))
	}
	return parseSelector(q, selector)
}

func (d Document) elements(from, to int, matches test) iter.Seq[int] {
	return func(yield func(int) bool) {
		for node := from; node < to; node = d.get(node, fieldContent) {
			if d.budget.Spend(8); d.kind(node) == kindElement && matches(node) && !yield(node) {
				return
			}
		}
	}
}

// nextElement returns the first element among the siblings from a node up to end, or 0.
func (d Document) nextElement(node, end int) int {
	for ; node < end; node = d.get(node, fieldEnd) {
		if d.budget.Spend(8); d.kind(node) == kindElement {
			return node
		}
	}
	return 0
}

func (d Document) previousElement(node int) int {
	for {
		d.budget.Spend(8)
		node = d.get(node, fieldPrevious)
		if node == 0 || d.kind(node) == kindElement {
			return node
		}
	}
}

func (d Document) parent(node int) int {
	d.budget.Spend(8)
	return d.get(node, fieldParent)
}

// after joins two tests: right must match the element, and left one that stands to it as the combinator says.
func (q *query) after(left test, combinator byte, right test) test {
	step := q.parent
	if combinator == '+' || combinator == '~' {
		step = q.previousElement
	}
	if combinator == '>' || combinator == '+' {
		return func(element int) bool {
			return right(element) && step(element) != 0 && left(step(element))
		}
	}
	// reaches remembers whether an element or one before it matches left, or a chain of these
	// combinators would take exponential time. It holds for one anchor.
	reaches, anchor := map[int]bool{}, q.anchor
	return func(element int) bool {
		if !right(element) {
			return false
		}
		if anchor != q.anchor {
			q.budget.Hold(-entrySize * len(reaches))
			reaches, anchor = map[int]bool{}, q.anchor
		}
		last, found := step(element), false
		for ; last != 0; last = step(last) {
			if reached, known := reaches[last]; known {
				found = reached
				break
			}
			if found = left(last); found {
				break
			}
		}
		for passed := step(element); passed != last; passed = step(passed) {
			q.budget.Hold(entrySize)
			reaches[passed] = found
		}
		return found
	}
}

// entrySize is about the memory of an entry in one of a query's maps.
const entrySize = 48

// has tries a selector that starts at the anchor. Its matches lie inside the element, or also after it.
func (q *query) has(relative test, withSiblings bool) test {
	return func(element int) bool {
		outer, end := q.anchor, q.get(element, fieldEnd)
		if withSiblings {
			end = q.get(q.parent(element), fieldEnd)
		}
		q.anchor = element
		defer func() { q.anchor = outer }()
		for range q.elements(element+1, end, relative) {
			return true
		}
		return false
	}
}

// position is an element's place among its siblings, counted from 1.
type position struct{ child, lastChild, ofType, lastOfType int }

func (q *query) position(element int) position {
	if known, ok := q.positions[element]; ok {
		return known
	}
	if q.positions == nil {
		q.positions = map[int]position{}
	}
	parent := q.parent(element)
	end := q.get(parent, fieldEnd)
	var siblings []int
	counts := map[string]int{}
	for node := q.nextElement(q.get(parent, fieldContent), end); node != 0; node = q.nextElement(q.get(node, fieldEnd), end) {
		q.budget.Hold(2 * entrySize)
		q.budget.Spend(2*entrySize + len(q.Name(node)))
		siblings = append(siblings, node)
		counts[string(q.Name(node))]++
		q.positions[node] = position{child: len(siblings), ofType: counts[string(q.Name(node))]}
	}
	for _, node := range siblings {
		q.budget.Spend(2*entrySize + len(q.Name(node)))
		p := q.positions[node]
		p.lastChild, p.lastOfType = len(siblings)-p.child+1, counts[string(q.Name(node))]-p.ofType+1
		q.positions[node] = p
	}
	return q.positions[element]
}

// hasType matches a name with or without its prefix, since a selector cannot declare namespaces.
func (q *query) hasType(name []byte) test {
	return func(element int) bool {
		if q.hasName(element, name) {
			return true
		}
		prefix, ok := bytes.CutSuffix(q.Name(element), name)
		return ok && !q.isHTML && bytes.HasSuffix(prefix, []byte(":"))
	}
}

func (q *query) isEmpty(element int) bool {
	for node := q.get(element, fieldContent); node < q.get(element, fieldEnd); node++ {
		if q.budget.Spend(8); q.kind(node) != kindComment {
			return false
		}
	}
	return true
}

// hasAttribute compares by one of the operators of CSS, given without its equals sign, or by none for 0.
func (q *query) hasAttribute(name []byte, operator byte, wanted []byte, anyCase bool) test {
	if anyCase {
		wanted = bytes.ToLower(wanted)
	}
	return func(element int) bool {
		value, ok := q.Attribute(element, name)
		if !ok || operator == 0 {
			return ok
		}
		if anyCase {
			value = bytes.ToLower(value)
		}
		switch operator {
		case '~':
			return hasWord(value, wanted)
		case '|':
			rest, ok := bytes.CutPrefix(value, wanted)
			return ok && (len(rest) == 0 || rest[0] == '-')
		case '^':
			return len(wanted) > 0 && bytes.HasPrefix(value, wanted)
		case '$':
			return len(wanted) > 0 && bytes.HasSuffix(value, wanted)
		case '*':
			return len(wanted) > 0 && bytes.Contains(value, wanted)
		}
		return bytes.Equal(value, wanted)
	}
}

func hasWord(list, wanted []byte) bool {
	for word := range bytes.FieldsSeq(list) {
		if bytes.Equal(word, wanted) {
			return true
		}
	}
	return false
}
