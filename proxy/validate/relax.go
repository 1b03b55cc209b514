package validate

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// unlisted marks an object that is open only because its OpenAPI document does not close it. A field
// that is just another spelling of a declared one is still refused there.
const unlisted = "x-unlisted"

// relax rewrites the demands that servers declare but do not make. It drops a format, which each
// reads in its own way, honours OpenAPI's nullable, and mends an enum that no value could meet.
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
		if _, ok := node["required"].(bool); ok {
			delete(node, "required") // an old way to write it, over which the whole schema would be lost
		}
		if node[unlisted] == true {
			node["$comment"] = unlisted // the compiler keeps only the keywords that it knows
		}
		mendEnum(node)
		if node["nullable"] == true {
			allowNull(node)
		}
		for key, value := range node {
			if properties, ok := value.(map[string]any); ok && key == "properties" {
				relax(slices.Collect(maps.Values(properties)))
			} else if key != "const" && key != "enum" && key != "default" {
				relax(value)
			}
		}
	}
}

func allowNull(node map[string]any) {
	if name, ok := node["type"].(string); ok && name != "null" {
		node["type"] = []any{name, "null"}
	}
	if values, ok := node["enum"].([]any); ok && !slices.Contains(values, nil) {
		node["enum"] = append(values, nil)
	}
}

// mendEnum takes away an enum whose values all have another type than the declared one. On an array
// it is meant for the items.
func mendEnum(node map[string]any) {
	values, ok := node["enum"].([]any)
	if !ok {
		return
	}
	names, isList := node["type"].([]any)
	if !isList {
		names = []any{node["type"]}
	}
	var declared types
	for _, name := range names {
		name, _ := name.(string)
		declared |= typesByName[name]
	}
	declared &^= nullType
	if len(values) > 0 && (declared == 0 || declared&typesOfValues(values) != 0) {
		return
	}
	delete(node, "enum")
	if declared != arrayType || len(values) == 0 {
		return
	}
	if node["items"] == nil {
		node["items"] = map[string]any{}
	}
	if each, ok := node["items"].(map[string]any); ok && each["enum"] == nil {
		each["enum"] = values
	}
}

// subschemasOf returns root and the schemas that its usual keywords lead to.
func subschemasOf(root *jsonschema.Schema) []*jsonschema.Schema {
	return reachable([]*jsonschema.Schema{root}, func(s *jsonschema.Schema) []*jsonschema.Schema {
		inner := []*jsonschema.Schema{asSchema(s.Items), s.Items2020, asSchema(s.AdditionalProperties)}
		return slices.Concat(inner, s.PrefixItems, mayApply(s), slices.Collect(maps.Values(s.Properties)))
	})
}

// openCombined takes additionalProperties: false off schemas that describe one object together. To
// the letter, each would forbid the others' fields. A form still refuses what none of them declares.
func openCombined(all []*jsonschema.Schema) {
	describing := func(parts []*jsonschema.Schema) (count int) {
		for _, part := range parts {
			if len(part.Properties) > 0 || part.AdditionalProperties == false {
				count++
			}
		}
		return count
	}
	var combined []*jsonschema.Schema
	for _, s := range all {
		start := []*jsonschema.Schema{s}
		joined := len(mustApply(s)) + len(unionsOf(s)) + describing(start)
		if s.Then != nil || s.Else != nil {
			joined++
		}
		if joined < 2 {
			continue
		}
		if parts := reachable(start, mayApply); describing(parts) > 1 {
			combined = append(combined, parts...)
		}
	}
	for _, part := range combined {
		if part.AdditionalProperties == false {
			part.AdditionalProperties = nil
		}
	}
}

// defaultOf returns the default of one of s's properties, or nil.
func defaultOf(s *jsonschema.Schema, name string) any {
	for _, part := range reachable([]*jsonschema.Schema{s.Properties[name]}, mustApply) {
		if part.Default != nil {
			return *part.Default
		}
	}
	return nil
}

// filler is a required argument that has a default.
type filler struct {
	name string
	// member is the name and the default as they stand in a JSON object.
	member []byte
}

// requiredDefaults returns the required arguments whose default the schema itself accepts.
func requiredDefaults(root *jsonschema.Schema) (fillers []filler) {
	budget := work(maxWork)
	for _, s := range reachable([]*jsonschema.Schema{root}, mustApply) {
		for _, name := range s.Required {
			value, property := defaultOf(s, name), s.Properties[name]
			known := slices.ContainsFunc(fillers, func(f filler) bool { return f.name == name })
			if value == nil || known || !budget.covers(property, value, 0) || property.Validate(value) != nil {
				continue
			}
			if object, err := json.Marshal(map[string]any{name: value}); err == nil {
				fillers = append(fillers, filler{name, object[1 : len(object)-1]})
			}
		}
	}
	return fillers
}

// excuseDefaults lets a required field be left out if it has a default, which the server then knows.
func excuseDefaults(s *jsonschema.Schema) {
	s.Required = slices.DeleteFunc(s.Required, func(name string) bool { return defaultOf(s, name) != nil })
}
