package gate

import (
	"slices"
	"strconv"
	"strings"

	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"cel.dev/cel-go/interpreter"
)

// To CEL, "true" is not true and ["main"] is not "main", while many servers act on both alike. Where
// a schema leaves the type open, such a value would pass a gate. So the comparison is an error instead.

var comparisons = map[string]func(...ref.Val) ref.Val{
	operators.Equals: func(args ...ref.Val) ref.Val { return equal(args[0], args[1]) },
	operators.NotEquals: func(args ...ref.Val) ref.Val {
		result := equal(args[0], args[1])
		if same, ok := result.(types.Bool); ok {
			return !same
		}
		return result
	},
	operators.In: func(args ...ref.Val) ref.Val { return contains(args[1], args[0]) },
}

// compareWarily puts comparisons in the place of CEL's own.
func compareWarily(step interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
	if call, ok := step.(interpreter.InterpretableCall); ok && comparisons[call.Function()] != nil {
		return interpreter.NewCall(call.ID(), call.Function(), "", call.Args(), comparisons[call.Function()]), nil
	}
	return step, nil
}

func equal(a, b ref.Val) ref.Val {
	result := types.Equal(a, b)
	if result == types.False && a.Type() != b.Type() && (passesFor(a, b) || passesFor(b, a)) {
		return types.NewErr("a %s is compared with a %s that a server may take for the same", a.Type().TypeName(), b.Type().TypeName())
	}
	return result
}

func contains(container, value ref.Val) ref.Val {
	all, ok := container.(traits.Container)
	if !ok {
		return types.NoSuchOverloadErr()
	}
	result := all.Contains(value)
	if keys, ok := container.(traits.Iterable); ok && result == types.False {
		for each := keys.Iterator(); each.HasNext() == types.True; {
			if doubt := equal(value, each.Next()); types.IsError(doubt) {
				return doubt
			}
		}
	}
	return result
}

// booleanWords are what the common frameworks read as true and false.
var booleanWords = map[types.Bool][]string{
	true:  {"true", "t", "yes", "y", "on", "1"},
	false: {"false", "f", "no", "n", "off", "0"},
}

// passesFor reports whether a lenient server could read one value as another.
func passesFor(value, other ref.Val) bool {
	switch value := value.(type) {
	case traits.Lister:
		return contains(value, other) != types.False
	case types.String:
		text := strings.TrimSpace(string(value))
		if flag, ok := other.(types.Bool); ok {
			return slices.Contains(booleanWords[flag], strings.ToLower(text))
		}
		_, err := strconv.ParseFloat(text, 64)
		return err == nil && types.Equal(number(text), other) == types.True
	case types.Bool:
		digit := types.IntZero
		if value {
			digit = types.IntOne
		}
		return types.Equal(digit, other) == types.True
	}
	return false
}
