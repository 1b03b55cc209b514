package jsengine

import (
	"errors"
	"fmt"
	"unsafe"

	"codemode/jsengine/internal/qjs"
)

// MaxDepth is how deeply a value may nest on its way in or out as JSON.
const MaxDepth = qjs.MaxDepth

// JSON is JSON text that enters the VM as the value it stands for. Integers beyond 2^53 become
// BigInts. Text that is not JSON throws a SyntaxError, and nesting beyond MaxDepth a RangeError.
type JSON []byte

// Text is UTF-8 that enters the VM as a string, sparing the caller a copy.
type Text []byte

// JSONOrText enters as JSON if it is valid JSON within MaxDepth, and otherwise as Text. It spares
// the caller a pass to validate it.
type JSONOrText []byte

// Value is a JavaScript value; the zero Value is undefined. A Host's arguments are valid until it
// returns, and the result of a VM's method until the next call of one.
type Value struct {
	vm *VM
	js qjs.Value
}

// IsUndefined reports whether v is undefined.
func (v Value) IsUndefined() bool { return v.vm == nil || v.js == qjs.Undefined }

// IsString reports whether v is a string.
func (v Value) IsString() bool { return v.js.IsString() }

// Bool reports whether v is true.
func (v Value) Bool() bool { return v.js == qjs.True }

// Float returns a number, and 0 for any other value.
func (v Value) Float() float64 { return v.js.Float() }

// Int returns a number cut to an integer, and 0 for any other value.
func (v Value) Int() int { return int(v.Float()) }

// String returns a string as valid UTF-8, and "" for any other value or once the VM has ended.
func (v Value) String() string {
	text := v.Bytes()
	return unsafe.String(unsafe.SliceData(text), len(text)) // Nobody else has these bytes.
}

// Bytes is String as a slice that the caller owns.
func (v Value) Bytes() (text []byte) {
	if v.IsString() {
		_ = v.vm.inside(func() error { // The VM's next call reports what has ended it.
			text = v.vm.js.Text(v.js)
			return nil
		})
	}
	return text
}

// JSON returns v as compact JSON that the caller owns, or nil for undefined, a function or a
// symbol. It follows JSON.stringify, but writes a BigInt as its digits, a Set, a typed array or a
// collection's iterator as an array, a Map as an object (or as an array of pairs if its keys do not
// make distinct names), an Error as its name, message and own properties, a RegExp as its source,
// and a Promise as "[Promise: use await]". A cycle or nesting beyond MaxDepth gives an *Exception
// that names the path, and a getter that throws gives what it threw.
func (v Value) JSON() ([]byte, error) { return v.encode(qjs.Readable) }

// ExactJSON is JSON for a tool's arguments: it also refuses, with an *UnsafeNumberError, a Number
// that may have been rounded, and with an *Exception NaN, Infinity and a Promise that was not awaited.
func (v Value) ExactJSON() ([]byte, error) { return v.encode(qjs.Exact) }

func (v Value) encode(style qjs.Style) (text []byte, err error) {
	if v.IsUndefined() {
		return nil, nil
	}
	err = v.vm.inside(func() error {
		text, err = v.vm.js.Encode(v.js, style, "")
		return v.vm.publicError(err)
	})
	return text, err
}

// inside is enter for work that may be asked for during a host call, when the VM is entered already.
func (vm *VM) inside(work func() error) error {
	if vm.nesting > 0 {
		return work()
	}
	return vm.enter(work)
}

// publicError translates an error of a conversion.
func (vm *VM) publicError(err error) error {
	if data, ok := errors.AsType[*qjs.DataError](err); ok {
		return &Exception{Name: data.Class, Message: data.Message}
	}
	if number, ok := errors.AsType[*qjs.UnsafeNumberError](err); ok {
		return (*UnsafeNumberError)(number)
	}
	if errors.Is(err, qjs.ErrThrown) {
		return vm.catch()
	}
	return err
}

// toJS returns a new reference.
func (vm *VM) toJS(value any) (qjs.Value, error) {
	switch v := value.(type) {
	case nil:
		return qjs.Undefined, nil
	case bool:
		return qjs.Bool(v), nil
	case int:
		return qjs.Number(float64(v)), nil
	case int64:
		return qjs.Number(float64(v)), nil
	case float64:
		return qjs.Number(v), nil
	case string:
		return vm.newString(v), nil
	case Text:
		return vm.js.NewString(v), nil
	case JSON:
		decoded, err := vm.js.Decode(v)
		return decoded, vm.publicError(err)
	case JSONOrText:
		if decoded, err := vm.js.Decode(v); err == nil {
			return decoded, nil
		}
		return vm.js.NewString(v), nil
	case Value:
		if v.IsUndefined() {
			return qjs.Undefined, nil
		}
		if v.vm == vm {
			return vm.js.Dup(v.js), nil
		}
	}
	return qjs.Undefined, &Exception{Name: "TypeError", Message: fmt.Sprintf("this %T cannot enter the VM", value)}
}

func (vm *VM) newString(text string) qjs.Value {
	return vm.js.NewString(unsafe.Slice(unsafe.StringData(text), len(text))) // They are only read.
}
