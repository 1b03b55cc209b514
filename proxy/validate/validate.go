// Package validate checks a call's arguments against its tool's JSON Schema, and mends the slips
// that have one meaning. It refuses what the schema surely forbids, and the fields that it does not
// know. Whatever would be slow or doubtful is left to the server.
package validate

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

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

// ErrNoObject is the error for arguments that are not an object, whatever the schema is.
var ErrNoObject = errors.New("pass one object of named arguments")

// Schema is a compiled input schema. A nil *Schema accepts any object. It is safe for concurrent use.
type Schema struct {
	// Redact, if set before the first Prepare, is applied to what an error quotes of the schema. It comes
	// before the quotation is shortened, which could leave half of a secret.
	Redact func(string) string

	root     *jsonschema.Schema
	patterns patterns
	form     func() *form
	fillers  []filler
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
	all := subschemasOf(s.root)
	openCombined(all)
	s.fillers = requiredDefaults(s.root)
	for _, part := range all {
		excuseDefaults(part)
		limitItems(part)
	}
	s.form = newForms().lazy([]*jsonschema.Schema{s.root})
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

// Prepare returns the arguments to send, or an error that names each wrong field. It converts a
// value whose type has one meaning, and adds the default of a required argument. For a tool that only
// reads it drops null for an optional field; elsewhere null may mean "clear this".
func (s *Schema) Prepare(args []byte, readOnly bool) ([]byte, error) {
	if kind := jsontext.Value(args).Kind(); kind != '{' {
		return nil, fmt.Errorf("%w, not %s", ErrNoObject, withArticle(typeName(kind)))
	}
	if s == nil {
		return args, nil
	}
	args, unknown := s.mend(args, readOnly)
	problems, err := s.problems(args)
	if err != nil {
		return nil, err
	}
	if len(unknown) > 0 {
		// The library names some of the same fields, but without the nearest.
		problems = slices.DeleteFunc(problems, func(problem string) bool {
			return slices.ContainsFunc(unknown, func(better string) bool { return strings.HasPrefix(better, problem) })
		})
	}
	if err := joinProblems(append(problems, unknown...)); err != nil {
		return nil, err
	}
	return args, nil
}

// problems looks only at the top level of arguments that are too large or too intricate to check
// quickly, for missing fields and wrong types.
func (s *Schema) problems(args []byte) ([]string, error) {
	value, err := decode(args, maxArgumentValues)
	if err != nil && !errors.Is(err, errTooMuch) {
		return nil, fmt.Errorf("they are not valid JSON: %w", err)
	}
	if budget := work(maxWork); err != nil || !budget.covers(s.root, value, 0) {
		return outline(s.root, args), nil
	}
	doubts := s.patterns.doubts.Load()
	var invalid *jsonschema.ValidationError
	if errors.As(s.root.Validate(value), &invalid) && s.patterns.doubts.Load() == doubts {
		return s.explain(invalid), nil
	}
	return nil, nil
}
