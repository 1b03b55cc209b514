package regex

import "slices"

// Unit is a character of a string: Latin-1, or a UTF-16 code unit.
type Unit interface{ byte | uint16 }

// Meter holds a Matcher to a script's limits. Either method may panic.
type Meter interface {
	// Spend is told of work, in about the time that handling so many bytes takes.
	Spend(bytes int)
	// Require is asked before the matcher holds that many bytes.
	Require(bytes int)
}

// Matcher is the working memory of one match at a time.
type Matcher struct {
	Meter Meter
	// Captures has the start and the end of each capture of the last match. An end of -1 means
	// that the capture is unset.
	Captures []int

	code    []instruction
	choices []choice
	work    int
}

// choice is a point to come back to when a match fails.
type choice struct {
	// pc is where to go on, or for undoing a change of the captures the complement of its slot.
	pc, pos int32
	// bound is how far the repeat at pc can give back or take more. Without a repeat it is -1.
	bound int32
}

// stride is how much work is done between two calls of Spend.
const stride = 32 << 10

func (m *Matcher) spend(work int) {
	m.work += work
	if m.work >= stride {
		m.report()
	}
}

//go:noinline
func (m *Matcher) report() {
	m.Meter.Spend(m.work)
	m.work = 0
}

func (m *Matcher) push(pc, pos, bound int) {
	if len(m.choices) == cap(m.choices) {
		m.grow()
	}
	m.choices = append(m.choices, choice{int32(pc), int32(pos), int32(bound)})
}

func (m *Matcher) grow() {
	const choiceSize, least = 12, 64
	size := 2*len(m.choices) + least
	m.Meter.Require(choiceSize * size)
	grown := make([]choice, 0, size)
	for piece := range slices.Chunk(m.choices, stride) {
		grown = append(grown, piece...)
		m.spend(len(piece))
	}
	m.choices = grown
}

// Rest lets go of the memory that a long match has needed.
func (m *Matcher) Rest() {
	if cap(m.choices) > 1<<10 {
		m.choices = nil
	}
}

// Find looks for the first match that starts at or, unless sticky, after the position from.
func Find[U Unit](m *Matcher, p *Program, text []U, from int, sticky bool) bool {
	m.code, m.choices, m.Captures = p.code, m.choices[:0], m.Captures[:0]
	for range p.Names {
		m.Captures = append(m.Captures, -1, -1)
	}
	once := sticky || p.start.anchored
	for start := from; start <= len(text); start++ {
		for found := once || p.start.depth == 0; !found; {
			end := min(start+stride, len(text))
			var skipped int
			skipped, found = skip(&p.start, text[start:end])
			m.spend(skipped)
			start += skipped
			if !found && end == len(text) {
				return false
			}
		}
		if end := run(m, text, 0, start); end >= 0 {
			m.Captures[0], m.Captures[1] = start, end
			return true
		}
		if once {
			break
		}
		if p.start.run != nil {
			start = take(m, p.start.run, text, start)
		}
	}
	return false
}

// take returns the position of the first unit from pos on that is not of the class.
func take[U Unit](m *Matcher, c *class, text []U, pos int) int {
	for {
		from, piece := pos, text[:min(pos+stride, len(text))]
		for pos < len(piece) && c.has(int(piece[pos])) {
			pos++
		}
		m.spend(pos - from)
		if pos < from+stride {
			return pos
		}
	}
}

func allows[U Unit](then *class, text []U, pos int) bool {
	return then == nil || pos < len(text) && then.table[min(int(text[pos]), beyondLatin1)]
}

func isAt[U Unit](c *class, text []U, pos int) bool {
	return uint(pos) < uint(len(text)) && c.has(int(text[pos]))
}

