package gate

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/interpreter"
	"github.com/go-json-experiment/json/jsontext"
)

// Input is one call. Its arguments are decoded once, however many conditions look at them. It is
// not safe for concurrent use.
type Input struct {
	// Args is a JSON object.
	Args         []byte
	Tool, Tenant string
	// User is empty for a caller who is none.
	User   string
	Groups Groups
	// ReadOnly and Destructive are what the tool declares.
	ReadOnly, Destructive bool

	// toolOnly says that the caller's user and groups are not known.
	toolOnly bool

	args ref.Val
	err  error
	// keys holds the spellings of each key in Args.
	keys   map[place][]string
	values int
}

// maxValues bounds the time and memory that decoding takes.
const maxValues = 1_000_000

var errTooMany = errors.New("they hold more than 1,000,000 values, which is the limit for a gate; send the data in parts")

// maxSpellings of one key are more than a condition uses, so one of them is sure to differ.
const maxSpellings = 8

// place is a key whatever its letter case, at the top of the arguments or nested in them.
type place struct {
	folded string
	nested bool
}

// field is a key as a condition spells it.
type field struct {
	name string
	place
}

func (in *Input) decode() error {
	if in.keys == nil {
		in.keys = map[place][]string{}
		// The decoder refuses a key that stands twice, which a server might read differently than we do.
		var args any
		args, in.err = in.value(jsontext.NewDecoder(bytes.NewBuffer(in.Args), jsontext.AllowInvalidUTF8(true)))
		in.args = types.DefaultTypeAdapter.NativeToValue(args)
	}
	return in.err
}

func (in *Input) value(decoder *jsontext.Decoder) (any, error) {
	in.values++
	if in.values > maxValues {
		return nil, errTooMany
	}
	token, err := decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	switch token.Kind() {
	case '{':
		return in.object(decoder)
	case '[':
		items := []any{}
		for decoder.PeekKind() != ']' {
			item, err := in.value(decoder)
			if err != nil {
				return nil, err
			}
			items = append(items, item)
		}
		_, err = decoder.ReadToken()
		return items, err
	case '"':
		return types.String(token.String()), nil
	case '0':
		return number(token.String()), nil
	case 'n':
		return types.NullValue, nil
	}
	return types.Bool(token.Bool()), nil
}

func (in *Input) object(decoder *jsontext.Decoder) (any, error) {
	fields := map[string]any{}
	for decoder.PeekKind() != '}' {
		token, err := decoder.ReadToken()
		if err != nil {
			return nil, err
		}
		key := token.String()
		at := place{fold(key), decoder.StackDepth() > 1}
		if known := in.keys[at]; len(known) < maxSpellings && !slices.Contains(known, key) {
			in.keys[at] = append(known, key)
		}
		fields[key], err = in.value(decoder)
		if err != nil {
			return nil, err
		}
	}
	_, err := decoder.ReadToken()
	return fields, err
}

// number keeps every digit of a 64-bit integer.
func number(text string) ref.Val {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return types.Int(n)
	}
	if n, err := strconv.ParseUint(text, 10, 64); err == nil {
		return types.Uint(n)
	}
	n, _ := strconv.ParseFloat(text, 64) // out of range gives an infinity, which still compares
	return types.Double(n)
}

func fold(key string) string { return strings.ToLower(strings.ToUpper(key)) }

// checkSpelling refuses a key that is one of the fields in another letter case. Many servers would
// read {"Force": true} as force, which the condition would not see.
func (in *Input) checkSpelling(fields []field) error {
	for _, wanted := range fields {
		for _, key := range in.keys[wanted.place] {
			if !slices.Contains(fields, field{key, wanted.place}) {
				return fmt.Errorf("write %q as %q", key, wanted.name)
			}
		}
	}
	return nil
}

// variables gives an Input to CEL.
type variables struct{ *Input }

func (v variables) ResolveName(name string) (any, bool) {
	if v.toolOnly && (name == "user" || name == "groups") {
		return types.NewErr("the caller is not known"), true
	}
	switch name {
	case "args":
		return v.args, true
	case "tool":
		return types.String(v.Tool), true
	case "tenant":
		return types.String(v.Tenant), true
	case "user":
		return types.String(v.User), true
	case "groups":
		return v.Groups.value(), true
	case "readOnly":
		return types.Bool(v.ReadOnly), true
	case "destructive":
		return types.Bool(v.Destructive), true
	}
	return nil, false
}

func (variables) Parent() interpreter.Activation { return nil }
