package openapi

import (
	"bytes"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"

	"codemode/catalog"
)

type node = map[string]any

// Loosen returns the schema that a tool's arguments are checked against. For an operation it leaves
// out the demands that documents make and their APIs often do not, while the signature still shows them.
// With keepTypes, every value must still have its declared type: a gate that reads the arguments
// would not see through a short form, or a null that the API takes for its default.
func Loosen(tool *catalog.Tool, keepTypes bool) []byte {
	var root node
	if tool.Operation == nil || decodeExact(tool.InputSchema, &root) != nil {
		return tool.InputSchema
	}
	definitions, _ := root["$defs"].(node)
	arguments, _ := root["properties"].(node)
	l := loosener{definitions: definitions, seen: map[string]bool{}, keepTypes: keepTypes}
	// Where a document's example contradicts its schema, either may be the mistake, and only the API can tell.
	var examples []any
	if !keepTypes && decodeExact(tool.Operation.Examples, &examples) == nil {
		body := l.appendParts(nil, arguments[bodyArgument], map[string]bool{})
		for _, example := range examples {
			admitOmissions(body, example)
			l.admitInside(body, example)
		}
	}
	// The arguments themselves come first, as a definition is loosened only once.
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		l.value(arguments[name], place{outermost: true, complete: tool.Operation.Method != http.MethodPatch})
	}
	for i := 0; i < len(l.inner); i++ {
		l.value(l.inner[i], place{})
	}
	loose, _ := json.Marshal(root) // It has just been decoded.
	return loose
}

func decodeExact(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return decoder.Decode(into)
}

type loosener struct {
	definitions node
	seen        map[string]bool
	keepTypes   bool
	// inner holds the schemas of properties and items, which wait for their turn.
	inner []any
}

// place is where a value stands.
type place struct {
	// outermost is set for an argument, and complete when its required properties surely are so.
	outermost, complete bool
	// besideScalar is set when the value may be a number or a boolean. Its text must then not pass as
	// something else, so that "true" is still mended to true.
	besideScalar bool
}

// value loosens a schema, and all others that apply to the same value.
func (l *loosener) value(value any, at place) {
	schema, _ := value.(node)
	if schema == nil {
		return
	}
	// One schema often serves requests and answers, and requires what only an answer has.
	if !at.complete {
		delete(schema, "required")
	}
	properties, _ := schema["properties"].(node)
	others := schema["additionalProperties"]
	switch {
	case others == false && len(properties)+len(listAt(schema, "allOf"))+len(listAt(schema, "anyOf")) > 0:
		// Validation then refuses what no part of an allOf lists, and not what this one does not.
		delete(schema, "additionalProperties")
	case others == nil && properties != nil:
		schema["additionalProperties"], schema["x-unlisted"] = true, true
	}
	// Generators write "any value" as an object, and leave out the short forms that an API takes for one.
	if !l.keepTypes && !at.outermost && mayBeObject(schema) {
		schema["type"] = []any{"object", "array", "null"}
		if !at.besideScalar {
			delete(schema, "type")
		}
	}
	at.besideScalar = at.besideScalar || slices.ContainsFunc(listAt(schema, "anyOf"), isNumberOrBoolean)
	for name, property := range properties {
		if !slices.Contains(listAt(schema, "required"), any(name)) {
			l.allowNull(property)
		}
		l.inner = append(l.inner, property)
	}
	l.allowNull(others)
	l.inner = append(append(l.inner, others, schema["items"]), listAt(schema, "prefixItems")...)
	for _, part := range l.parts(schema, l.seen) {
		l.value(part, at)
	}
}

// parts lists the schemas that one is made of. A definition is listed only if it has not been seen.
func (l *loosener) parts(schema node, seen map[string]bool) []any {
	parts := slices.Concat(listAt(schema, "allOf"), listAt(schema, "anyOf"))
	if name := definitionName(schema); !seen[name] {
		seen[name] = true
		parts = append(parts, l.definitions[name])
	}
	return parts
}

// allowNull is for a value that may be left out: APIs read null as "clear this", and few documents say so.
func (l *loosener) allowNull(value any) {
	schema, _ := value.(node)
	if l.keepTypes || schema == nil || schema["nullable"] == true {
		return
	}
	schema["nullable"] = true
	for key, null := range map[string]any{"type": "null", "enum": nil} {
		if list := listAt(schema, key); list != nil && !slices.Contains(list, null) {
			schema[key] = append(list, null)
		}
	}
	for _, part := range l.parts(schema, map[string]bool{}) {
		l.allowNull(part)
	}
}

func isNumberOrBoolean(value any) bool {
	schema, _ := value.(node)
	return schema["type"] == "number" || schema["type"] == "integer" || schema["type"] == "boolean"
}

func mayBeObject(schema node) bool {
	return slices.Contains(declaredTypes(schema), "object")
}

func definitionName(schema node) string {
	ref, _ := schema["$ref"].(string)
	return strings.TrimPrefix(ref, "#/$defs/")
}

func listAt(schema node, key string) []any {
	list, _ := schema[key].([]any)
	return list
}
