// Package diff compares two texts line by line.
//
// The modules that do this cannot be stopped, and after about a hundred edits they report all the
// rest as changed. Here the lines that occur once in each text are matched first, and only the gaps
// between them need Myers's search, so the time grows with the size and not with its square.
package diff

import (
	"slices"
	"sort"

	"codemode/jsengine/internal/native"
)

// pair is a line of the first text and its equal in the second.
type pair struct{ a, b int32 }

// matcher finds the common lines of two texts, in which equal lines have equal numbers.
type matcher struct {
	budget native.Budget
	a, b   []int32
	pairs  []pair
}

func match(budget native.Budget, a, b []int32, distinct int) []pair {
	m := matcher{budget: budget, a: a, b: b}
	from := pair{}
	for _, anchor := range m.anchors(distinct) {
		m.fill(from, anchor)
		m.pairs = append(m.pairs, anchor)
		from = pair{anchor.a + 1, anchor.b + 1}
	}
	m.fill(from, pair{int32(len(a)), int32(len(b))})
	return m.pairs
}

// anchors returns the longest series of lines that occur once in each text, in the same order.
func (m *matcher) anchors(distinct int) []pair {
	counts, placeInB := make([]pair, distinct), make([]int32, distinct)
	for _, line := range m.a {
		counts[line].a++
		m.budget.Spend(4)
	}
	for place, line := range m.b {
		counts[line].b++
		placeInB[line] = int32(place)
		m.budget.Spend(4)
	}
	// ends has, for each length, the line of a that ends such a series earliest in b.
	var ends []int32
	previous := make([]int32, len(m.a))
	for place, line := range m.a {
		if m.budget.Spend(32); counts[line] != (pair{1, 1}) {
			continue
		}
		length := sort.Search(len(ends), func(i int) bool { return placeInB[m.a[ends[i]]] > placeInB[line] })
		if length > 0 {
			previous[place] = ends[length-1]
		}
		if length == len(ends) {
			ends = append(ends, 0)
		}
		ends[length] = int32(place)
	}
	series := make([]pair, len(ends))
	for i := len(ends) - 1; i >= 0; i-- {
		if i < len(ends)-1 {
			ends[i] = previous[ends[i+1]]
		}
		series[i] = pair{ends[i], placeInB[m.a[ends[i]]]}
	}
	return series
}

// fill matches the lines from one place up to another.
func (m *matcher) fill(from, to pair) {
	for from.a < to.a && from.b < to.b {
		from = m.search(from, to)
	}
}

// maxEdits bounds one search. The next goes on from the furthest place that it reached.
const maxEdits = 256

// path is the end of a series of edits, with the common lines that follow the last of them.
type path struct {
	end    pair
	common int32
	before *path
}

// search is the greedy algorithm of Myers. It returns the place that it reached.
func (m *matcher) search(from, to pair) pair {
	follow := func(start pair, before *path) *path {
		p := &path{end: start, before: before}
		for p.end.a < to.a && p.end.b < to.b && m.a[p.end.a] == m.b[p.end.b] {
			p.end, p.common = pair{p.end.a + 1, p.end.b + 1}, p.common+1
			m.budget.Spend(1)
		}
		m.budget.Spend(32)
		return p
	}
	best := follow(from, nil)
	// paths has the furthest path of each diagonal, by its number of deletions, or nil.
	paths := []*path{best}
	for len(paths) <= maxEdits && best.end != to {
		longer := make([]*path, len(paths)+1)
		for i := range longer {
			canInsert := i < len(paths) && paths[i] != nil && paths[i].end.b < to.b
			canDelete := i > 0 && paths[i-1] != nil && paths[i-1].end.a < to.a
			switch {
			case canInsert && (!canDelete || paths[i].end.a > paths[i-1].end.a):
				longer[i] = follow(pair{paths[i].end.a, paths[i].end.b + 1}, paths[i])
			case canDelete:
				longer[i] = follow(pair{paths[i-1].end.a + 1, paths[i-1].end.b}, paths[i-1])
			default:
				continue
			}
			if end := longer[i].end; end.a+end.b > best.end.a+best.end.b {
				best = longer[i]
			}
		}
		paths = longer
	}
	first := len(m.pairs)
	for p := best; p != nil; p = p.before {
		for back := range p.common {
			m.pairs = append(m.pairs, pair{p.end.a - back - 1, p.end.b - back - 1})
		}
	}
	slices.Reverse(m.pairs[first:])
	return best.end
}
