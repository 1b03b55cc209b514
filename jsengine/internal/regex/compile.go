// Package regex matches JavaScript's regular expressions by backtracking, with the results that the
// language specifies. It takes the patterns that scripts commonly use and declines the rest, which
// QuickJS then matches:
//
//   - the u, v and d flags, and modifiers
//   - the i flag with a back reference or with a character beyond ASCII
//   - a repeated group that can match nothing
//   - a capture in a lookahead or lookbehind, and a lookbehind of varying length
//   - rare escapes, duplicate names, and very large patterns
package regex

// Flags are those of a pattern that change what it matches.
type Flags uint8

// The flags i, m and s.
const (
	IgnoreCase Flags = 1 << iota
	Multiline
	DotAll
)

// MaxPattern is the length of the longest pattern that Compile takes.
const MaxPattern = 1024

const maxInstructions = 1024

type op uint8

const (
	opMatch op = iota
	// opUnit takes one unit of its class.
	opUnit
	// opGreedy, opPossessive and opLazy take from least to most units of their class. opPossessive
	// is an opGreedy that would gain nothing by giving any back.
	opGreedy
	opPossessive
	opLazy
	// opFork goes to target, and failing that to other.
	opFork
	opJump
	// opSave notes the position in a slot of the captures, and opForget clears one.
	opSave
	opForget
	opBackReference
	// opLook matches the instructions that follow it, from least units back, and goes on at target.
	opLook
	opStart
	opEnd
	opLineStart
	opLineEnd
	opBoundary
	opNoBoundary
)

type instruction struct {
	op            op
	negated       bool
	least, most   int
	target, other int
	slot          int
	class         *class
	// then holds each unit that can come next, after a repeat or at a fork's target. It is nil
	// when the match may end there.
	then *class
}

// Program is a compiled pattern. It does not change, and is safe for concurrent use.
type Program struct {
	// Names has an entry for each capture, the whole match first. Most are empty.
	Names []string

	code  []instruction
	start startFilter
}

// Compile returns nil for a pattern that it declines. The pattern is UTF-16 code units, and must
// be valid without the u and v flags.
func Compile(pattern []rune, flags Flags) (program *Program) {
	defer func() {
		if cause := recover(); cause != nil && cause != (unsupported{}) {
			panic(cause)
		}
	}()
	require(len(pattern) <= MaxPattern)
	parser := parser{rest: pattern, flags: flags, names: []string{""}}
	tree := parser.choice()
	require(len(parser.rest) == 0)
	p := &Program{Names: parser.names}
	p.compile(tree)
	p.emit(instruction{op: opMatch})
	p.addFilters()
	return p
}

// Size returns about how many bytes the program takes.
func (p *Program) Size() int {
	const perInstruction = 512
	return perInstruction * (len(p.code) + 1)
}

func (p *Program) emit(i instruction) int {
	require(len(p.code) < maxInstructions)
	p.code = append(p.code, i)
	return len(p.code) - 1
}

func (p *Program) compile(n *node) {
	switch n.kind {
	case kindUnit:
		p.emit(instruction{op: opUnit, class: newClass(n.units)})
	case kindSequence:
		for _, part := range n.parts {
			p.compile(part)
		}
	case kindChoice:
		p.compileChoice(n.parts)
	case kindRepeat:
		p.compileRepeat(n)
	case kindCapture:
		p.emit(instruction{op: opSave, slot: 2 * n.index})
		p.compile(n.parts[0])
		p.emit(instruction{op: opSave, slot: 2*n.index + 1})
	case kindLook:
		look := p.emit(instruction{op: opLook, negated: n.negated})
		if n.behind {
			shortest, longest := n.parts[0].lengths()
			require(shortest == longest)
			p.code[look].least = shortest
		}
		p.compile(n.parts[0])
		p.emit(instruction{op: opMatch})
		p.code[look].target = len(p.code)
	case kindAssert:
		p.emit(instruction{op: n.assertion})
	case kindBackReference:
		p.emit(instruction{op: opBackReference, slot: 2 * n.index})
	}
}

func (p *Program) compileChoice(choices []*node) {
	var jumps []int
	for _, choice := range choices[:len(choices)-1] {
		fork := p.emit(instruction{op: opFork, target: len(p.code) + 1})
		p.compile(choice)
		jumps = append(jumps, p.emit(instruction{op: opJump}))
		p.code[fork].other = len(p.code)
	}
	p.compile(choices[len(choices)-1])
	for _, jump := range jumps {
		p.code[jump].target = len(p.code)
	}
}

// compileRepeat writes a counted group out as often as it may match.
func (p *Program) compileRepeat(n *node) {
	body := n.parts[0]
	if body.kind == kindUnit {
		repeat := instruction{op: opGreedy, class: newClass(body.units), least: n.least, most: n.most}
		if n.lazy {
			repeat.op = opLazy
		}
		p.emit(repeat)
		return
	}
	turn := func() {
		p.forgetCaptures(body)
		p.compile(body)
	}
	for range n.least {
		turn()
	}
	var forks []int
	for count := n.least; count < n.most; count++ {
		forks = append(forks, p.emit(instruction{op: opFork}))
		turn()
		if n.most == unbounded {
			p.emit(instruction{op: opJump, target: forks[0]})
			break
		}
	}
	for _, at := range forks {
		fork := &p.code[at]
		fork.target, fork.other = at+1, len(p.code)
		if n.lazy {
			fork.target, fork.other = fork.other, fork.target
		}
	}
}

// forgetCaptures clears what an earlier turn has captured. A capture with no end is unset.
func (p *Program) forgetCaptures(n *node) {
	if n.kind == kindCapture {
		p.emit(instruction{op: opForget, slot: 2*n.index + 1})
	}
	for _, part := range n.parts {
		p.forgetCaptures(part)
	}
}
