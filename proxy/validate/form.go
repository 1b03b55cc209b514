package validate

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"codemode/catalog/texts"
)

// maxForms bounds the forms of one schema, whose unions could be combined in very many ways.
const maxForms = 2 * maxSubschemas

// form is what all the schemas that may apply at one place in the arguments say together. It allows
// whatever one of them allows, so that no branch of a union need be chosen. Nil allows anything.
type form struct {
	types types
	// fields holds an object's declared fields, and closed is set when it may have no others.
	fields map[string]field
	closed bool
	// spellings holds the declared names, folded, where the object is only unlisted.
	spellings map[string]bool
	// others is the form of the fields that are not declared, and items that of an array's items.
	others, items func() *form
}

type field struct {
	form     func() *form
	required bool
}

// forms makes the forms of one schema, each when a call first needs it.
type forms struct {
	mu      sync.Mutex
	allowed allowedTypes
	// made is keyed by the schemas' addresses, so that a recursive schema has few forms.
	made map[string]*form
}

func newForms() *forms { return &forms{allowed: allowedTypes{}, made: map[string]*form{}} }

// lazy returns the form of a value that must fit one of the schemas.
func (all *forms) lazy(schemas []*jsonschema.Schema) func() *form {
	if len(schemas) == 0 {
		return func() *form { return nil }
	}
	return sync.OnceValue(func() *form {
		var key []byte
		for _, s := range schemas {
			key = fmt.Appendf(key, "%p", s)
		}
		all.mu.Lock()
		defer all.mu.Unlock()
		if all.made[string(key)] == nil && len(all.made) < maxForms {
			all.made[string(key)] = all.build(schemas)
		}
		return all.made[string(key)]
	})
}

func (all *forms) build(schemas []*jsonschema.Schema) *form {
	f := &form{types: all.allowed.ofAny(schemas), others: all.lazy(nil), items: all.lazy(nil)}
	parts := reachable(schemas, mayApply)
	if slices.ContainsFunc(parts, isUnknowable) {
		return f
	}
	if all.describe(schemas, arrayType, func(s *jsonschema.Schema) bool { return itemsOf(s) != nil }) {
		f.items = all.lazy(collect(parts, itemsOf))
	}
	if all.describe(schemas, objectType, describesFields) {
		all.addFields(f, parts)
	}
	return f
}

func (all *forms) addFields(f *form, parts []*jsonschema.Schema) {
	f.closed = !slices.ContainsFunc(parts, allowsOthers)
	f.fields = map[string]field{}
	// The schemas of a field are those that declare it, and those for other fields that do not.
	open := slices.DeleteFunc(slices.Clone(parts), func(s *jsonschema.Schema) bool { return !allowsOthers(s) })
	declared, required := map[string][]*jsonschema.Schema{}, map[string]bool{}
	for _, part := range parts {
		for name, property := range part.Properties {
			declared[name] = append(declared[name], property)
		}
		for _, name := range part.Required {
			required[name] = true
		}
	}
	schemasOf := func(name string) []*jsonschema.Schema {
		schemas := declared[name]
		for _, part := range open {
			if part.Properties[name] != nil {
				continue
			}
			others := asSchema(part.AdditionalProperties)
			if others == nil || len(part.PatternProperties) > 0 {
				return nil
			}
			schemas = append(schemas, others)
		}
		return schemas
	}
	for _, name := range slices.Concat(slices.Collect(maps.Keys(declared)), slices.Collect(maps.Keys(required))) {
		f.fields[name] = field{all.lazy(schemasOf(name)), required[name]}
	}
	f.others = all.lazy(schemasOf("\x00"))
	if !f.closed && !slices.ContainsFunc(open, func(s *jsonschema.Schema) bool { return s.Comment != unlisted }) {
		f.spellings = map[string]bool{}
		for name := range declared {
			f.spellings[texts.Fold(name)] = true
		}
	}
}

// describe reports whether every way for a value of one type to fit the schemas passes one that says.
func (all *forms) describe(schemas []*jsonschema.Schema, of types, says func(*jsonschema.Schema) bool) bool {
	known := map[*jsonschema.Schema]bool{}
	var one func(*jsonschema.Schema) bool
	each := func(union []*jsonschema.Schema) bool {
		return !slices.ContainsFunc(union, func(s *jsonschema.Schema) bool { return all.allowed.of(s)&of != 0 && !one(s) })
	}
	one = func(s *jsonschema.Schema) bool {
		if _, seen := known[s]; !seen {
			known[s] = false // ends a cycle of references
			known[s] = says(s) || slices.ContainsFunc(mustApply(s), one) || slices.ContainsFunc(unionsOf(s), each)
		}
		return known[s]
	}
	return all.allowed.ofAny(schemas)&of != 0 && each(schemas)
}

func describesFields(s *jsonschema.Schema) bool {
	return len(s.Properties) > 0 || s.AdditionalProperties == false || asSchema(s.AdditionalProperties) != nil
}

// allowsOthers holds only where the schema says so. Most say nothing, and their servers drop a
// field that they do not know, so that a misspelt dryRun would do real work.
func allowsOthers(s *jsonschema.Schema) bool {
	unevaluated := s.UnevaluatedProperties != nil && ownTypes(s.UnevaluatedProperties) != 0
	return s.AdditionalProperties != nil && s.AdditionalProperties != false || len(s.PatternProperties) > 0 || unevaluated
}

// isUnknowable holds for a schema that allows anything, or whose meaning depends on the path to it.
func isUnknowable(s *jsonschema.Schema) bool {
	return s.Bool != nil && *s.Bool || s.DynamicRef != nil || s.RecursiveRef != nil
}

// mustApply returns the schemas that hold for every value that s holds for.
func mustApply(s *jsonschema.Schema) []*jsonschema.Schema {
	if s.Ref == nil {
		return s.AllOf
	}
	return append(slices.Clip(s.AllOf), s.Ref)
}

// mayApply is mustApply with the branches of unions and conditions.
func mayApply(s *jsonschema.Schema) []*jsonschema.Schema {
	parts := slices.Concat(mustApply(s), s.AnyOf, s.OneOf, []*jsonschema.Schema{s.Then, s.Else})
	parts = slices.AppendSeq(parts, maps.Values(s.DependentSchemas))
	for _, dependency := range s.Dependencies {
		parts = append(parts, asSchema(dependency))
	}
	return parts
}

func unionsOf(s *jsonschema.Schema) [][]*jsonschema.Schema {
	return slices.DeleteFunc([][]*jsonschema.Schema{s.AnyOf, s.OneOf}, func(union []*jsonschema.Schema) bool { return len(union) == 0 })
}

// reachable returns, once each, the schemas and those that next leads to. It skips nil.
func reachable(schemas []*jsonschema.Schema, next func(*jsonschema.Schema) []*jsonschema.Schema) (found []*jsonschema.Schema) {
	seen := map[*jsonschema.Schema]bool{nil: true}
	for queue := slices.Clone(schemas); len(queue) > 0; queue = queue[1:] {
		if s := queue[0]; !seen[s] {
			seen[s] = true
			found = append(found, s)
			queue = append(queue, next(s)...)
		}
	}
	return found
}

func collect(parts []*jsonschema.Schema, pick func(*jsonschema.Schema) *jsonschema.Schema) (picked []*jsonschema.Schema) {
	for _, part := range parts {
		if s := pick(part); s != nil {
			picked = append(picked, s)
		}
	}
	return picked
}
