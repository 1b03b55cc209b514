package qjs

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// step leads from a container to a member: by name if that is set, and otherwise by index.
type step struct {
	// name is the key as JSON, quotes included.
	name  []byte
	index int
	value Value
}

// noIndex marks the step to the outermost value.
const noIndex = -1

// UnsafeNumberError is a Number that the Exact style refuses.
type UnsafeNumberError struct {
	Path, Digits string
}

func (e *UnsafeNumberError) Error() string { return e.Path + " is the unsafe Number " + e.Digits }

// key returns the step as the argument of a toJSON method.
func (s step) key(in *Instance) Value {
	switch {
	case s.name != nil:
		return in.newString(s.name[1:], in.measure(s.name[1:], true), true)
	case s.index == noIndex:
		return in.NewString(nil)
	}
	return in.NewString(strconv.AppendInt(nil, int64(s.index), 10))
}

// enter adds a step to the path, unless that closes a cycle or goes too deep.
func (e *encoder) enter(at step) error {
	e.in.Spend(len(e.path))
	for i := range e.path {
		if e.path[i].value == at.value {
			return &DataError{"TypeError", fmt.Sprintf(
				"Converting circular structure to JSON: %s refers back to %s; leave that property out to break the cycle",
				describePath(append(e.path, at)), describePath(e.path[:i+1]))}
		}
	}
	if len(e.path) == MaxDepth {
		return &DataError{"RangeError", fmt.Sprintf(
			"the value is nested more than %d levels deep, at %s; flatten it", MaxDepth, describePath(e.path))}
	}
	e.path = append(e.path, at)
	return nil
}

// describePath writes a path as JavaScript would, shortened to what fits a message.
func describePath(path []step) string {
	const maxSteps, maxName = 12, 60
	var text strings.Builder
	for i, s := range path[1:] {
		if i >= maxSteps/2 && i < len(path)-1-maxSteps/2 {
			if i == maxSteps/2 {
				text.WriteString("…")
			}
			continue
		}
		switch name := string(s.name); {
		case s.name == nil:
			fmt.Fprintf(&text, "[%d]", s.index)
		case len(name) > maxName:
			fmt.Fprintf(&text, `[%s…"]`, strings.ToValidUTF8(name[:maxName], ""))
		case isIdentifier(name[1 : len(name)-1]):
			text.WriteString("." + name[1:len(name)-1])
		default:
			text.WriteString("[" + name + "]")
		}
	}
	if text.Len() == 0 {
		return "the value itself"
	}
	return strings.TrimPrefix(text.String(), ".")
}

func isIdentifier(name string) bool {
	for i, r := range name {
		if r != '_' && r != '$' && !unicode.IsLetter(r) && (i == 0 || !unicode.IsDigit(r)) {
			return false
		}
	}
	return name != ""
}
