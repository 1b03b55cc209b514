package jsengine

import (
	"fmt"
	"slices"
	"strings"

	"codemode/jsengine/internal/qjs"
)

// CPULimitError is ErrCPULimit with what the script was doing at that moment.
type CPULimitError struct {
	// Stack has the script's innermost calls, one a line, as in "    at script:3:14".
	Stack string
	// Builtin names the built-in that the script's line had called, such as "sort" or "includes".
	// It is empty if the script's own code was running.
	Builtin string
	// InRegExp says that the built-in was matching a regular expression.
	InRegExp bool
	// OverText says that the script's own code was running in a function that holds a long string.
	// That is nearly always a loop that reads or builds a text character by character.
	OverText bool
}

func (e *CPULimitError) Error() string { return ErrCPULimit.Error() }

func (e *CPULimitError) Unwrap() error { return ErrCPULimit }

// stopAtCPULimit ends the VM. It returns while the exact position is still being sought, for a few
// microseconds in which the script can reach no host.
func (vm *VM) stopAtCPULimit() {
	vm.ended = ErrCPULimit
	if !vm.js.SeekPosition() {
		vm.stopIf(cpuLimitAt(vm.js.Frames(), vm.js.Matching()))
	}
}

var regExpBuiltins = []string{
	"exec", "test", "[Symbol.match]", "[Symbol.matchAll]", "[Symbol.replace]", "[Symbol.search]", "[Symbol.split]",
}

func cpuLimitAt(frames []qjs.Frame, matching bool) error {
	const longText = 64 << 10
	first := slices.IndexFunc(frames, func(f qjs.Frame) bool { return strings.HasPrefix(f.File, ScriptName) })
	if first < 0 {
		return ErrCPULimit
	}
	err := &CPULimitError{Stack: string(scriptStack(frames)), InRegExp: matching, OverText: first == 0 && frames[0].LongestText >= longText}
	for _, f := range frames[:first] {
		err.Builtin = f.Name
		err.InRegExp = err.InRegExp || slices.Contains(regExpBuiltins, f.Name)
	}
	return err
}

func scriptStack(frames []qjs.Frame) (stack []byte) {
	for _, f := range frames {
		if strings.HasPrefix(f.File, ScriptName) {
			stack = fmt.Appendf(stack, "    at %s:%d:%d\n", f.File, f.Line, f.Column)
		}
	}
	return stack
}
