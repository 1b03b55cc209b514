// Package validate checks a call's arguments against its tool's JSON Schema. It only ever refuses
// what the schema surely forbids: whatever would be slow or doubtful is left to the server.
package validate

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

// The most JSON values that are read from a schema and from arguments.
const (
	maxSchemaValues   = 20_000
	maxArgumentValues = 50_000
)

// maxSubschemas bounds compiling, whose time grows with the square of their number.
const maxSubschemas = 2500

// Schema is a compiled input schema. A nil *Schema accepts any object. It is safe for concurrent use.
type Schema struct {
	// Redact, if set before the first Check, is applied to what an error quotes of the schema. It comes
	// before the quotation is shortened, which could leave half of a secret.
	Redact func(string) string

	root     *jsonschema.Schema
	patterns patterns
}

// Compile returns nil for a schema that is absent, too large or broken, or that refers to another document.
func Compile(document []byte) (compiled *Schema) {
	defer func() {
		if recover() != nil { // the document is a stranger's, and no tool may be lost over it
			compiled = nil
		}
	}()
	parsed, err := decode(document, maxSchemaValues)
	if err != nil || subschemas(parsed) > maxSubschemas {
		return nil
	}
	relax(parsed)
	s := &Schema{}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	compiler.UseRegexpEngine(s.patterns.compile)
	const location = "codemode:///tool/arguments"
	if compiler.AddResource(location, parsed) != nil {
		return nil
	}
	s.root, err = compiler.Compile(location)
	if err != nil {
		return nil
	}
	limitItems(s.root, map[*jsonschema.Schema]bool{})
	return s
}

// subschemas counts the values that could be schemas.
func subschemas(node any) (count int) {
	switch node := node.(type) {
	case bool:
		return 1
	case []any:
		for _, item := range node {
			count += subschemas(item)
		}
	case map[string]any:
		return 1 + subschemas(slices.Collect(maps.Values(node)))
	}
	return count
}

// relax drops the demands that servers declare but do not make: a format, which each reads in its own
// way, and a required field that has a default. It also honours OpenAPI's nullable.
func relax(node any) {
	switch node := node.(type) {
	case []any:
		for _, item := range node {
			relax(item)
		}
	case map[string]any:
		if _, ok := node["format"].(string); ok {
			delete(node, "format")
		}
		if kind, ok := node["type"].(string); ok && kind != "null" && node["nullable"] == true {
			node["type"] = []any{kind, "null"}
		}
		if required, ok := node["required"].([]any); ok {
			properties, _ := node["properties"].(map[string]any)
			required = slices.DeleteFunc(required, func(name any) bool {
				property, _ := properties[fmt.Sprint(name)].(map[string]any)
				return property["default"] != nil
			})
			node["required"] = required
			if len(required) == 0 {
				delete(node, "required")
			}
		}
		for key, value := range node {
			if _, isList := value.([]any); key == "properties" && !isList {
				properties, _ := value.(map[string]any)
				relax(slices.Collect(maps.Values(properties)))
			} else if key != "const" && key != "enum" {
				relax(value)
			}
		}
	}
}

// Check returns an error that names each wrong field. Arguments too large or too intricate to check
// quickly have only their top level checked, for missing fields and wrong types.
func (s *Schema) Check(args []byte) error {
	if kind := jsontext.Value(args).Kind(); kind != '{' {
		return fmt.Errorf("pass one object of named arguments, not %s", withArticle(typeName(kind)))
	}
	if s == nil {
		return nil
	}
	value, err := decode(args, maxArgumentValues)
	if err != nil && !errors.Is(err, errTooMuch) {
		return fmt.Errorf("they are not valid JSON: %w", err)
	}
	if budget := work(maxWork); err != nil || !budget.covers(s.root, value, 0) {
		return joinProblems(outline(s.root, args))
	}
	doubts := s.patterns.doubts.Load()
	var invalid *jsonschema.ValidationError
	if errors.As(s.root.Validate(value), &invalid) && s.patterns.doubts.Load() == doubts {
		return joinProblems(s.explain(invalid))
	}
	return nil
}
