package openapi

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// appendTypes writes type, enum and const, with 3.0's nullable folded into them.
func appendTypes(out []byte, members object, nullable bool) []byte {
	var types []string
	for _, declared := range members["type"].Array() {
		name := strings.Replace(strings.ToLower(declared.Str), "file", "string", 1)
		if !slices.Contains([]string{"string", "number", "integer", "boolean", "object", "array", "null"}, name) {
			types = nil
			break
		}
		types = append(types, `"`+name+`"`)
	}
	if format := members["format"].Str; format == "int-or-string" || members["x-kubernetes-int-or-string"].Bool() {
		types = []string{`"string"`, `"integer"`}
	} else if format == "quantity" {
		types = []string{`"string"`, `"number"`}
	}
	if nullable && len(types) > 0 {
		types = append(types, `"null"`)
	}
	types = distinct(types)
	if len(types) == 1 {
		out = appendMember(out, "type", types[0])
	} else if len(types) > 1 {
		out = appendMember(out, "type", "["+strings.Join(types, ",")+"]")
	}
	var choices []string
	for _, choice := range items(members["enum"]) {
		choices = append(choices, asDeclared(choice, members))
	}
	if len(choices) > 0 {
		if nullable {
			choices = append(choices, "null")
		}
		out = appendMember(out, "enum", "["+strings.Join(distinct(choices), ",")+"]")
	}
	if constant, ok := members["const"]; ok {
		out = appendMember(out, "const", asDeclared(constant, members))
	}
	return out
}

// asDeclared gives a literal the type of its schema. YAML makes a number of an unquoted 1.0, and
// some generators quote every value.
func asDeclared(value gjson.Result, schema object) string {
	switch kind, inner := schema["type"].Str, gjson.Parse(value.Str); {
	case kind == "string" && (value.Type == gjson.Number || value.IsBool()):
		return `"` + value.Raw + `"`
	case (kind == "integer" || kind == "number") && inner.Type == gjson.Number && gjson.Valid(value.Str),
		kind == "boolean" && (value.Str == "true" || value.Str == "false"):
		return inner.Raw
	}
	return value.Raw
}

// takeItemEnum removes and returns an enum that stands on an array but lists its items.
func takeItemEnum(members object) (enum gjson.Result) {
	if members["type"].Str == "array" && !slices.ContainsFunc(items(members["enum"]), gjson.Result.IsArray) {
		enum = members["enum"]
		delete(members, "enum")
	}
	return enum
}

func distinct(list []string) []string {
	if len(list) < 2 {
		return list
	}
	seen := make(map[string]bool, len(list))
	return slices.DeleteFunc(list, func(item string) bool {
		repeated := seen[item]
		seen[item] = true
		return repeated
	})
}

// appendConstraints keeps the keywords whose values are of the right kind.
func appendConstraints(out []byte, members object) []byte {
	keep := func(valid func(gjson.Result) bool, keys ...string) {
		for _, key := range keys {
			if value, ok := members[key]; ok && valid(value) {
				out = appendMember(out, key, value.Raw)
			}
		}
	}
	keep(func(v gjson.Result) bool { return v.Type == gjson.String }, "format", "pattern")
	if value := members["default"]; !isAbsent(value) {
		out = appendMember(out, "default", asDeclared(value, members))
	}
	keep(func(v gjson.Result) bool { return v.Type == gjson.True }, "uniqueItems", "deprecated")
	keep(func(v gjson.Result) bool { return v.Type == gjson.Number && v.Num > 0 }, "multipleOf")
	keep(func(v gjson.Result) bool { return strings.Trim(v.Raw, "0123456789") == "" },
		"minLength", "maxLength", "minItems", "maxItems", "maxProperties")
	keep(func(v gjson.Result) bool { return v.Type == gjson.Number }, "exclusiveMinimum", "exclusiveMaximum")
	// Before 3.1, exclusiveMinimum is a flag on minimum.
	for _, bound := range [][2]string{{"minimum", "exclusiveMinimum"}, {"maximum", "exclusiveMaximum"}} {
		if key, value := bound[0], members[bound[0]]; value.Type == gjson.Number {
			if members[bound[1]].Type == gjson.True {
				key = bound[1]
			}
			out = appendMember(out, key, value.Raw)
		}
	}
	return out
}

func appendFileSchema(out []byte, description string) []byte {
	const advice = "Text, or a file with its bytes as base64 in data; an image or resource from another call works too."
	return fmt.Appendf(out, `{"description":%s,"anyOf":[{"type":"string"},{"type":"object","properties":{`+
		`"data":{"type":"string"},"text":{"type":"string"},"filename":{"type":"string"},"mimeType":{"type":"string"}}}]}`,
		appendQuoted(nil, strings.TrimSpace(description+" "+advice)))
}
