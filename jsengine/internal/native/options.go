package native

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// maxOptions bounds the JSON of an options object, whose reading cannot be stopped.
const maxOptions = 256 << 10

// Options are a script's options object. Each method reads one option, and returns the fallback if
// it is absent or wrong. Err then reports the first fault.
type Options struct {
	function string
	given    map[string]any
	known    []string
	err      error
}

// ReadOptions takes the options as JSON, or nothing. function names their taker in messages.
func ReadOptions(function string, text []byte) *Options {
	o := &Options{function: function}
	if len(text) > maxOptions {
		o.err = RangeError("%s: the options take %d bytes, and the limit is %d", function, len(text), maxOptions)
	} else if len(text) > 0 && json.Unmarshal(text, &o.given) != nil {
		o.err = TypeError("%s: the options must be an object, not %s", function, Excerpt(text))
	}
	return o
}

// Value returns an option as encoding/json reads it, or nil.
func (o *Options) Value(name string) any {
	if !slices.Contains(o.known, name) {
		o.known = append(o.known, name)
	}
	return o.given[name]
}

// Tolerate accepts an option of another library, if it asks for what happens anyway.
func (o *Options) Tolerate(name string, values ...any) {
	if slices.Contains(values, o.given[name]) {
		delete(o.given, name)
	}
}

// Refuse records that an option's value is not what is wanted.
func (o *Options) Refuse(name, wanted string) {
	if o.err == nil {
		text, _ := json.Marshal(o.given[name]) // It came from JSON.
		o.err = RangeError("%s: the option %s is %.80s, and must be %s", o.function, name, text, wanted)
	}
}

func option[T any](o *Options, name string, fallback T, wanted string, allowed func(T) bool) T {
	given := o.Value(name)
	if value, ok := given.(T); ok && allowed(value) {
		return value
	}
	if given != nil {
		o.Refuse(name, wanted)
	}
	return fallback
}

// Bool reads true or false.
func (o *Options) Bool(name string, fallback bool) bool {
	return option(o, name, fallback, "true or false", func(bool) bool { return true })
}

// String reads any string.
func (o *Options) String(name, fallback string) string {
	return option(o, name, fallback, "a string", func(string) bool { return true })
}

// Choice reads one of the allowed strings. The first is the fallback, and may be "".
func (o *Options) Choice(name string, allowed ...string) string {
	if o.Value(name) == nil {
		return allowed[0]
	}
	wanted := "one of " + strings.TrimPrefix(strings.Join(allowed, ", "), ", ")
	return option(o, name, allowed[0], wanted, func(s string) bool { return s != "" && slices.Contains(allowed, s) })
}

// Int reads a number within bounds, and drops its fraction.
func (o *Options) Int(name string, fallback, least, most int) int {
	if o.Value(name) == nil {
		return fallback
	}
	wanted := "a number from " + strconv.Itoa(least) + " to " + strconv.Itoa(most)
	return int(option(o, name, float64(fallback), wanted, func(f float64) bool { return float64(least) <= f && f <= float64(most) }))
}

// Strings reads an array of strings, or returns nil.
func (o *Options) Strings(name string) (list []string) {
	const wanted = "an array of strings"
	for _, item := range option(o, name, nil, wanted, func([]any) bool { return true }) {
		text, ok := item.(string)
		if !ok {
			o.Refuse(name, wanted)
		}
		list = append(list, text)
	}
	return list
}

// Err reports a wrong value, or an option that no method has asked for.
func (o *Options) Err() error {
	if o.err != nil {
		return o.err
	}
	for _, name := range slices.Sorted(maps.Keys(o.given)) {
		if !slices.Contains(o.known, name) {
			return RangeError("%s has no option %s here. Its options are %s", o.function, Excerpt(name), strings.Join(o.known, ", "))
		}
	}
	return nil
}
