package qjs

import (
	"codemode/jsengine/internal/regex"
)

// regExp is a RegExp object of the built-in class, with no property of its own but a writable
// lastIndex that holds an integer.
type regExp struct {
	object, flags uint32
	lastIndex     int
	program       *regex.Program
}

func (in *Instance) regExpOf(v Value) (regExp, bool) {
	if in.classOf(v) != classRegExp || in.u32(v.pointer()+objectShape) != in.u32(in.ctx+contextRegExpShape) {
		return regExp{}, false
	}
	object := v.pointer()
	bytecode, _ := in.chars(in.u32(object + regExpBytecode))
	flags, lastIndex := uint32(bytecode[0])|uint32(bytecode[1])<<8, in.slot(object, 0)
	if lastIndex.tag() != tagInt || flags&(regExpUnicode|regExpUnicodeSets|regExpIndices) != 0 {
		return regExp{}, false
	}
	pattern, _ := in.flatText(box(tagString, in.u32(object+regExpPattern)))
	program := in.programs.get(in, pattern, flags)
	return regExp{object, flags, max(int(int32(lastIndex)), 0), program}, program != nil
}

func (in *Instance) setLastIndex(re regExp, index int) {
	in.setValue(in.u32(re.object+objectProps), smallInt(index))
}

// programCache holds the patterns that a run has used, by their flags and text. Nil stands for one
// that is left to QuickJS.
type programCache struct {
	byKey map[string]*regex.Program
	size  int
	key   []byte
}

func (c *programCache) get(in *Instance, pattern text, flags uint32) *regex.Program {
	if pattern.len() > regex.MaxPattern {
		return nil
	}
	var regexFlags regex.Flags
	for _, f := range [...]struct {
		quickJS uint32
		ours    regex.Flags
	}{{regExpIgnoreCase, regex.IgnoreCase}, {regExpMultiline, regex.Multiline}, {regExpDotAll, regex.DotAll}} {
		if flags&f.quickJS != 0 {
			regexFlags |= f.ours
		}
	}
	c.key = append(append(c.key[:0], byte(regexFlags), byte(pattern.size(1))), pattern.chars...)
	program, known := c.byKey[string(c.key)]
	if known {
		return program
	}
	const mostBytes, perEntry = 1 << 20, 256
	if c.byKey == nil || c.size > mostBytes {
		c.byKey, c.size = map[string]*regex.Program{}, 0
	}
	units := make([]rune, pattern.len())
	for i := range units {
		units[i] = rune(pattern.unit(i))
	}
	program = regex.Compile(units, regexFlags)
	c.byKey[string(c.key)] = program
	c.size += perEntry + len(c.key)
	if program != nil {
		c.size += program.Size()
	}
	in.Spend(workChunk)
	return program
}

// matchMeter is the instance as the matcher's meter.
type matchMeter struct{ *Instance }

func (m matchMeter) Require(bytes int) { m.require(bytes) }

// find leaves the captures in the matcher.
func (in *Instance) find(re regExp, t text, from int) (found bool) {
	in.matching = true
	if sticky := re.flags&regExpSticky != 0; t.wide {
		found = regex.Find(&in.matcher, re.program, t.units(), from, sticky)
	} else {
		found = regex.Find(&in.matcher, re.program, t.chars, from, sticky)
	}
	in.matching = false
	return found
}

// Matching reports whether a fast path is matching a regular expression.
func (in *Instance) Matching() bool { return in.matching }

// exec is find from lastIndex on, for the flags that ask for that.
func (in *Instance) exec(re regExp, t text) bool {
	if re.flags&(regExpGlobal|regExpSticky) == 0 {
		return in.find(re, t, 0)
	}
	found, end := in.find(re, t, re.lastIndex), 0
	if found {
		end = in.matcher.Captures[1]
	}
	in.setLastIndex(re, end)
	return found
}

