package document

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/tailscale/hujson"
	"go.yaml.in/yaml/v3"
)

// maxBrackets bounds the recursion of the JSON parser, which has no limit of its own.
const maxBrackets = 200_000

func parseJSON(text []byte) (*yaml.Node, error) {
	if !utf8.Valid(text) {
		return nil, errors.New("the file is not UTF-8; save it in that encoding")
	}
	if n := bytes.Count(text, []byte("[")) + bytes.Count(text, []byte("{")); n > maxBrackets {
		return nil, fmt.Errorf("the file opens %d brackets, the limit is %d", n, maxBrackets)
	}
	// The line break ends a comment on the last line.
	value, err := hujson.Parse(append(text[:len(text):len(text)], '\n'))
	if err == nil {
		return (&converter{text: text, line: 1}).node(&value, 0)
	}
	// YAML may start with a brace too, but JSON with a mistake must not be read as YAML.
	if start := bytes.TrimLeft(text, "{ \t\r\n"); len(start) > 0 && start[0] != '"' && start[0] != '/' {
		return parseYAML(text)
	}
	message := strings.TrimPrefix(err.Error(), "hujson: ")
	// The parser quotes the literal, which may be a credential.
	if place, _, found := strings.Cut(message, "invalid literal"); found {
		message = place + `invalid value (text needs double quotes, and a backslash is written \\)`
	}
	return nil, errors.New(message)
}

// converter turns JSON values into nodes in the order of the text, counting lines as it goes.
type converter struct {
	text         []byte
	offset, line int
}

func (c *converter) node(value *hujson.Value, depth int) (*yaml.Node, error) {
	c.line += bytes.Count(c.text[c.offset:value.StartOffset], []byte("\n"))
	c.offset = value.StartOffset
	if depth > maxDepth {
		return nil, tooDeep(c.line)
	}
	node := &yaml.Node{Line: c.line}
	var children []*hujson.Value
	switch v := value.Value.(type) {
	case *hujson.Object:
		node.Kind, node.Tag = yaml.MappingNode, "!!map"
		for i := range v.Members {
			children = append(children, &v.Members[i].Name, &v.Members[i].Value)
		}
	case *hujson.Array:
		node.Kind, node.Tag = yaml.SequenceNode, "!!seq"
		for i := range v.Elements {
			children = append(children, &v.Elements[i])
		}
	case hujson.Literal:
		node.Kind, node.Value = yaml.ScalarNode, v.String()
		if v.Kind() == '"' {
			node.Tag = "!!str"
		}
	}
	for _, child := range children {
		converted, err := c.node(child, depth+1)
		if err != nil {
			return nil, err
		}
		node.Content = append(node.Content, converted)
	}
	return node, nil
}
