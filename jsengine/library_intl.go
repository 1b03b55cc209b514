package jsengine

import (
	"math"

	"github.com/go-json-experiment/json"

	"codemode/jsengine/internal/intl"
	"codemode/jsengine/internal/native"
	"codemode/jsengine/internal/qjs"
)

// formats remembers the formats that a script has used, by the arguments that describe them. A
// script's objects hold only those arguments, so a restored VM makes the formats again.
type formats struct {
	known map[string]any
	// These are reused from call to call.
	key, a, b []byte
	out       intl.Output
}

const (
	maxFormats = 64
	// largestKeptBuffer bounds what stays with a VM outside its limit.
	largestKeptBuffer = 4 << 10
)

// The kinds of format, after the values of intl.DateMethod. platform/intl.js has the same list.
const (
	kindNumber = 4 + iota
	kindCollator
)

// format returns the format of a kind, for the locales and options that are the last arguments.
func (c *libraryCall) format(kind, firstArg int) (any, error) {
	locales, options := c.args[firstArg], c.args[firstArg+1]
	// Strings stand for themselves, which spares the usual calls any JSON.
	isPlain := (locales.IsUndefined() || locales.IsString()) && options.IsUndefined()
	var localesJSON, optionsJSON []byte
	encode := func() (err error) {
		if localesJSON, err = c.json(firstArg); err == nil {
			optionsJSON, err = c.json(firstArg + 1)
		}
		return err
	}
	if !isPlain {
		if err := encode(); err != nil {
			return nil, err
		}
	}
	f := &c.library.formats
	key := append(append(append(append(f.key[:0], byte(kind)), localesJSON...), 0), optionsJSON...)
	if isPlain && locales.IsString() {
		key = c.js.AppendText(append(key, 0), locales.js)
	}
	f.key = keep(key)
	if known, ok := f.known[string(key)]; ok {
		return known, nil
	}
	if isPlain {
		_ = encode() // A string has no getter to throw.
	}
	made, err := c.newFormat(kind, localesJSON, optionsJSON)
	if err != nil {
		return nil, err
	}
	if f.known == nil || len(f.known) == maxFormats {
		f.known = map[string]any{}
	}
	if len(key) <= largestKeptBuffer {
		f.known[string(key)] = made
	}
	return made, nil
}

func keep(buffer []byte) []byte {
	if cap(buffer) > largestKeptBuffer {
		return nil
	}
	return buffer
}

func (c *libraryCall) newFormat(kind int, locales, options []byte) (any, error) {
	switch kind {
	case kindNumber:
		return intl.NewNumberFormat(locales, options)
	case kindCollator:
		return intl.NewCollator(locales, options)
	}
	return intl.NewDateFormat(intl.DateMethod(kind), locales, options, c.timeZone())
}

func (c *libraryCall) compare() (qjs.Value, error) {
	collator, err := c.format(kindCollator, 2)
	if err != nil || !c.args[0].IsString() || !c.args[1].IsString() {
		return qjs.Undefined, err
	}
	f := &c.library.formats
	a, b := c.js.AppendText(f.a[:0], c.args[0].js), c.js.AppendText(f.b[:0], c.args[1].js)
	f.a, f.b = keep(a), keep(b)
	return qjs.Number(float64(collator.(*intl.Collator).Compare(a, b))), nil
}

func (owner) Collator() func(a, b []byte) int {
	collator, _ := intl.NewCollator(nil, nil) // Only a locale or an option can be wrong.
	return collator.Compare
}

func (c *libraryCall) formatNumber() (qjs.Value, error) {
	format, err := c.format(kindNumber, 1)
	if err != nil {
		return qjs.Undefined, err
	}
	var buffer [32]byte
	number, ok := intl.FromFloat(buffer[:], c.args[0].Float()), true
	if c.args[0].IsString() {
		number, ok = intl.FromText(c.text(0))
	}
	if !ok {
		return qjs.Undefined, native.RangeError("A number of more than %d digits cannot be formatted", intl.MaxDigits)
	}
	out := c.output(c.args[3].Bool())
	format.(*intl.NumberFormat).Format(out, number)
	return c.formatted(out)
}

func (c *libraryCall) formatDate() (qjs.Value, error) {
	format, err := c.format(c.args[4].Int()%kindNumber, 1)
	if err != nil {
		return qjs.Undefined, err
	}
	const latest = 8.64e15
	milliseconds := c.args[0].Float()
	if math.IsNaN(milliseconds) || math.Abs(milliseconds) > latest {
		return qjs.Undefined, native.RangeError("Invalid time value. Pass a Date, such as new Date(text), or its milliseconds")
	}
	out := c.output(c.args[3].Bool())
	format.(*intl.DateFormat).Format(out, int64(milliseconds))
	return c.formatted(out)
}

func (c *libraryCall) output(withParts bool) *intl.Output {
	out := &c.library.formats.out
	*out = intl.Output{WithParts: withParts, Text: keep(out.Text[:0])}
	return out
}

func (c *libraryCall) formatted(out *intl.Output) (qjs.Value, error) {
	if out.WithParts {
		return c.fromGo(out.Parts)
	}
	return c.js.NewString(out.Text), nil
}

// fromGo converts a small value by way of JSON.
func (c *libraryCall) fromGo(value any) (qjs.Value, error) {
	text, err := json.Marshal(value)
	if err != nil {
		return qjs.Undefined, err
	}
	return c.js.Decode(text)
}

func (c *libraryCall) resolveOptions() (qjs.Value, error) {
	format, err := c.format(c.args[0].Int(), 1)
	switch format := format.(type) {
	case *intl.NumberFormat:
		return c.fromGo(format.Options)
	case *intl.DateFormat:
		return c.fromGo(format.Options)
	case *intl.Collator:
		return c.fromGo(format.Options)
	}
	return qjs.Undefined, err
}

func (c *libraryCall) supportedLocales() (qjs.Value, error) {
	locales, err := c.json(0)
	if err != nil {
		return qjs.Undefined, err
	}
	names, err := intl.Supported(locales)
	if err != nil {
		return qjs.Undefined, err
	}
	return c.fromGo(names)
}
