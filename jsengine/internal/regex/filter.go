package regex

import (
	"bytes"
	"slices"
)

// The filters spare the matcher attempts that must fail. Each may let through more than can match,
// and never less.

// startFilter says where a match may start.
type startFilter struct {
	// Bit i of a unit's mask is set if the unit can be the ith of a match, for i below depth.
	masks [beyondLatin1 + 1]uint8
	depth int
	// literal is the Latin-1 text that each match starts with.
	literal []byte
	// anchored says that a match starts at 0.
	anchored bool
	// run is the class of an unbounded repeat that starts the pattern. If no match starts at a unit
	// of that class, none starts at the units of that class that follow it.
	run *class
}

func (p *Program) addFilters() {
	for pc := range p.code {
		i := &p.code[pc]
		switch i.op {
		case opFork:
			i.then = p.unitsOf(p.takers(i.target))
		case opGreedy, opLazy:
			i.then = p.unitsOf(p.takers(pc + 1))
			if i.least == i.most || i.op == opGreedy && i.then != nil && !i.class.meets(i.then) {
				i.op = opPossessive
			}
		}
	}
	p.addMasks()

	code := slices.DeleteFunc(slices.Clone(p.code), func(i instruction) bool { return i.op == opSave })
	p.start.anchored = code[0].op == opStart
	if code[0].most == unbounded && !slices.ContainsFunc(code, func(i instruction) bool { return i.op == opBackReference }) {
		p.start.run = code[0].class
	}
	for _, i := range code {
		if i.op != opUnit {
			break
		}
		unit := slices.Index(i.class.table[:], true)
		if unit < 0 || unit == beyondLatin1 || slices.Contains(i.class.table[unit+1:], true) {
			break
		}
		p.start.literal = append(p.start.literal, byte(unit))
	}
}

func (p *Program) addMasks() {
	const deepest = 8
	for takers := p.takers(0); takers != nil && p.start.depth < deepest; p.start.depth++ {
		for unit, in := range p.unitsOf(takers).table {
			if in {
				p.start.masks[unit] |= 1 << p.start.depth
			}
		}
		var next []int
		for _, pc := range takers {
			next = append(next, pc+1)
			if p.code[pc].most > 1 {
				next = append(next, pc)
			}
		}
		takers = p.takers(next...)
	}
}

// takers returns the instructions that can take the next unit, starting from those given. It
// returns nil if the match may end first, or if that is too costly to find out.
func (p *Program) takers(pending ...int) (takers []int) {
	const mostVisits = 128
	for seen := make([]int, 0, mostVisits); len(pending) > 0; {
		pc := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if slices.Contains(seen, pc) {
			continue
		}
		seen = append(seen, pc)
		switch i := &p.code[pc]; {
		case i.op == opMatch || i.op == opBackReference || len(seen) == mostVisits:
			return nil
		case i.op == opFork:
			pending = append(pending, i.target, i.other)
		case i.op == opJump || i.op == opLook:
			pending = append(pending, i.target)
		case i.class == nil:
			pending = append(pending, pc+1)
		default:
			takers = append(takers, pc)
			if i.op != opUnit && i.least == 0 {
				pending = append(pending, pc+1)
			}
		}
	}
	return takers
}

func (p *Program) unitsOf(takers []int) *class {
	if takers == nil {
		return nil
	}
	all := &class{}
	for _, pc := range takers {
		for unit, in := range &p.code[pc].class.table {
			all.table[unit] = all.table[unit] || in
		}
	}
	return all
}

// skip returns how many units of the text cannot start a match, and whether the next one may.
// If not, the text ends too soon to tell.
func skip[U Unit](f *startFilter, text []U) (count int, found bool) {
	if latin1, ok := any(text).([]byte); ok && len(f.literal) > 0 {
		if at := bytes.Index(latin1, f.literal); at >= 0 {
			return at, true
		}
		return max(len(text)-len(f.literal)+1, 0), false
	}
	// Bit i of the state is set if the last i+1 units can start a match.
	var state uint8
	complete := uint8(1) << (f.depth - 1)
	for at, unit := range text {
		state = (state<<1 | 1) & f.masks[min(int(unit), beyondLatin1)]
		if state >= complete {
			return at + 1 - f.depth, true
		}
	}
	return max(len(text)-f.depth+1, 0), false
}
