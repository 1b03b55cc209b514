// Package document reads YAML, and JSON with comments, into one tree that keeps the order, the
// spelling and the line of every key.
package document

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/dustin/go-humanize"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// MaxSize is the size of the largest file, in bytes.
	MaxSize = 16 << 20
	// maxDepth bounds nesting, and maxAliased what YAML aliases may add, in bytes of text.
	maxDepth   = 100
	maxAliased = 16 << 20
)

// ReadFile returns a file's bytes, and stops reading one that is over MaxSize.
func ReadFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, MaxSize+1))
}

// Text returns a file's bytes as UTF-8 without a byte order mark.
func Text(data []byte) ([]byte, error) {
	if len(data) > MaxSize {
		return nil, fmt.Errorf("the file is over the limit of %s", humanize.IBytes(MaxSize))
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return text, err
}

// IsJSON reports whether text starts as a JSON object or a JSON comment does.
func IsJSON(text []byte) bool {
	text = bytes.TrimSpace(text)
	return len(text) > 0 && (text[0] == '{' || text[0] == '/')
}

// Parse returns the file's top-level mapping, which is empty for an empty file. Walking the tree
// with Entries and Resolve always ends, in time proportional to the file's size.
func Parse(data []byte) (*yaml.Node, error) {
	text, err := Text(data)
	if err != nil {
		return nil, err
	}
	parse := parseYAML
	if IsJSON(text) {
		parse = parseJSON
	}
	root, err := parse(text)
	switch {
	case err != nil:
		return nil, err
	case IsNull(root):
		return &yaml.Node{Kind: yaml.MappingNode, Tag: "!!map", Line: 1}, nil
	case root.Kind != yaml.MappingNode:
		return nil, fmt.Errorf("line %d: the file must hold keys such as mcpServers, in YAML or JSON", root.Line)
	}
	return root, nil
}

func parseYAML(text []byte) (*yaml.Node, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	var root *yaml.Node
	for {
		var doc yaml.Node
		if err := decoder.Decode(&doc); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, explainYAML(err, text)
		}
		if IsNull(doc.Content[0]) {
			continue
		}
		if root != nil {
			return nil, fmt.Errorf("line %d: a second YAML document starts here; remove the \"---\"", doc.Line)
		}
		root = doc.Content[0]
		root.HeadComment = strings.TrimSpace(doc.HeadComment + "\n\n" + root.HeadComment)
		root.FootComment = strings.TrimSpace(root.FootComment + "\n\n" + doc.FootComment)
	}
	if root == nil {
		return nil, nil
	}
	budget := len(text)*2 + maxAliased
	return root, measure(root, 0, &budget)
}

func explainYAML(err error, text []byte) error {
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	if bytes.Contains(text, []byte("\n\t")) {
		message += " (YAML is indented with spaces, not tabs)"
	} else if bytes.HasPrefix(bytes.TrimSpace(text), []byte("```")) {
		message += " (remove the ``` lines around the text)"
	} else if bytes.ContainsRune(text, '\u00a0') {
		message += " (the file has no-break spaces, as text copied from a web page does; use plain ones)"
	} else if strings.Contains(message, "alphabetic or numeric") || strings.Contains(message, "unknown anchor") {
		message += " (put a glob that starts with * in quotes)"
	} else if strings.Contains(message, "expected ','") && bytes.Contains(text, []byte("${")) {
		message += " (inside [] or {}, put a value with ${…} in quotes)"
	}
	return errors.New(message)
}

// measure walks the tree as a reader would, aliases expanded, until the budget runs out.
func measure(node *yaml.Node, depth int, budget *int) error {
	if depth > maxDepth {
		return tooDeep(node.Line)
	}
	node = Resolve(node)
	if *budget -= 8 + len(node.Value); *budget < 0 {
		return fmt.Errorf("line %d: YAML aliases expand past the limit of %s", node.Line, humanize.IBytes(maxAliased))
	}
	for _, child := range node.Content {
		if err := measure(child, depth+1, budget); err != nil {
			return err
		}
	}
	return nil
}

func tooDeep(line int) error {
	return fmt.Errorf("line %d: nested deeper than the limit of %d levels", line, maxDepth)
}

// Resolve follows an alias.
func Resolve(node *yaml.Node) *yaml.Node {
	if node != nil && node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// IsNull reports whether a value is missing, empty or null.
func IsNull(node *yaml.Node) bool {
	node = Resolve(node)
	return node == nil || node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null"
}

// Entry is one key of a mapping, with its value.
type Entry struct {
	Key, Value *yaml.Node
}

// Entries lists a mapping's own keys, duplicates included, and then those that "<<" adds.
// It returns nothing for any other kind of node.
func Entries(mapping *yaml.Node) []Entry {
	mapping = Resolve(mapping)
	if mapping == nil || mapping.Kind != yaml.MappingNode {
		return nil
	}
	var entries []Entry
	var merged []*yaml.Node
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		key, value := Resolve(mapping.Content[i]), Resolve(mapping.Content[i+1])
		switch {
		case key.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
			merged = append(merged, value.Content...)
		case key.Tag == "!!merge" && value.Kind == yaml.MappingNode:
			merged = append(merged, value)
		default:
			entries = append(entries, Entry{key, value})
		}
	}
	if merged == nil {
		return entries
	}
	seen := map[string]bool{}
	for _, entry := range entries {
		seen[entry.Key.Value] = true
	}
	for _, source := range merged {
		for _, entry := range Entries(source) {
			if !seen[entry.Key.Value] {
				seen[entry.Key.Value] = true
				entries = append(entries, entry)
			}
		}
	}
	return entries
}

// Get returns the value of a key in any spelling that Fold accepts, or nil.
func Get(mapping *yaml.Node, key string) *yaml.Node {
	for _, entry := range Entries(mapping) {
		if Fold(entry.Key.Value) == Fold(key) {
			return entry.Value
		}
	}
	return nil
}

// Fold makes disabledTools, DisabledTools, disabled_tools and disabled-tools one key.
func Fold(key string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || r == ' ' {
			return -1
		}
		return r
	}, strings.ToLower(key))
}
