package jsengine

import (
	"crypto/rand"
	"embed"
	"fmt"
	"slices"

	"codemode/jsengine/internal/qjs"
	"codemode/jsengine/internal/web"
)

//go:embed platform/*.js
var platformFiles embed.FS

// platformOp is what the platform's JavaScript asks of Go. platform/core.js has the same list.
// They are negative, since the others are the prelude's.
type platformOp int

const (
	opLoad platformOp = -1 - iota
	opParse
	opStringify
	opSerialize
	opForgetUnhandled
	opRandomBytes
	opParseURL
	opSetURL
	opEncodeText
	opEncodingName
	opDecodeText
	opFind
	opScriptStack
)

func (vm *VM) installPlatform() error {
	platform, err := vm.loadPlatformFile("core", vm.lend(vm.js.NewHostFunction()))
	if err != nil {
		return err
	}
	vm.js.SetRoot(rootPlatform, platform)
	vm.js.SetRoot(qjs.RootSimplify, vm.js.Dup(vm.js.Member(platform, "simplify")))
	return nil
}

func (vm *VM) loadPlatformFile(name string, argument qjs.Value) (qjs.Value, error) {
	source, err := platformFiles.ReadFile("platform/" + name + ".js")
	if err != nil {
		return qjs.Undefined, err
	}
	return vm.instantiate(string(source), "platform", argument)
}

// callPlatform calls one of the functions that platform/core.js returns.
func (vm *VM) callPlatform(name string, args ...qjs.Value) qjs.Value {
	return vm.js.Call(vm.js.Member(vm.js.Root(rootPlatform), name), args...)
}

func (vm *VM) platformCall(op platformOp, given []Value) (qjs.Value, error) {
	if op <= opLibrary {
		return vm.callLibrary(op, given)
	}
	var args [3]Value
	copy(args[:], given)
	switch op {
	case opLoad:
		return vm.loadPlatformFile(args[0].String(), args[1].js)
	case opParse:
		parsed, err := vm.js.Parse(args[0].js)
		return parsed, vm.publicError(err)
	case opStringify:
		return vm.stringify(args[0], qjs.Standard, short(args[1]))
	case opSerialize:
		return vm.stringify(args[0], qjs.Readable, "")
	case opScriptStack:
		return vm.js.NewString(scriptStack(vm.js.Frames())), nil
	case opForgetUnhandled:
		vm.js.SetRoot(rootUnhandled, qjs.Number(0))
		return qjs.Undefined, nil
	case opRandomBytes:
		for piece := range slices.Chunk(vm.js.Bytes(args[0].js), 4<<10) {
			rand.Read(piece)
			vm.js.Spend(len(piece))
		}
		return qjs.Undefined, nil
	case opParseURL:
		return vm.urlResult(web.ParseURL(args[0].String(), args[1].String(), args[1].IsString()))
	case opSetURL:
		return vm.urlResult(web.SetURL(args[0].String(), args[1].String(), args[2].String()))
	case opEncodeText:
		return vm.js.NewBytes(args[0].Bytes()), nil
	case opEncodingName:
		return vm.newString(web.EncodingName(short(args[0]))), nil
	case opDecodeText:
		return vm.decodeText(args[0], short(args[1]), args[2].Bool()), nil
	case opFind:
		return findLibraryFunction(short(args[0])), nil
	}
	return qjs.Undefined, fmt.Errorf("there is no platform operation %d", op)
}

// short reads an indentation or a label. The platform's own checks do not bound them, since a script
// can replace the methods that those use.
func short(v Value) string {
	const longest = 64
	text := v.Bytes()
	return string(text[:min(len(text), longest)])
}

func (vm *VM) stringify(v Value, style qjs.Style, indent string) (qjs.Value, error) {
	text, err := vm.js.Encode(v.js, style, indent)
	if text == nil {
		return qjs.Undefined, vm.publicError(err)
	}
	return vm.js.NewString(text), nil
}

// urlResult returns a URL's parts as an array, or undefined if it is invalid.
func (vm *VM) urlResult(parts []string, err error) (qjs.Value, error) {
	if err != nil {
		return qjs.Undefined, &Exception{Name: "RangeError", Message: err.Error()}
	}
	if parts == nil {
		return qjs.Undefined, nil
	}
	values := make([]qjs.Value, len(parts))
	for i, part := range parts {
		values[i] = vm.newString(part)
	}
	return vm.js.NewArray(values...), nil
}

// decodeText returns [text, the number of bytes used, whether they were valid].
func (vm *VM) decodeText(bytes Value, encoding string, final bool) qjs.Value {
	var size int64
	text, used, valid := web.Decode(vm.js.Bytes(bytes.js), encoding, final, func(written int) {
		size += int64(written)
		if size > vm.limits.Memory {
			vm.stopIf(ErrMemoryLimit)
		}
		vm.js.Spend(written)
	})
	return vm.js.NewArray(vm.js.NewString(text), qjs.Number(float64(used)), qjs.Bool(valid))
}
