package regex

import (
	"cmp"
	"slices"
)

// span is the code units from first to last, both included.
type span struct{ first, last int }

// set is spans in order, none of which touch.
type set []span

const lastUnit = 0xffff

var (
	digits     = set{{'0', '9'}}
	wordUnits  = set{{'0', '9'}, {'A', 'Z'}, {'_', '_'}, {'a', 'z'}}
	lineBreaks = set{{'\n', '\n'}, {'\r', '\r'}, {0x2028, 0x2029}}
	anyUnit    = set{{0, lastUnit}}
	spaces     = set{
		{'\t', '\r'}, {' ', ' '}, {0xa0, 0xa0}, {0x1680, 0x1680}, {0x2000, 0x200a}, {0x2028, 0x2029},
		{0x202f, 0x202f}, {0x205f, 0x205f}, {0x3000, 0x3000}, {0xfeff, 0xfeff},
	}

	wordClass, lineBreakClass, spaceClass = newClass(wordUnits), newClass(lineBreaks), newClass(spaces)
)

// IsSpace reports whether JavaScript counts the code unit as white space or as a line break.
func IsSpace(unit int) bool { return spaceClass.has(unit) }

func union(spans ...span) set {
	var s set
	for _, next := range slices.SortedFunc(slices.Values(spans), func(a, b span) int { return cmp.Compare(a.first, b.first) }) {
		if n := len(s); n > 0 && next.first <= s[n-1].last+1 {
			s[n-1].last = max(s[n-1].last, next.last)
		} else {
			s = append(s, next)
		}
	}
	return s
}

func (s set) inverse() set {
	inverse, next := set{}, 0
	for _, r := range s {
		if r.first > next {
			inverse = append(inverse, span{next, r.first - 1})
		}
		next = r.last + 1
	}
	if next <= lastUnit {
		inverse = append(inverse, span{next, lastUnit})
	}
	return inverse
}

// withOtherCase adds the other case of each ASCII letter.
func (s set) withOtherCase() set {
	all := slices.Clone(s)
	for _, r := range s {
		for _, letters := range []span{{'A', 'Z'}, {'a', 'z'}} {
			if first, last := max(r.first, letters.first), min(r.last, letters.last); first <= last {
				all = append(all, span{first ^ 0x20, last ^ 0x20})
			}
		}
	}
	return union(all...)
}

// beyondLatin1 is the one index of a table that all larger code units share.
const beyondLatin1 = 0x100

// class is a set that is quick to ask.
type class struct {
	table [beyondLatin1 + 1]bool
	// mixed is the set, if it holds some but not all of the units beyond Latin-1.
	mixed set
}

func newClass(s set) *class {
	c := &class{}
	for _, r := range s {
		for unit := min(r.first, beyondLatin1); unit <= min(r.last, beyondLatin1); unit++ {
			c.table[unit] = true
		}
		if r.last >= beyondLatin1 && (r.first > beyondLatin1 || r.last < lastUnit) {
			c.mixed = s
		}
	}
	return c
}

func (c *class) has(unit int) bool {
	if unit < beyondLatin1 {
		return c.table[byte(unit)]
	}
	return c.hasWide(unit)
}

func (c *class) hasWide(unit int) bool {
	if c.mixed == nil {
		return c.table[beyondLatin1]
	}
	i, _ := slices.BinarySearchFunc(c.mixed, unit, func(r span, unit int) int { return r.last - unit })
	return i < len(c.mixed) && c.mixed[i].first <= unit
}

// meets reports whether two classes may have a unit in common.
func (c *class) meets(other *class) bool {
	for i, in := range c.table {
		if in && other.table[i] {
			return true
		}
	}
	return false
}
