package qjs

import (
	"bytes"
	"encoding/binary"
	"math"
	"regexp"
)

// Frame is a function call that is under way.
type Frame struct {
	// File is empty for a built-in, which has a Name instead.
	File, Name   string
	Line, Column int
	// LongestText is the length of the longest string among the arguments and variables.
	LongestText int
}

// Frames returns the innermost calls, innermost first. It only reads the heap, so it is safe at
// any checkpoint.
func (in *Instance) Frames() []Frame {
	const usual, most = 8, 32
	frames := make([]Frame, 0, usual)
	for frame := in.u32(in.rt + runtimeFrame); frame != 0 && len(frames) < most; frame = in.u32(frame + framePrevious) {
		if code := in.frameCode(frame); code != 0 {
			frames = append(frames, in.bytecodeFrame(frame, code))
		} else {
			frames = append(frames, Frame{Name: in.shortText(in.Member(in.value(frame+frameFunction), "name"))})
		}
	}
	return frames
}

// frameCode returns a frame's JSFunctionBytecode, or 0 for a built-in.
func (in *Instance) frameCode(frame uint32) uint32 {
	switch function := in.value(frame + frameFunction); in.classOf(function) {
	case classFunction, classGeneratorFunction, classAsyncFunction, classAsyncGeneratorFunction:
		return in.u32(function.pointer() + functionCode)
	}
	return 0
}

func (in *Instance) shortText(v Value) string {
	const longest = 64
	if v.tag() != tagString {
		return ""
	}
	chars, wide := in.chars(v.pointer())
	if wide || len(chars) > longest {
		return ""
	}
	return string(chars)
}

func (in *Instance) bytecodeFrame(frame, code uint32) Frame {
	f := Frame{File: in.shortText(box(tagString, in.atomString(in.u32(code+codeFile))))}
	offset := in.u32(frame+framePC) - in.u32(code+codeBytes) - 1
	if offset >= in.u32(code+codeLength) {
		offset = 0 // The function has noted no position yet.
	}
	var nextLine int
	f.Line, f.Column, nextLine = in.position(code, offset)
	if frame == in.seek.frame {
		f.Line, f.Column = in.loopLine(code, f.Line, nextLine), 1
	}
	f.LongestText = max(
		in.longestText(in.u32(frame+frameArguments), in.u16(code+codeArgumentCount)),
		in.longestText(in.u32(frame+frameVariables), in.u16(code+codeVariableCount)))
	return f
}

func (in *Instance) longestText(values, count uint32) (longest int) {
	for i := range count {
		// A rope starts with its length, as a string does.
		if v := in.value(values + valueSize*i); v.IsString() {
			longest = max(longest, int(in.u32(v.pointer()+stringLength)&^stringWide))
		}
	}
	return longest
}

// position looks an offset in the bytecode up in the function's table of lines. It also returns the
// line of the next entry, or math.MaxInt.
func (in *Instance) position(code, offset uint32) (line, column, nextLine int) {
	table := in.span(in.u32(code+codeLines), in.u32(code+codeLinesLength))
	unsigned := func() int {
		n, size := binary.Uvarint(table)
		table = table[size:]
		return int(n)
	}
	signed := func() int {
		n := unsigned()
		return n>>1 ^ -(n & 1)
	}
	line, column = int(in.u32(code+codeLine)), int(in.u32(code+codeColumn))
	for at := 0; len(table) > 0; {
		short := int(table[0]) - 1
		table = table[1:]
		size, lines := short/linesPerStep, short%linesPerStep-1
		if short < 0 {
			size, lines = unsigned(), signed()
		}
		at += size
		if int(offset) < at {
			return line, column, line + lines
		}
		line, column = line+lines, column+signed()
	}
	return line, column, math.MaxInt
}

// loopLine returns the last line within a range that starts a loop, or else the first line. An
// interrupt comes at the head of a loop, for which the table of lines has no entry.
func (in *Instance) loopLine(code uint32, first, last int) int {
	loopKeyword := regexp.MustCompile(`\b(for|while) ?\(|\bdo ?\{`)
	found, line := first, int(in.u32(code+codeLine))
	for text := range bytes.Lines(window(in.span(in.u32(code+codeSource), in.u32(code+codeSourceLength)))) {
		if first <= line && line <= last && loopKeyword.Match(text) {
			found = line
		}
		line++
	}
	return found
}

// seek is a search for the exact position of the innermost function. QuickJS notes a position only
// at calls and when it throws, so a loop of plain arithmetic has none. The search has QuickJS
// interrupt the script, and looks again after each unit of fuel.
type seek struct {
	frame, formerPC uint32
	steps           int
}

// SeekPosition prepares Frames for an instance that is about to be stopped for good. While it
// returns true, let the instance go on to its next checkpoint and call it again.
func (in *Instance) SeekPosition() bool {
	const mostSteps = 4096
	top := in.u32(in.rt + runtimeFrame)
	if in.seek.steps == 0 {
		if top == 0 || in.frameCode(top) == 0 {
			return false
		}
		in.seek.frame, in.seek.formerPC = top, in.u32(top+framePC)
		in.setU32(top+framePC, 0)
		in.setU32(in.ctx+contextInterruptCounter, 0)
		in.call(fnInterrupt, 1)
	}
	in.seek.steps++
	if top != in.seek.frame || in.u32(top+framePC) != 0 {
		return false
	}
	if in.seek.steps == mostSteps { // It is one long operation, such as a power of BigInts.
		in.setU32(top+framePC, in.seek.formerPC)
		in.seek.frame = 0
	}
	return in.seek.frame != 0
}
