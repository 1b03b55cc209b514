package typescript

import (
	"encoding/json"
	"net/url"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// maxNesting bounds every walk over a schema. Whatever lies deeper renders as unknown.
const maxNesting = 64

// node is a JSON value whose children are parsed when first asked for, in their written order.
// A nil node stands for an absent value.
type node struct {
	gjson.Result
	key      string
	children []*node
	byKey    map[string]*node
	loaded   bool

	// uses counts the references that lead here.
	uses int
	// loops marks a reference that leads back to itself with no object or array on the way.
	// TypeScript cannot name such a type.
	loops bool
	visit visitState
}

type visitState int8

const (
	unvisited visitState = iota
	visiting
	visited
)

func (n *node) list() []*node {
	if n == nil {
		return nil
	}
	if !n.loaded && n.Type == gjson.JSON {
		n.loaded = true
		n.ForEach(func(key, value gjson.Result) bool {
			n.children = append(n.children, &node{Result: value, key: key.Str})
			return true
		})
	}
	return n.children
}

func (n *node) get(key string) *node {
	const scanUpTo = 12
	children := n.list()
	if len(children) <= scanUpTo {
		for _, child := range children {
			if child.key == key {
				return child
			}
		}
		return nil
	}
	if n.byKey == nil {
		n.byKey = make(map[string]*node, len(children))
		for _, child := range children {
			if n.byKey[child.key] == nil {
				n.byKey[child.key] = child
			}
		}
	}
	return n.byKey[key]
}

func (n *node) text(key string) string {
	if value := n.get(key); value != nil {
		return value.Str
	}
	return ""
}

func (n *node) is(key string) bool {
	value := n.get(key)
	return value != nil && value.Type == gjson.True
}

func (n *node) isObject() bool { return n != nil && n.IsObject() }

func (n *node) isArray() bool { return n != nil && n.IsArray() }

// members returns the children of an object, and elements those of an array; any other value has none.
func (n *node) members() []*node {
	if n.isObject() {
		return n.list()
	}
	return nil
}

func (n *node) elements() []*node {
	if n.isArray() {
		return n.list()
	}
	return nil
}

// schema is a parsed JSON Schema.
type schema struct{ root *node }

// parse reads a schema. Text that is not JSON gives a schema that allows anything.
func parse(raw []byte) *schema {
	s := &schema{root: &node{uses: 1}}
	// Unlike gjson's validator, the standard one has a limit on nesting.
	if json.Valid(raw) {
		s.root.Result = gjson.ParseBytes(raw)
		s.countUses()
	}
	return s
}

// target returns what a schema's $ref points at, or nil when it has none or it leads nowhere in
// this document.
func (s *schema) target(n *node) *node {
	pointer, local := strings.CutPrefix(n.text("$ref"), "#")
	if !local {
		return nil
	}
	if unescaped, err := url.PathUnescape(pointer); err == nil {
		pointer = unescaped
	}
	at := s.root
	if pointer == "" {
		return at
	}
	steps := strings.Split(pointer, "/")
	if steps[0] != "" || len(steps) > maxNesting {
		return nil
	}
	for _, step := range steps[1:] {
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(at.elements()) {
			at = at.children[i]
		} else {
			at = at.get(strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~"))
		}
	}
	return at
}

// countUses finds out which definitions are used more than once, and which references loop. It
// visits each reachable schema once.
func (s *schema) countUses() {
	type entry struct {
		n     *node
		depth int
	}
	queue := []entry{{s.root, 0}}
	var walk func(n *node, depth int)
	walk = func(n *node, depth int) {
		if !n.isObject() || n.visit != unvisited || depth > maxNesting {
			return
		}
		n.visit = visiting
		if target := s.target(n); target != nil {
			target.uses++
			n.loops = target.visit == visiting || depth == maxNesting
			walk(target, depth+1)
		}
		for _, keyword := range [...]string{"allOf", "anyOf", "oneOf"} {
			for _, branch := range n.get(keyword).elements() {
				walk(branch, depth+1)
			}
		}
		for _, inner := range contained(n) {
			// A definition is parsed from its own text, so its depth starts anew.
			if n.uses > 0 {
				depth = 0
			}
			queue = append(queue, entry{inner, depth + 1})
		}
		n.visit = visited
	}
	for i := 0; i < len(queue); i++ {
		walk(queue[i].n, queue[i].depth)
	}
}

// contained returns the schemas of a schema's properties and items.
func contained(n *node) []*node {
	var inner []*node
	for _, keyword := range n.members() {
		switch keyword.key {
		case "properties", "patternProperties", "prefixItems":
			inner = append(inner, keyword.list()...)
		case "items", "additionalProperties":
			inner = append(append(inner, keyword), keyword.elements()...)
		}
	}
	return inner
}

// Parameters calls visit for the properties of the schema and those of its direct children, such as
// a request's body, with their description and string choices, until visit returns false.
func Parameters(raw []byte, visit func(name, description string, choices []string) bool) {
	s := &schema{root: &node{Result: gjson.ParseBytes(raw)}}
	resolve := func(n *node) *node {
		if target := s.target(n); target != nil {
			return target
		}
		return n
	}
	level := []*node{s.root}
	for range 2 {
		var next []*node
		for _, parent := range level {
			for _, property := range resolve(parent).get("properties").members() {
				var choices []string
				for _, choice := range property.get("enum").elements() {
					choices = append(choices, choice.Str)
				}
				if !visit(property.key, property.text("description"), choices) {
					return
				}
				next = append(next, property)
			}
		}
		level = next
	}
}
