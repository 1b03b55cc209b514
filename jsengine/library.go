package jsengine

import (
	"errors"
	"fmt"
	"slices"

	"codemode/jsengine/internal/native"
	"codemode/jsengine/internal/qjs"
)

// libraryFunction is Go code that the platform's JavaScript finds by name. platform/platform.d.ts
// has the types of the arguments and results.
type libraryFunction struct {
	name string
	call func(*libraryCall) (qjs.Value, error)
}

// The operation of a function is its place in this list, counted down from opLibrary. Raise
// stateVersion when the order changes.
var libraryFunctions = []libraryFunction{
	{"compare", (*libraryCall).compare},
	{"formatNumber", (*libraryCall).formatNumber},
	{"formatDate", (*libraryCall).formatDate},
	{"resolveOptions", (*libraryCall).resolveOptions},
	{"supportedLocales", (*libraryCall).supportedLocales},
	{"zoneChanges", (*libraryCall).zoneChanges},
	{"fromWallTime", (*libraryCall).fromWallTime},
	{"parseWallTime", (*libraryCall).parseWallTime},
	{"parseCSV", (*libraryCall).parseCSV},
	{"writeCSV", (*libraryCall).writeCSV},
	{"parseYAML", (*libraryCall).parseYAML},
	{"writeYAML", (*libraryCall).writeYAML},
	{"parseDocument", (*libraryCall).parseDocument},
	{"readNode", (*libraryCall).readNode},
	{"searchNodes", (*libraryCall).searchNodes},
	{"digest", (*libraryCall).digest},
	{"gunzip", (*libraryCall).gunzip},
	{"indexOfBytes", (*libraryCall).indexOfBytes},
	{"diff", (*libraryCall).diff},
}

const opLibrary platformOp = -1000

func findLibraryFunction(name string) qjs.Value {
	place := slices.IndexFunc(libraryFunctions, func(f libraryFunction) bool { return f.name == name })
	return qjs.Number(float64(int(opLibrary) - place))
}

// libraryState is what Go keeps for a VM's library. None of it is needed after a snapshot.
type libraryState struct {
	formats formats
	// calls has one for each level of host calls, so that a call allocates nothing.
	calls []*libraryCall
	// readsWallTime is set while QuickJS parses a date, when it asks for the offset at a local time.
	readsWallTime bool
}

// libraryCall is one call of a library function, and its [native.Budget].
type libraryCall struct {
	*VM
	args [5]Value
	held int
}

func (vm *VM) callLibrary(op platformOp, args []Value) (qjs.Value, error) {
	place := int(opLibrary - op)
	if place >= len(libraryFunctions) {
		return qjs.Undefined, fmt.Errorf("there is no platform operation %d", op)
	}
	for len(vm.library.calls) < vm.nesting {
		vm.library.calls = append(vm.library.calls, new(libraryCall))
	}
	c := vm.library.calls[vm.nesting-1]
	*c = libraryCall{VM: vm}
	copy(c.args[:], args)
	result, err := libraryFunctions[place].call(c)
	vm.js.Hold(-c.held)
	if err == nil {
		return result, nil
	}
	if fault, ok := errors.AsType[*native.Error](err); ok {
		return qjs.Undefined, &Exception{Name: fault.Class, Message: fault.Message}
	}
	return qjs.Undefined, vm.publicError(err)
}

func (c *libraryCall) Spend(bytes int) { c.js.Spend(bytes) }

func (c *libraryCall) Hold(bytes int) {
	c.held += bytes
	c.js.Hold(bytes)
}

// text returns an argument that is a string.
func (c *libraryCall) text(i int) []byte {
	text := c.js.Text(c.args[i].js)
	c.Hold(len(text))
	return text
}

// json returns an argument as JSON, or nil if it is undefined.
func (c *libraryCall) json(i int) ([]byte, error) {
	if c.args[i].IsUndefined() {
		return nil, nil
	}
	text, err := c.js.Encode(c.args[i].js, qjs.Readable, "")
	c.Hold(len(text))
	return text, err
}
