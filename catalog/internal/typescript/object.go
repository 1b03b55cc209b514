package typescript

import (
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
)

func (r *renderer) object(n *node, depth int) expr {
	required, properties := requiredNames(n), n.get("properties")
	values := n.get("patternProperties").members()
	if more := n.get("additionalProperties"); len(more.members()) > 0 {
		values = append(values[:len(values):len(values)], more)
	}
	hasMembers := len(properties.members())+len(required) > 0
	if !hasMembers && len(values) == 0 {
		if more := n.get("additionalProperties"); more != nil && more.Type == gjson.False {
			return expr{text: "{}"}
		}
		return expr{text: "object"}
	}
	if depth >= r.detail.depth {
		r.folded = true
		return expr{text: foldedObject}
	}
	var parts []expr
	if hasMembers {
		parts = append(parts, expr{text: r.members(properties, required, depth)})
	}
	if len(values) > 0 {
		// Record<string, T> would not do here: T may be the alias that is being declared.
		value := r.choices(values, func(value *node) expr { return r.render(value, depth+1) })
		value.text, value.compound = "{[key: string]: "+value.text+"}", false
		parts = append(parts, value)
	}
	return intersection(parts)
}

// requiredNames also honours `"required": true` on a property, which some servers write.
func requiredNames(n *node) []string {
	var names []string
	for _, name := range n.get("required").elements() {
		if name.Type == gjson.String {
			names = append(names, name.Str)
		}
	}
	for _, property := range n.get("properties").members() {
		if property.is("required") {
			names = append(names, property.key)
		}
	}
	return names
}

// members writes an object type: on one line, unless a member needs a comment.
func (r *renderer) members(properties *node, requiredNames []string, depth int) string {
	required := make(map[string]bool, len(requiredNames))
	for _, name := range requiredNames {
		required[name] = true
	}
	var lines []string
	var optional, left int
	multiline := false
	written := map[string]bool{}
	add := func(name string, schema *node) {
		if written[name] || r.room < 0 {
			return
		}
		written[name] = true
		key := Key(name)
		isRoutine := depth == 0 && !required[name] && r.tool.Routine[name]
		if !required[name] {
			if optional >= r.detail.members || isRoutine && r.oneLine {
				left++
				return
			}
			optional++
			key += "?"
		}
		r.room -= len(key)
		e := r.render(schema, depth+1)
		if r.oneLine && e.text == "string" {
			lines = append(lines, key)
			return
		}
		r.folded = r.folded || isRoutine && e.description != ""
		if isRoutine || r.repeatsName(e.description, name, properties) {
			r.room += len(e.description)
			e.description = ""
		}
		comment := e.comment()
		multiline = multiline || comment != "" || strings.Contains(e.text, "\n")
		lines = append(lines, commented(key+": "+e.text, comment))
	}
	r.indent++
	for _, property := range properties.members() {
		add(property.key, property)
	}
	for _, name := range requiredNames {
		add(name, nil)
	}
	r.indent--
	if left > 0 {
		r.folded = true
		lines = append(lines, fmt.Sprintf("/* %d more optional */", left))
	}
	if r.oneLine {
		return "{" + strings.Join(lines, ", ") + "}"
	}
	if !multiline {
		return "{" + strings.Join(lines, "; ") + "}"
	}
	margin := "\n" + strings.Repeat(" ", r.indent)
	return "{" + margin + " " + strings.Join(lines, margin+" ") + margin + "}"
}
