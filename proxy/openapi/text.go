package openapi

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxYAMLDepth also ends an alias that contains itself.
const maxYAMLDepth = 500

// toJSON turns a document, packed or not, into compact and valid JSON.
func toJSON(data []byte) (string, error) {
	data, err := gunzip(data)
	if err != nil {
		return "", err
	}
	data, err = toUTF8(data)
	if err != nil {
		return "", err
	}
	var jsonErr error
	if value := jsontext.Value(data); value.Kind() == '{' {
		jsonErr = value.Compact()
		if jsonErr == nil {
			return string(value), nil
		}
	}
	var root yaml.Node
	if err := yaml.Unmarshal(data, &root); err != nil {
		return "", fmt.Errorf("it is neither JSON nor YAML: %w", errors.Join(jsonErr, err))
	}
	if len(root.Content) == 0 {
		return "", errors.New("it is empty")
	}
	w := &yamlWriter{limit: min(len(data)*100+1<<20, maxDocument)}
	err = w.value(root.Content[0], 0)
	return string(w.out), err
}

func toUTF8(data []byte) ([]byte, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	return data, err
}

// yamlWriter writes YAML as JSON, keeping the order of keys and the digits of numbers.
type yamlWriter struct {
	out []byte
	// limit bounds what aliases expand to; visited counts the work that writes nothing.
	limit, visited int
}

func (w *yamlWriter) enter(node *yaml.Node, depth int) (*yaml.Node, error) {
	w.visited++
	if len(w.out)+w.visited > w.limit {
		return nil, fmt.Errorf("line %d: YAML aliases expand past the limit of %s", node.Line, humanize.IBytes(uint64(w.limit)))
	}
	if depth > maxYAMLDepth {
		return nil, fmt.Errorf("line %d: nested deeper than the limit of %d levels", node.Line, maxYAMLDepth)
	}
	if node.Kind == yaml.AliasNode {
		return node.Alias, nil
	}
	return node, nil
}

func (w *yamlWriter) value(node *yaml.Node, depth int) error {
	node, err := w.enter(node, depth)
	if err != nil {
		return err
	}
	switch node.Kind {
	case yaml.MappingNode:
		w.out = append(w.out, '{')
		err = w.members(node, map[string]bool{}, depth)
		w.out = closeWith(w.out, '}')
	case yaml.SequenceNode:
		w.out = append(w.out, '[')
		for _, item := range node.Content {
			if err = w.value(item, depth+1); err != nil {
				break
			}
			w.out = append(w.out, ',')
		}
		w.out = closeWith(w.out, ']')
	default:
		w.scalar(node)
	}
	return err
}

// members writes a mapping's own keys, and then those that "<<" adds.
func (w *yamlWriter) members(node *yaml.Node, seen map[string]bool, depth int) error {
	var merged []*yaml.Node
	for i := 0; node.Kind == yaml.MappingNode && i+1 < len(node.Content); i += 2 {
		key, value := node.Content[i], node.Content[i+1]
		switch w.visited++; {
		case key.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
			merged = append(merged, value.Content...)
		case key.Tag == "!!merge":
			merged = append(merged, value)
		case !seen[key.Value]:
			seen[key.Value] = true
			w.out = append(appendQuoted(w.out, key.Value), ':')
			if err := w.value(value, depth+1); err != nil {
				return err
			}
			w.out = append(w.out, ',')
		}
	}
	for _, source := range merged {
		source, err := w.enter(source, depth)
		if err == nil {
			err = w.members(source, seen, depth+1)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *yamlWriter) scalar(node *yaml.Node) {
	literal := strings.ToLower(node.Value)
	switch tag := node.ShortTag(); {
	case tag == "!!null":
		w.out = append(w.out, "null"...)
	case (tag == "!!bool" || tag == "!!int" || tag == "!!float") && jsontext.Value(literal).IsValid():
		w.out = append(w.out, literal...)
	default:
		w.out = appendQuoted(w.out, node.Value)
	}
}

// closeWith ends an object or array whose every member was followed by a comma.
func closeWith(out []byte, bracket byte) []byte {
	return append(bytes.TrimSuffix(out, []byte(",")), bracket)
}

func appendStrings(out []byte, name string, list []string) []byte {
	out = append(appendQuoted(out, name), ":["...)
	for _, item := range list {
		out = append(appendQuoted(out, item), ',')
	}
	return append(closeWith(out, ']'), ',')
}

func appendQuoted[T ~string | ~[]byte](out []byte, text T) []byte {
	out, _ = jsontext.AppendQuote(out, text) // Invalid UTF-8 is replaced, which is all that it reports.
	return out
}
