package typescript

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"codemode/catalog/texts"

	"github.com/tidwall/gjson"
)

const (
	foldedObject = "{/*…*/}"
	// maxSteps ends the work on a small schema whose references multiply.
	maxSteps = 30000
)

type renderer struct {
	tool   Tool
	schema *schema
	detail detail
	// room is the bytes left. Every step takes some, so that work ends with it.
	room    int
	steps   int
	nesting int
	indent  int
	folded  bool
	// oneLine leaves out comments, aliases and the type of a member that is a string.
	oneLine bool

	names   map[*node]string
	taken   map[string]int
	pending []alias
	aliases strings.Builder
}

type alias struct {
	node  *node
	depth int
}

func (r *renderer) clip(text string, bytes int) string {
	r.folded = r.folded || len(text) > bytes
	text = texts.Clip(text, min(bytes, max(r.room, 0)+1))
	r.room -= len(text)
	return text
}

// render gives the type of a schema that stands inside depth objects.
func (r *renderer) render(n *node, depth int) expr {
	r.room--
	r.steps++
	if r.steps > maxSteps {
		r.room = -1
	}
	if n != nil && n.Type == gjson.False {
		return expr{text: "never"}
	}
	if !n.isObject() || r.room < 0 || r.nesting > maxNesting {
		return expr{text: unknown}
	}
	r.nesting++
	defer func() { r.nesting-- }()

	parts := []expr{r.own(n, depth)}
	if target := r.schema.target(n); target != nil && !n.loops {
		parts = append(parts, r.definition(target, depth))
	}
	for _, branch := range n.get("allOf").elements() {
		parts = append(parts, r.render(branch, depth))
	}
	for _, keyword := range [...]string{"anyOf", "oneOf"} {
		if branches := n.get(keyword).elements(); len(branches) > 0 {
			parts = append(parts, r.choices(branches, func(branch *node) expr { return r.render(branch, depth) }))
		}
	}
	e := intersection(parts)
	if n.is("nullable") {
		e = union([]expr{e, {text: "null"}})
	}
	if r.oneLine {
		return e
	}
	e.description = cmp.Or(OneLine(r.clip(n.text("description"), r.detail.description)), e.description)
	if r.detail.value > 0 {
		e.notes = append(r.constraints(n), e.notes...)
	}
	return e
}

// choices renders a union of as many of the options as the detail allows.
func (r *renderer) choices(options []*node, render func(*node) expr) expr {
	shown := options[:min(len(options), r.detail.choices)]
	var parts []expr
	for _, option := range shown {
		if r.room >= 0 {
			parts = append(parts, render(option))
		}
	}
	e := union(labelled(parts))
	if left := len(options) - len(shown); left > 0 {
		r.folded = true
		if e.text != unknown && e.text != foldedObject {
			e.text, e.compound = fmt.Sprintf("%s /* or %d more */", e.text, left), true
		}
	}
	return e
}

// definition renders what a reference points at: in place if that is its only use or it is short,
// and otherwise by a name.
func (r *renderer) definition(n *node, depth int) expr {
	if name, ok := r.names[n]; ok {
		return expr{text: name}
	}
	if n.uses <= 1 || r.oneLine || isShort(n) || depth >= r.detail.depth && n.get("properties") != nil {
		return r.render(n, depth)
	}
	name := typeName(n.key)
	if r.taken[name]++; r.taken[name] > 1 {
		name += "_" + strconv.Itoa(r.taken[name])
	}
	r.names[n] = name
	r.pending = append(r.pending, alias{n, depth})
	return expr{text: name}
}

func isShort(n *node) bool {
	const bytes = 200
	return len(n.Raw) <= bytes && len(contained(n)) == 0 && !strings.Contains(n.Raw, "$ref")
}

func typeName(key string) string {
	const bytes = 48
	var name string
	for word := range strings.FieldsFuncSeq(key[max(0, len(key)-bytes):], func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r)
	}) {
		name += strings.ToUpper(word[:1]) + word[1:]
	}
	if name == "" {
		return "Root"
	}
	if name[0] <= '9' || name == "Promise" || name == "Record" {
		return "Type" + name
	}
	return name
}

// own renders what a schema says by its type, without references and combinations.
func (r *renderer) own(n *node, depth int) expr {
	value := func(option *node) expr {
		text := literal(option, 0)
		r.room -= len(text)
		return expr{text: text}
	}
	if constant := n.get("const"); constant != nil {
		return value(constant)
	}
	if options := n.get("enum").elements(); len(options) > 0 {
		return r.choices(options, value)
	}
	if types := n.get("type").elements(); len(types) > 0 {
		return r.choices(types, func(name *node) expr { return r.named(name.Str, n, depth) })
	}
	return r.named(n.text("type"), n, depth)
}

func (r *renderer) named(typeName string, n *node, depth int) expr {
	r.room--
	switch typeName = strings.ToLower(typeName); typeName {
	case "string", "number", "boolean", "null":
		return expr{text: typeName}
	case "integer":
		return expr{text: "number"}
	}
	switch {
	case typeName == "array", typeName != "object" && (n.get("items") != nil || n.get("prefixItems") != nil):
		return r.array(n, depth)
	case typeName == "object", n.get("properties") != nil, n.get("required").isArray(), n.get("additionalProperties").isObject():
		return r.object(n, depth)
	}
	return expr{text: unknown}
}

func (r *renderer) array(n *node, depth int) expr {
	items, fixed := n.get("items"), n.get("prefixItems").elements()
	if items.isArray() {
		items, fixed = nil, items.elements()
	}
	if len(fixed) == 0 {
		item := r.render(items, depth)
		e := expr{text: item.operand() + "[]", description: item.description}
		if len(item.notes) > 0 {
			e.notes = []string{"each: " + strings.Join(item.notes, ", ")}
		}
		return e
	}
	var parts []string
	for _, item := range fixed {
		parts = append(parts, r.render(item, depth).text)
	}
	if items.isObject() {
		parts = append(parts, "..."+r.render(items, depth).operand()+"[]")
	}
	return expr{text: "[" + strings.Join(parts, ", ") + "]"}
}
