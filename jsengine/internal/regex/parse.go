package regex

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

type kind uint8

const (
	kindUnit kind = iota
	kindSequence
	kindChoice
	kindRepeat
	kindCapture
	kindLook
	kindAssert
	kindBackReference
)

const unbounded = math.MaxInt32

// node is a part of a pattern.
type node struct {
	kind  kind
	parts []*node
	// units is what a kindUnit matches.
	units set
	// least and most bound a repeat.
	least, most int
	// index is the number of a capture, or of the one that a back reference names.
	index int
	// assertion is the instruction of a kindAssert.
	assertion             op
	lazy, negated, behind bool
}

// unsupported is the panic with which parsing and compiling give up.
type unsupported struct{}

func require(supported bool) {
	if !supported {
		panic(unsupported{})
	}
}

// parser reads a pattern that is known to be valid.
type parser struct {
	rest  []rune
	flags Flags
	// names has an entry for each capture, the whole match included.
	names     []string
	depth     int
	lookDepth int
}

func (p *parser) peek() rune {
	if len(p.rest) == 0 {
		return -1
	}
	return p.rest[0]
}

func (p *parser) next() rune {
	require(len(p.rest) > 0)
	c := p.rest[0]
	p.rest = p.rest[1:]
	return c
}

func (p *parser) skip(text string) bool {
	for i, c := range text {
		if i >= len(p.rest) || p.rest[i] != c {
			return false
		}
	}
	p.rest = p.rest[len(text):]
	return true
}

// while reads as long as the characters are among those given.
func (p *parser) while(allowed string) string {
	var text []rune
	for len(p.rest) > 0 && strings.ContainsRune(allowed, p.peek()) {
		text = append(text, p.next())
	}
	return string(text)
}

const (
	decimal   = "0123456789"
	nameChars = decimal + "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_$"
)

func (p *parser) choice() *node {
	const deepest = 20
	p.depth++
	require(p.depth <= deepest)
	n := &node{kind: kindChoice, parts: []*node{p.sequence()}}
	for p.skip("|") {
		n.parts = append(n.parts, p.sequence())
	}
	p.depth--
	if len(n.parts) == 1 {
		return n.parts[0]
	}
	return n
}

func (p *parser) sequence() *node {
	n := &node{kind: kindSequence}
	for len(p.rest) > 0 && p.peek() != '|' && p.peek() != ')' {
		n.parts = append(n.parts, p.repeated(p.atom()))
	}
	if len(n.parts) == 1 {
		return n.parts[0]
	}
	return n
}

func (p *parser) repeated(atom *node) *node {
	n := &node{kind: kindRepeat, parts: []*node{atom}, most: unbounded}
	switch {
	case p.skip("*"):
	case p.skip("+"):
		n.least = 1
	case p.skip("?"):
		n.most = 1
	case len(p.rest) > 1 && p.peek() == '{' && strings.ContainsRune(decimal, p.rest[1]):
		p.next()
		n.least = p.count()
		if !p.skip(",") {
			n.most = n.least
		} else if p.peek() != '}' {
			n.most = p.count()
		}
		require(p.skip("}"))
	default:
		return atom
	}
	n.lazy = p.skip("?")
	// A turn that matches nothing has rules of its own.
	shortest, _ := atom.lengths()
	require(shortest > 0)
	return n
}

func (p *parser) count() int {
	n, err := strconv.ParseUint(p.while(decimal), 10, 20)
	require(err == nil)
	return int(n)
}

func (p *parser) atom() *node {
	multiline := p.flags&Multiline != 0
	assert := func(assertion op) *node { return &node{kind: kindAssert, assertion: assertion} }
	switch {
	case multiline && p.skip("^"):
		return assert(opLineStart)
	case multiline && p.skip("$"):
		return assert(opLineEnd)
	case p.skip("^"):
		return assert(opStart)
	case p.skip("$"):
		return assert(opEnd)
	case p.skip(`\b`):
		return assert(opBoundary)
	case p.skip(`\B`):
		return assert(opNoBoundary)
	case p.flags&DotAll != 0 && p.skip("."):
		return &node{units: anyUnit}
	case p.skip("."):
		return &node{units: lineBreaks.inverse()}
	case p.skip("("):
		group := p.group()
		require(p.skip(")"))
		return group
	case p.skip("["):
		return &node{units: p.brackets()}
	case len(p.rest) > 1 && p.peek() == '\\' && '1' <= p.rest[1] && p.rest[1] <= '9':
		p.next()
		index := p.count()
		require(index < len(p.names) && p.flags&IgnoreCase == 0 && p.lookDepth == 0)
		return &node{kind: kindBackReference, index: index}
	}
	units, _ := p.unit()
	return &node{units: p.folded(units)}
}

