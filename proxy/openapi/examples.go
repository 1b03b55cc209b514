package openapi

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"
)

// maxExamples bounds the examples that one operation keeps, in bytes.
const maxExamples = 32 << 10

// eachExample visits the examples of a body in one media type.
func (d *deriver) eachExample(media object, visit func(name string, value gjson.Result)) {
	add := func(name string, value gjson.Result) {
		// Elasticsearch writes its JSON examples as strings.
		if value.Type == gjson.String && gjson.Valid(value.Str) {
			value = gjson.Parse(value.Str)
		}
		if value.Exists() {
			visit(name, value)
		}
	}
	add("example", media["example"])
	each(media["examples"], func(name string, value gjson.Result) {
		example, _ := d.resolve(value)
		add(name, example["value"])
	})
}

// examples returns those that fit in maxExamples, as a JSON list.
func (d *deriver) examples(media object) json.RawMessage {
	list := []byte{'['}
	d.eachExample(media, func(_ string, value gjson.Result) {
		if len(list)+len(value.Raw) < maxExamples && (value.IsObject() || value.IsArray()) {
			list = append(append(list, value.Get("@ugly").Raw...), ',')
		}
	})
	if len(list) == 1 {
		return nil
	}
	return closeWith(list, ']')
}

// admitOmissions stops requiring the fields that an example lacks, unless they may belong to another form.
func admitOmissions(schemas []node, example any) {
	fields, isObject := example.(node)
	if !isObject || slices.ContainsFunc(schemas, func(schema node) bool { return schema["anyOf"] != nil }) {
		return
	}
	for _, schema := range schemas {
		if required := listAt(schema, "required"); required != nil {
			schema["required"] = slices.DeleteFunc(required, func(name any) bool {
				_, shown := fields[fmt.Sprint(name)]
				return !shown
			})
		}
	}
}

// admitInside makes room for the values that an example holds.
func (l *loosener) admitInside(schemas []node, example any) {
	inner := func(value any, pick func(node) any) {
		var own []node
		for _, schema := range schemas {
			own = l.appendParts(own, pick(schema), map[string]bool{})
		}
		admit(own, value)
		l.admitInside(own, value)
	}
	switch example := example.(type) {
	case node:
		for name, value := range example {
			inner(value, func(schema node) any {
				properties, _ := schema["properties"].(node)
				if property, listed := properties[name]; listed {
					return property
				}
				return schema["additionalProperties"]
			})
		}
	case []any:
		for _, value := range example {
			inner(value, func(schema node) any { return schema["items"] })
		}
	}
}

// appendParts adds a schema, and all others that apply to the same value.
func (l *loosener) appendParts(list []node, value any, seen map[string]bool) []node {
	schema, _ := value.(node)
	if schema == nil {
		return list
	}
	list = append(list, schema)
	for _, part := range l.parts(schema, seen) {
		list = l.appendParts(list, part, seen)
	}
	return list
}

// admit adds a value's type where no schema has it, and drops the enums if none has the value.
func admit(schemas []node, value any) {
	if value == nil {
		return
	}
	types := typesOf(value)
	fitting := slices.DeleteFunc(slices.Clone(schemas), func(schema node) bool {
		return !slices.ContainsFunc(declaredTypes(schema), func(name any) bool { return slices.Contains(types, name) })
	})
	if len(fitting) == 0 {
		for _, schema := range schemas {
			if declared := declaredTypes(schema); len(declared) > 0 {
				schema["type"] = append(declared, types[0])
				delete(schema, "enum")
			}
		}
	}
	text, isText := value.(string)
	allows := func(schema node) bool {
		return schema["enum"] == nil || slices.Contains(listAt(schema, "enum"), any(text))
	}
	if isText && len(types) == 1 && !slices.ContainsFunc(fitting, allows) {
		for _, schema := range fitting {
			delete(schema, "enum")
		}
	}
}

// typesOf names a value's type, and then those that validation would convert it to.
func typesOf(value any) []any {
	switch value := value.(type) {
	case node:
		return []any{"object"}
	case []any:
		return []any{"array"}
	case bool:
		return []any{"boolean", "string"}
	case string:
		if _, err := strconv.ParseFloat(value, 64); err == nil {
			return []any{"string", "number", "integer"}
		}
		if value == "true" || value == "false" {
			return []any{"string", "boolean"}
		}
		return []any{"string"}
	}
	return []any{"number", "integer", "string"}
}

func declaredTypes(schema node) []any {
	if name, isOne := schema["type"].(string); isOne {
		return []any{name}
	}
	return listAt(schema, "type")
}
