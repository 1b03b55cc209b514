package validate

import (
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

const (
	// maxWork is the most pairs of a schema and a value that one check may visit.
	maxWork = 100_000
	// maxNesting also ends a cycle of references.
	maxNesting = 4 * maxDepth
)

// work is what is left of a check's allowance. The validator cannot be interrupted and remembers
// nothing, so that unions over references take exponential time. Hence its walk is first made here,
// with a counter and down every branch, at a small part of the cost.
type work int

func (w *work) spend(amount int) bool {
	*w -= work(amount)
	return *w >= 0
}

// covers reports whether the allowance is enough to validate value against s.
func (w *work) covers(s *jsonschema.Schema, value any, nesting int) bool {
	if s == nil {
		return true
	}
	// Where a dynamic reference leads depends on the path to it.
	nesting++
	if !w.spend(1+nesting/16) || nesting > maxNesting || s.DynamicRef != nil || s.RecursiveRef != nil {
		return false
	}
	if s.Enum != nil && !w.spend(len(s.Enum.Values)/4) {
		return false
	}
	for _, group := range [][]*jsonschema.Schema{{s.Ref, s.Not, s.If, s.Then, s.Else}, s.AllOf, s.AnyOf, s.OneOf} {
		if !w.coversEach(group, value, nesting) {
			return false
		}
	}
	switch value := value.(type) {
	case string:
		if s.MinLength != nil || s.MaxLength != nil {
			w.spend(len(value) / 1024)
		}
		return w.coversMatch(s.Pattern, value)
	case []any:
		return w.coversArray(s, value, nesting)
	case map[string]any:
		return w.coversObject(s, value, nesting)
	}
	return true
}

func (w *work) coversEach(schemas []*jsonschema.Schema, value any, nesting int) bool {
	return !slices.ContainsFunc(schemas, func(s *jsonschema.Schema) bool { return !w.covers(s, value, nesting) })
}

func (w *work) coversMatch(expression jsonschema.Regexp, text string) bool {
	if p, ok := expression.(*pattern); ok {
		return w.spend(p.work(text))
	}
	return w.spend(0)
}

func (w *work) coversArray(s *jsonschema.Schema, items []any, nesting int) bool {
	leading, _ := s.Items.([]*jsonschema.Schema)
	if leading == nil {
		leading = s.PrefixItems
	}
	each := []*jsonschema.Schema{itemsOf(s), asSchema(s.Items), asSchema(s.AdditionalItems), s.Items2020, s.Contains, s.UnevaluatedItems}
	if s.UniqueItems && !w.spend(len(items)) {
		return false
	}
	for i, item := range items {
		if !w.coversEach(each, item, nesting) || i < len(leading) && !w.covers(leading[i], item, nesting) {
			return false
		}
	}
	return w.spend(len(items) / 16)
}

func (w *work) coversObject(s *jsonschema.Schema, fields map[string]any, nesting int) bool {
	for name, value := range fields {
		own := s.Properties[name]
		if own == nil {
			own = asSchema(s.AdditionalProperties)
		}
		if !w.coversEach([]*jsonschema.Schema{own, s.UnevaluatedProperties}, value, nesting) || !w.covers(s.PropertyNames, name, nesting) ||
			!w.coversEach([]*jsonschema.Schema{s.DependentSchemas[name], asSchema(s.Dependencies[name])}, fields, nesting) {
			return false
		}
		for pattern, schema := range s.PatternProperties {
			if !w.coversMatch(pattern, name) || !w.covers(schema, value, nesting) {
				return false
			}
		}
	}
	return w.spend((len(fields) + len(s.Required)) / 8)
}

// asSchema returns nil for a keyword that is absent or holds something else.
func asSchema(keyword any) *jsonschema.Schema {
	s, _ := keyword.(*jsonschema.Schema)
	return s
}