func (in *Instance) capture(t text, i int) Value {
	if end := in.matcher.Captures[2*i+1]; end >= 0 {
		return in.substring(t, in.matcher.Captures[2*i], end)
	}
	return Undefined
}

func (in *Instance) regExpTest(this Value, args arguments) Value {
	t, isText := in.textOf(in.argument(args, 0))
	re, isRegExp := in.regExpOf(this)
	if !isText || !isRegExp || !in.isOriginal(originalExec) {
		return declined
	}
	return Bool(in.exec(re, t))
}

func (in *Instance) regExpExec(this Value, args arguments) Value {
	t, isText := in.textOf(in.argument(args, 0))
	re, isRegExp := in.regExpOf(this)
	if !isText || !isRegExp {
		return declined
	}
	return in.execResult(re, t)
}

func (in *Instance) execResult(re regExp, t text) Value {
	if !in.exec(re, t) {
		return Null
	}
	var room [16]Value
	captures := room[:0]
	for i := range re.program.Names {
		captures = append(captures, in.capture(t, i))
	}
	groups := Undefined
	if re.flags&regExpNamedGroups != 0 {
		groups = in.namedGroups(re.program.Names, captures)
	}
	return in.newArrayOf(in.u32(in.ctx+contextMatchShape), captures,
		[]Value{smallInt(len(captures)), smallInt(in.matcher.Captures[0]), in.Dup(t.value()), groups})
}

func (in *Instance) namedGroups(names []string, captures []Value) Value {
	var keyRoom [128]byte
	var room [16]Value
	keys, values := append(keyRoom[:0], keysOfGroups), room[:0]
	for i, name := range names {
		if name != "" {
			keys = append(append(keys, name...), 0)
			values = append(values, in.Dup(captures[i]))
		}
	}
	if groups, known := in.objectOfKnownShape(keys, values); known {
		return groups
	}
	groups := Value(in.callContext(fnNewObjectOf, uint64(Null)))
	if groups == Thrown {
		panic(ErrOutOfMemory)
	}
	for i, name := range names {
		if name != "" {
			in.define(groups, in.latin1String([]byte(name)), captures[i])
		}
	}
	in.learnShape(keys, groups, len(values))
	return groups
}

func (in *Instance) stringMatch(this Value, args arguments) Value {
	t, isText := in.textOf(this)
	re, isRegExp := in.regExpOf(in.argument(args, 0))
	if !isText || !isRegExp || !in.isOriginal(originalRegExp) {
		return declined
	}
	if re.flags&regExpGlobal == 0 {
		return in.execResult(re, t)
	}
	in.setLastIndex(re, 0)
	var room [16]Value
	matches, s := room[:0], search{regExp: re}
	for from := 0; in.next(&s, t, from); from = s.after() {
		matches = in.push(matches, in.substring(t, s.start, s.end))
	}
	if len(matches) == 0 {
		return Null
	}
	return in.NewArray(matches...)
}

// search is what split and replace look for, a RegExp or else a needle, and where it was last found.
type search struct {
	regExp
	needle     needle
	start, end int
}

func (in *Instance) searchOf(v Value, within text, buffer []byte) (search, bool) {
	if re, ok := in.regExpOf(v); ok {
		return search{regExp: re}, re.flags&regExpSticky == 0 && in.isOriginal(originalRegExp)
	}
	n, ok := in.needleOf(v, within, buffer)
	return search{needle: n}, ok
}

func (in *Instance) next(s *search, t text, from int) bool {
	if s.program == nil {
		s.start = in.index(t, s.needle, from)
		s.end = s.start + s.needle.len()
		return s.start >= 0
	}
	if !in.find(s.regExp, t, from) {
		return false
	}
	s.start, s.end = in.matcher.Captures[0], in.matcher.Captures[1]
	return true
}

// after returns where to look for the next match.
func (s *search) after() int { return max(s.end, s.start+1) }

// captureCount includes the whole match.
func (s *search) captureCount() int {
	if s.program == nil {
		return 1
	}
	return len(s.program.Names)
}