func (p *parser) group() *node {
	var name string
	switch {
	case p.skip("?:"):
		return p.choice()
	case p.skip("?="):
		return p.look(&node{})
	case p.skip("?!"):
		return p.look(&node{negated: true})
	case p.skip("?<="):
		return p.look(&node{behind: true})
	case p.skip("?<!"):
		return p.look(&node{behind: true, negated: true})
	case p.skip("?<"):
		name = p.while(nameChars)
		require(p.skip(">") && !slices.Contains(p.names, name))
	}
	require(p.peek() != '?' && p.lookDepth == 0)
	n := &node{kind: kindCapture, index: len(p.names)}
	p.names = append(p.names, name)
	n.parts = []*node{p.choice()}
	return n
}

func (p *parser) look(n *node) *node {
	p.lookDepth++
	n.kind, n.parts = kindLook, []*node{p.choice()}
	p.lookDepth--
	return n
}

func (p *parser) brackets() set {
	negated := p.skip("^")
	var spans []span
	for !p.skip("]") {
		units, single := p.unit()
		if len(p.rest) > 1 && p.peek() == '-' && p.rest[1] != ']' {
			p.next()
			last, lastSingle := p.unit()
			require(single && lastSingle)
			units = set{{units[0].first, last[0].last}}
		}
		spans = append(spans, units...)
	}
	units := p.folded(union(spans...))
	if negated {
		return units.inverse()
	}
	return units
}

// unit reads a character, or an escape that stands for one or for a class of them.
func (p *parser) unit() (units set, single bool) {
	c := p.next()
	if c == '\\' {
		c = p.next()
		if i := strings.IndexRune("dwsDWS", c); i >= 0 {
			units = []set{digits, wordUnits, spaces}[i%3]
			if i >= 3 {
				units = units.inverse()
			}
			return units, false
		}
		c = p.escaped(c)
	}
	// Without the u flag, no other character has an ASCII letter as its other case.
	require(c < 0x80 || p.flags&IgnoreCase == 0)
	return set{{int(c), int(c)}}, true
}

func (p *parser) escaped(c rune) rune {
	if i := strings.IndexRune("tnvfr", c); i >= 0 {
		return '\t' + rune(i)
	}
	if i := strings.IndexRune("xu", c); i >= 0 {
		size := 2 << i
		require(len(p.rest) >= size)
		unit, err := strconv.ParseUint(string(p.rest[:size]), 16, 16)
		require(err == nil)
		p.rest = p.rest[size:]
		return rune(unit)
	}
	require(c == '$' || c == '_' || !strings.ContainsRune(nameChars, c))
	return c
}

func (p *parser) folded(units set) set {
	if p.flags&IgnoreCase != 0 {
		return units.withOtherCase()
	}
	return units
}

// lengths returns bounds on the length of what the node matches.
func (n *node) lengths() (shortest, longest int) {
	switch n.kind {
	case kindUnit:
		return 1, 1
	case kindLook, kindAssert:
		return 0, 0
	case kindBackReference:
		return 0, unbounded
	}
	for i, part := range n.parts {
		short, long := part.lengths()
		if n.kind == kindChoice && i > 0 {
			shortest, longest = min(shortest, short), max(longest, long)
		} else {
			shortest, longest = min(shortest+short, unbounded), min(longest+long, unbounded)
		}
	}
	if n.kind == kindRepeat {
		return min(shortest*n.least, unbounded), min(longest*n.most, unbounded)
	}
	return shortest, longest
}
