package catalog

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Identifier turns a name into a JavaScript identifier: each character that an identifier cannot
// hold becomes "_", and a leading digit gets "_" before it.
func Identifier(name string) string {
	id := strings.Map(func(r rune) rune {
		if startsIdentifier(r) || unicode.In(r, unicode.Nd, unicode.Mn, unicode.Mc) {
			return r
		}
		return '_'
	}, name)
	if first, _ := utf8.DecodeRuneInString(id); startsIdentifier(first) {
		return id
	}
	return "_" + id
}

func startsIdentifier(r rune) bool {
	// U+2E2F is the one letter that Unicode's ID_Start leaves out.
	return r == '_' || r == '$' || unicode.IsLetter(r) && r != '\u2e2f'
}

// Names maps the spellings that a script may use to a set of original names. The original spelling
// always wins, and an identifier that two names share reaches neither. It is safe for concurrent use.
type Names struct {
	originals map[string]bool
	// spelt lists, for each identifier, the other names that turn into it.
	spelt      map[string][]string
	identifier func(string) string
}

// NewNames indexes the names of one server's tools.
func NewNames(names []string) *Names { return newNames(names, Identifier) }

// NewServerNames indexes the names of servers. A server that is named like a built-in or a reserved
// word gets "_" after its name: "console" is spelt "console_".
func NewServerNames(names []string) *Names {
	return newNames(names, func(name string) string {
		id := Identifier(name)
		if Reserved(id) {
			return id + "_"
		}
		return id
	})
}

func newNames(names []string, identifier func(string) string) *Names {
	n := &Names{originals: make(map[string]bool, len(names)), spelt: map[string][]string{}, identifier: identifier}
	for _, name := range names {
		if id := identifier(name); id != name && !n.originals[name] {
			n.spelt[id] = append(n.spelt[id], name)
		}
		n.originals[name] = true
	}
	return n
}

// Resolve returns the original name that a spelling reaches.
func (n *Names) Resolve(spelling string) (name string, ok bool) {
	if n.originals[spelling] {
		return spelling, true
	}
	if names := n.spelt[spelling]; len(names) == 1 {
		return names[0], true
	}
	return "", false
}

// Clash returns the names that share a spelling which therefore reaches none of them.
func (n *Names) Clash(spelling string) []string {
	if _, ok := n.Resolve(spelling); ok {
		return nil
	}
	return slices.Clone(n.spelt[spelling])
}

// Spelling returns the identifier that reaches a name: for a server, its global. It reports false
// when there is none because of a clash, and only the original spelling, as a string, works.
func (n *Names) Spelling(name string) (identifier string, ok bool) {
	id := n.identifier(name)
	if reached, ok := n.Resolve(id); ok && reached == name {
		return id, true
	}
	return "", false
}

// Reserved reports whether a script's global of this name is a built-in or a reserved word, so that
// no server may take it.
func Reserved(name string) bool {
	switch name {
	case "arguments", "async", "await", "break", "case", "catch", "class", "const", "continue", "debugger",
		"default", "delete", "do", "else", "enum", "eval", "export", "extends", "false", "finally", "for",
		"function", "if", "implements", "import", "in", "instanceof", "interface", "let", "new", "null",
		"package", "private", "protected", "public", "return", "static", "super", "switch", "this", "throw",
		"true", "try", "typeof", "var", "void", "while", "with", "yield":
		return true
	case "AggregateError", "Array", "ArrayBuffer", "AsyncDisposableStack", "Atomics", "BigInt", "BigInt64Array",
		"BigUint64Array", "Boolean", "DOMException", "DataView", "Date", "DisposableStack", "Error", "EvalError",
		"FinalizationRegistry", "Float16Array", "Float32Array", "Float64Array", "Function", "Infinity",
		"Int16Array", "Int32Array", "Int8Array", "InternalError", "Iterator", "JSON", "Map", "Math", "NaN",
		"Number", "Object", "Promise", "Proxy", "RangeError", "ReferenceError", "Reflect", "RegExp", "Set",
		"SharedArrayBuffer", "String", "SuppressedError", "Symbol", "SyntaxError", "TypeError", "URIError",
		"Uint16Array", "Uint32Array", "Uint8Array", "Uint8ClampedArray", "WeakMap", "WeakRef", "WeakSet",
		"decodeURI", "decodeURIComponent", "encodeURI", "encodeURIComponent", "escape", "globalThis",
		"isFinite", "isNaN", "parseFloat", "parseInt", "undefined", "unescape":
		return true
	case "__defineGetter__", "__defineSetter__", "__lookupGetter__", "__lookupSetter__", "__proto__",
		"constructor", "hasOwnProperty", "isPrototypeOf", "propertyIsEnumerable", "toLocaleString",
		"toString", "valueOf":
		return true
	case "TextDecoder", "TextEncoder", "URL", "URLSearchParams", "atob", "btoa", "clearImmediate",
		"clearInterval", "clearTimeout", "codemode", "console", "crypto", "performance", "queueMicrotask",
		"setImmediate", "setInterval", "setTimeout", "structuredClone":
		return true
	}
	return false
}
