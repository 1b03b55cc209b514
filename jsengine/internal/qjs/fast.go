package qjs

import (
	"fmt"
	"strings"

	"github.com/tetratelabs/wazero/api"

	"codemode/jsengine/internal/rewrite"
)

// A fast path is Go code that does a built-in's work straight on the heap. It takes only the common
// calls, in which no conversion, getter or replaced method could run a script's code. For any other
// it returns declined, before it has changed anything, and QuickJS's own code runs. The function
// objects are QuickJS's own, so a script cannot tell the difference.
type fastPath struct {
	// name is the built-in's. Where several have it, the one meant is listed nearest to neighbour.
	name, neighbour string
	run             func(in *Instance, this Value, args arguments) Value
}

const (
	ofString = "charCodeAt"
	ofRegExp = "exec"
	ofArray  = "toSpliced"
	ofObject = "fromEntries"
	ofNumber = "toFixed"
	ofDate   = "UTC"
	ofGlobal = "parseFloat"
)

var fastPaths = []fastPath{
	{"indexOf", ofString, (*Instance).stringIndexOf},
	{"includes", ofString, (*Instance).stringIncludes},
	{"split", ofString, (*Instance).stringSplit},
	{"trim", ofString, (*Instance).stringTrim},
	{"toLowerCase", ofString, (*Instance).stringToLower},
	{"toUpperCase", ofString, (*Instance).stringToUpper},
	{"replace", ofString, (*Instance).stringReplace},
	{"replaceAll", ofString, (*Instance).stringReplaceAll},
	{"match", ofString, (*Instance).stringMatch},
	{"exec", ofRegExp, (*Instance).regExpExec},
	{"test", ofRegExp, (*Instance).regExpTest},
	{"join", ofArray, (*Instance).arrayJoin},
	{"sort", ofArray, (*Instance).arraySort},
	{"toSorted", ofArray, (*Instance).arrayToSorted},
	{"fromEntries", ofObject, (*Instance).objectFromEntries},
	{"keys", ofObject, (*Instance).objectKeys},
	{"values", ofObject, (*Instance).objectValues},
	{"entries", ofObject, (*Instance).objectEntries},
	{"toFixed", ofNumber, (*Instance).numberToFixed},
	{"parseFloat", ofGlobal, (*Instance).parseFloat},
	{"parseInt", ofGlobal, (*Instance).parseInt},
	{"parse", ofDate, (*Instance).dateParse},
	{"toISOString", ofDate, (*Instance).dateToISOString},
}

const fastPathImport = "host_fast_path"

var (
	fastPathParams  = []api.ValueType{api.ValueTypeI32, api.ValueTypeI64, api.ValueTypeI32, api.ValueTypeI32}
	fastPathResults = []api.ValueType{api.ValueTypeI64}
)

// AddFastPaths makes each built-in that has a fast path try that first.
func AddFastPaths(m *rewrite.Module) error {
	if err := m.AddImport(fastPathImport, fastPathParams, fastPathResults); err != nil {
		return err
	}
	builtins, err := listBuiltins(m)
	if err != nil {
		return err
	}
	names := rewrite.Names{Functions: map[string]uint32{}}
	var source strings.Builder
	for id, path := range fastPaths {
		builtin, found := builtins.find(path.name, path.neighbour)
		if !found {
			return fmt.Errorf("the module lists no built-in %s beside %s", path.name, path.neighbour)
		}
		// Some functions serve several built-ins, and tell them apart by a last parameter.
		param, magic, isThisOne := "", "", "1"
		if builtin.hasMagic {
			param, magic, isThisOne = "(param $magic i32)", "$magic", fmt.Sprintf("(i32.eq $magic %d)", builtin.magic)
		}
		names.Functions[fmt.Sprint(id)] = builtin.function
		fmt.Fprintf(&source, `
			(func $%d (param $ctx i32) (param $this i64) (param $argc $argv i32) %s (result i64) (local $result i64)
				(if %s (then
					(local.set $result (call $host_fast_path %[1]d $this $argc $argv))
					(if (i64.ne $result (i64.const %[4]d)) (then (return $result)))))
				(call $original $ctx $this $argc $argv %s))`, id, param, isThisOne, declined, magic)
	}
	return m.Define(source.String(), names)
}

// The shortcuts call these through the same import.
const (
	callHost = -1 - iota
	numberToString
)

// arguments are those of a built-in's call, which it borrows.
type arguments struct{ count, at uint32 }

func (in *Instance) argument(args arguments, i uint32) Value {
	if i >= args.count {
		return Undefined
	}
	return in.value(args.at + valueSize*i)
}

// fastPath answers the import (id, this, argc, argv).
func (in *Instance) fastPath(stack []uint64) {
	id, this, args := int32(stack[0]), Value(stack[1]), arguments{uint32(stack[2]), uint32(stack[3])}
	result, base := declined, len(in.temporaries)
	switch {
	case id == callHost:
		result = in.callOwner(args.count, func(i uint32) Value { return in.argument(args, i) })
	case in.booting:
	case id == numberToString:
		result = in.numberToString(this)
	default:
		result = fastPaths[id].run(in, this, args)
	}
	in.freeAll(in.temporaries[base:])
	in.temporaries = in.temporaries[:base]
	const perCall = 32
	in.Spend(perCall)
	stack[0] = uint64(result)
}

// push appends to a list that a script can make long.
func (in *Instance) push(values []Value, v Value) []Value {
	if len(values) == cap(values) {
		values = reserve(in, values, 1)
	}
	return append(values, v)
}

// Tidy lets go of what the instance has kept to speed up a call. It is for the end of a call, so
// that a snapshot holds no reference that only Go knows of.
func (in *Instance) Tidy() {
	in.freeAll(in.templates)
	in.templates, in.shapes = nil, nil
}
