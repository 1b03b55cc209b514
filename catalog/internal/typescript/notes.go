package typescript

import (
	"strings"

	"github.com/tidwall/gjson"
)

// constraints puts into words what a schema demands and a TypeScript type cannot say.
func (r *renderer) constraints(n *node) []string {
	var notes []string
	for _, keyword := range n.members() {
		value := keyword.Raw
		switch keyword.key {
		case "type":
			if keyword.Str == "integer" || keyword.isArray() && strings.Contains(value, `"integer"`) {
				notes = append(notes, "integer")
			}
		case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum":
			if note := bound(n, keyword); note != "" {
				notes = append(notes, note)
			}
		case "minLength", "minItems", "minProperties":
			if keyword.Num > 0 {
				notes = append(notes, keyword.key+" "+value)
			}
		case "maxLength", "maxItems", "maxProperties", "multipleOf":
			if keyword.Type == gjson.Number {
				notes = append(notes, keyword.key+" "+value)
			}
		case "uniqueItems", "deprecated":
			if keyword.Type == gjson.True {
				notes = append(notes, keyword.key)
			}
		case "format", "contentEncoding":
			if keyword.Str != "" {
				notes = append(notes, OneLine(r.clip(keyword.Str, r.detail.value)))
			}
		case "pattern":
			if pattern := r.clip(keyword.Str, r.detail.value); OneLine(pattern) == pattern {
				notes = append(notes, "matches /"+pattern+"/")
			} else {
				notes = append(notes, "matches "+Quote(pattern))
			}
		case "default":
			if keyword.Type != gjson.Null {
				notes = append(notes, "default "+r.clip(literal(keyword, 0), r.detail.value))
			}
		case "not", "if", "then", "else", "contains", "propertyNames", "dependentRequired", "dependencies", "dependentSchemas":
			if rule := literal(keyword, 0); rule != `{type: "string"}` {
				notes = append(notes, keyword.key+" "+r.clip(rule, r.detail.value))
			}
		}
	}
	return notes
}

func bound(n, keyword *node) string {
	// Schema generators write the limits of a safe integer on every integer.
	if keyword.Type != gjson.Number || strings.TrimPrefix(keyword.Raw, "-") == "9007199254740991" {
		return ""
	}
	sign, exclusive := ">", "exclusiveMinimum"
	if strings.HasSuffix(keyword.key, "aximum") {
		sign, exclusive = "<", "exclusiveMaximum"
	}
	if keyword.key != exclusive && !n.is(exclusive) {
		sign += "="
	}
	return sign + keyword.Raw
}

// literal writes a JSON value as a literal type.
func literal(n *node, depth int) string {
	if n.Type == gjson.String {
		return Quote(n.Str)
	}
	if n.Type != gjson.JSON {
		return n.Raw
	}
	if depth > maxNesting {
		return "unknown"
	}
	var parts []string
	for _, child := range n.list() {
		if n.isArray() {
			parts = append(parts, literal(child, depth+1))
		} else if n.get(child.key) == child {
			parts = append(parts, Key(child.key)+": "+literal(child, depth+1))
		}
	}
	if n.isArray() {
		return "[" + strings.Join(parts, ", ") + "]"
	}
	return "{" + strings.Join(parts, ", ") + "}"
}
