package importer

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"codemode/internal/config/document"
)

func text(value string) *yaml.Node {
	node := &yaml.Node{}
	node.SetString(value)
	return node
}

// scalar is a number or a boolean.
func scalar(value string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Value: value}
}

func mapping(keysAndValues ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Content: keysAndValues}
}

func list(items []string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
	for _, item := range items {
		node.Content = append(node.Content, text(item))
	}
	return node
}

func table(values map[string]string) *yaml.Node {
	node := mapping()
	for _, name := range slices.Sorted(maps.Keys(values)) {
		node.Content = append(node.Content, text(name), text(values[name]))
	}
	return node
}

// set gives a key of a mapping a new value, or removes the key when value is nil.
func set(node *yaml.Node, key string, value *yaml.Node) {
	if node == nil || node.Kind != yaml.MappingNode {
		return
	}
	for i := 0; i+1 < len(node.Content); i += 2 {
		if document.Fold(node.Content[i].Value) == document.Fold(key) {
			node.Content[i+1] = value
			if value == nil {
				node.Content = slices.Delete(node.Content, i, i+2)
			}
			return
		}
	}
	if value != nil {
		node.Content = append(node.Content, text(key), value)
	}
}

// textAt is "" for a key that is missing or holds no scalar.
func textAt(node *yaml.Node, key string) string {
	if value := document.Get(node, key); !document.IsNull(value) {
		return value.Value
	}
	return ""
}

// rewrite copies a tree, without aliases or comments, and passes each string value through change.
func rewrite(node *yaml.Node, change func(string) string) *yaml.Node {
	switch node = document.Resolve(node); {
	case node.Kind == yaml.MappingNode:
		copied := mapping()
		for _, entry := range document.Entries(node) {
			copied.Content = append(copied.Content, text(entry.Key.Value), rewrite(entry.Value, change))
		}
		return copied
	case node.Kind == yaml.SequenceNode:
		copied := list(nil)
		for _, item := range node.Content {
			copied.Content = append(copied.Content, rewrite(item, change))
		}
		return copied
	case node.ShortTag() == "!!str":
		return text(change(node.Value))
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: node.ShortTag(), Value: node.Value}
}

// plain turns a tree into Go values, with every scalar as its text and anything empty as nil.
func plain(node *yaml.Node) any {
	switch node = document.Resolve(node); {
	case document.IsNull(node) || node.Kind != yaml.ScalarNode && len(node.Content) == 0:
		return nil
	case node.Kind == yaml.MappingNode:
		values := map[string]any{}
		for _, entry := range document.Entries(node) {
			values[entry.Key.Value] = plain(entry.Value)
		}
		return values
	case node.Kind == yaml.SequenceNode:
		var values []any
		for _, item := range node.Content {
			values = append(values, plain(item))
		}
		return values
	}
	return node.Value
}

// sameTarget reports whether two entries start the same program, or reach the same account.
func sameTarget(a, b *yaml.Node) bool {
	for _, key := range []string{"command", "args", "env", "envFile", "cwd", "headers", "openapi", "baseUrl", "tlsCert"} {
		if !reflect.DeepEqual(plain(document.Get(a, key)), plain(document.Get(b, key))) {
			return false
		}
	}
	return addressOf(a) == addressOf(b)
}

func addressOf(entry *yaml.Node) string {
	return cmp.Or(textAt(entry, "url"), textAt(entry, "serverUrl"), textAt(entry, "httpUrl"))
}

// nodeOf turns decoded TOML into a tree.
func nodeOf(value any) *yaml.Node {
	switch value := value.(type) {
	case string:
		return text(value)
	case map[string]any:
		node := mapping()
		for _, key := range slices.Sorted(maps.Keys(value)) {
			node.Content = append(node.Content, text(key), nodeOf(value[key]))
		}
		return node
	case []any:
		node := list(nil)
		for _, item := range value {
			node.Content = append(node.Content, nodeOf(item))
		}
		return node
	}
	return scalar(fmt.Sprint(value))
}

// at follows keys down a tree, and returns nil where one is missing.
func at(node *yaml.Node, keys ...string) *yaml.Node {
	for _, key := range keys {
		node = document.Get(node, key)
	}
	return node
}

// itemsAt returns the items of a list, or a single value as a list of one.
func itemsAt(node *yaml.Node, keys ...string) []*yaml.Node {
	switch node = at(node, keys...); {
	case document.IsNull(node):
		return nil
	case node.Kind == yaml.SequenceNode:
		return node.Content
	}
	return []*yaml.Node{node}
}

func textsAt(node *yaml.Node, keys ...string) (texts []string) {
	for _, item := range itemsAt(node, keys...) {
		texts = append(texts, strings.TrimSpace(item.Value))
	}
	return texts
}

// take removes a key, and returns its value.
func take(node *yaml.Node, key string) *yaml.Node {
	value := document.Get(node, key)
	set(node, key, nil)
	return value
}

func isTrue(node *yaml.Node, key string) bool  { return strings.EqualFold(textAt(node, key), "true") }
func isFalse(node *yaml.Node, key string) bool { return strings.EqualFold(textAt(node, key), "false") }

func isOff(entry *yaml.Node) bool { return isTrue(entry, "disabled") || isFalse(entry, "enabled") }
