package script

import (
	"bytes"
	"math"
	"strconv"

	"codemode/jsengine"
	"codemode/runtime/internal/calls"
)

// maxKey bounds the key of a stored value, in bytes.
const maxKey = 256

// result takes the id of a run, and the number of one of its calls or undefined.
func (s *Script) result(args []jsengine.Value) (id any, err error) {
	c := &calls.Call{Form: calls.Kept, Name: args[1].String()}
	if err := s.checkRequest("", c.Name); err != nil {
		return nil, err
	}
	if c.Name == "" {
		return nil, typeError(`codemode.result takes the id of an earlier run, as in codemode.result("run_…")`)
	}
	if !args[2].IsUndefined() {
		number := args[2].Float()
		if number != math.Trunc(number) || number < 1 || number > math.MaxInt32 {
			return nil, typeError(`codemode.result takes the number of a call, counting from 1, as in codemode.result("run_…", 1)`)
		}
		c.Args = strconv.AppendInt(nil, int64(number), 10)
	}
	return s.add(c)
}

// store takes a key and a value. It gives no id while promises in the value can still be awaited.
func (s *Script) store(args []jsengine.Value) (id any, err error) {
	c, last := &calls.Call{Form: calls.Store}, args[0].Bool()
	if c.Name, err = s.keyOf(args[1]); err != nil {
		return nil, err
	}
	if c.Args, err = args[2].JSON(); err != nil {
		return nil, err
	}
	if c.Args == nil {
		return nil, typeError("%q was not stored: its value is undefined or a function. To store nothing, give null.", c.Name)
	}
	if !last && bytes.Contains(c.Args, []byte(unawaited)) {
		return nil, nil
	}
	return s.add(c)
}

func (s *Script) load(args []jsengine.Value) (id any, err error) {
	key, err := s.keyOf(args[1])
	if err != nil {
		return nil, err
	}
	return s.add(&calls.Call{Form: calls.Load, Name: key})
}

func (s *Script) keyOf(given jsengine.Value) (key string, err error) {
	switch key = given.String(); {
	case s.options.Searched != nil:
		return "", typeError("search has no stored values: use execute for that")
	case !given.IsString() || key == "":
		return "", typeError(`a key is a string that is not empty, as in codemode.store("rows", rows) and codemode.load("rows")`)
	case len(key) > maxKey:
		return "", typeError("a key of %d bytes is too long: the limit is %d. The key comes first, and then the value.", len(key), maxKey)
	}
	return key, nil
}