// run returns where the match that starts at pos ends, or -1. A failure leaves the captures as they were.
func run[U Unit](m *Matcher, text []U, pc, pos int) int {
	const stepWork = 4
	code, base := m.code, len(m.choices)
	for steps := 0; ; steps++ {
		i, matches := &code[pc], true
		pc++
		switch i.op {
		case opMatch:
			m.choices = m.choices[:base]
			m.spend(stepWork * (steps + 1))
			return pos
		case opUnit:
			matches = pos < len(text) && i.class.has(int(text[pos]))
			pos++
		case opPossessive, opGreedy:
			least := pos + i.least
			pos = take(m, i.class, text[:min(pos+i.most, len(text))], pos)
			matches = pos >= least
			if i.op == opGreedy && pos > least {
				m.push(pc-1, pos, least)
			}
		case opLazy:
			least, most := pos+i.least, min(pos+i.most, len(text))
			pos = take(m, i.class, text[:min(least, len(text))], pos)
			matches = pos == least
			if matches && pos < most {
				m.push(pc-1, pos, most)
			}
		case opFork:
			pc = i.other
			if allows(i.then, text, pos) {
				m.push(i.other, pos, -1)
				pc = i.target
			}
		case opJump:
			pc = i.target
			m.spend(stepWork * steps)
			steps = 0
		case opSave:
			m.push(^i.slot, m.Captures[i.slot], -1)
			m.Captures[i.slot] = pos
		case opForget:
			m.push(^i.slot, m.Captures[i.slot], -1)
			m.Captures[i.slot] = -1
		case opBackReference:
			if end := m.Captures[i.slot+1]; end >= 0 {
				captured := text[m.Captures[i.slot]:end]
				matches = pos+len(captured) <= len(text) && slices.Equal(captured, text[pos:pos+len(captured)])
				pos += len(captured)
				m.spend(len(captured))
			}
		case opLook:
			matches = (pos >= i.least && run(m, text, pc, pos-i.least) >= 0) != i.negated
			pc = i.target
		case opStart:
			matches = pos == 0
		case opEnd:
			matches = pos == len(text)
		case opLineStart:
			matches = pos == 0 || isAt(lineBreakClass, text, pos-1)
		case opLineEnd:
			matches = pos == len(text) || isAt(lineBreakClass, text, pos)
		case opBoundary, opNoBoundary:
			matches = (isAt(wordClass, text, pos-1) != isAt(wordClass, text, pos)) == (i.op == opBoundary)
		}
		if !matches {
			m.spend(stepWork * (steps + 1))
			steps = 0
			pc, pos = backtrack(m, text, base)
			if pc < 0 {
				return -1
			}
		}
	}
}

// backtrack takes the latest choice that is still open. If there is none, pc is -1.
func backtrack[U Unit](m *Matcher, text []U, base int) (pc, pos int) {
	for len(m.choices) > base {
		top := &m.choices[len(m.choices)-1]
		pc, pos = int(top.pc), int(top.pos)
		if top.bound >= 0 {
			pos = otherLength(m, &m.code[pc], text, pos, int(top.bound))
			if pos >= 0 {
				top.pos = int32(pos)
				return pc + 1, pos
			}
		}
		m.choices = m.choices[:len(m.choices)-1]
		switch {
		case pc < 0:
			m.Captures[^pc] = pos
		case top.bound < 0:
			return pc, pos
		}
	}
	return -1, 0
}

// otherLength returns the next position at which a repeat that ends at pos may end instead, or -1.
func otherLength[U Unit](m *Matcher, repeat *instruction, text []U, pos, bound int) int {
	for pos != bound {
		from := pos
		if repeat.op == opGreedy {
			pos--
			for least := max(bound, pos-stride); pos > least && !allows(repeat.then, text, pos); {
				pos--
			}
		} else {
			for most := min(bound, pos+stride); pos < most; {
				if !repeat.class.has(int(text[pos])) {
					m.spend(pos - from)
					return -1
				}
				pos++
				if allows(repeat.then, text, pos) {
					break
				}
			}
		}
		m.spend(max(pos-from, from-pos))
		if allows(repeat.then, text, pos) {
			return pos
		}
	}
	return -1
}
