// Package yaml turns the YAML 1.2 of scripts into JSON, and back.
package yaml

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"unsafe"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"

	"codemode/jsengine/internal/native"
)

const nodeSize = int(unsafe.Sizeof(yaml.Node{}))

// Parse returns a JSON array of the text's documents.
func Parse(budget native.Budget, text []byte) ([]byte, error) {
	// The parser refuses the directive of version 1.2, and leaves the meaning of scalars to us.
	if at := bytes.Index(text, []byte("%YAML 1.2")); at == 0 || at > 0 && text[at-1] == '\n' {
		copy(text[at:], "%YAML 1.1")
	}
	held := 0
	decoder := yaml.NewDecoder(native.Reader(text, func(piece []byte) {
		size := len(piece) + nodeSize*nodesIn(piece)
		held += size
		budget.Hold(size)
		budget.Spend(size)
	}))
	c := converter{out: native.Buffer{Budget: budget}, written: map[*yaml.Node]span{}, members: map[*yaml.Node][]member{}}
	c.out.AddString("[")
	for count := 0; ; count++ {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, native.SyntaxError("YAML.parse: %.300s", strings.TrimPrefix(err.Error(), "yaml: "))
		}
		if count > 0 {
			c.out.AddString(",")
		}
		if err := c.value(document.Content[0], 1); err != nil {
			return nil, err
		}
	}
	budget.Hold(-held)
	c.out.AddString("]")
	return c.out.Bytes, nil
}

// nodesIn estimates how many nodes a piece of text makes, by the marks that can start one.
func nodesIn(piece []byte) (count int) {
	for i, c := range piece {
		switch c {
		case '\n', ',', '[', '{':
			count++
		case ':', '-', '?':
			if i+1 == len(piece) || piece[i+1] <= ' ' {
				count++
			}
		}
	}
	return count
}

// span is the JSON of a node with an anchor. Its end is 0 while the node is being written.
type span struct{ start, end int }

type member struct {
	key   string
	value *yaml.Node
}

type converter struct {
	out native.Buffer
	// written and members keep what is known of the nodes with anchors. An alias then costs only a
	// copy, so a bomb of them meets the memory limit at once.
	written map[*yaml.Node]span
	members map[*yaml.Node][]member
	scratch []byte
}

const maxDepth = 1000

func fault(node *yaml.Node, format string, args ...any) error {
	return native.SyntaxError("YAML.parse: line %d: "+format, append([]any{node.Line}, args...)...)
}

func target(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func (c *converter) value(node *yaml.Node, depth int) error {
	c.out.Budget.Spend(nodeSize)
	if depth >= maxDepth {
		return fault(node, "the text is nested more than %d levels deep", maxDepth)
	}
	node = target(node)
	if node.Anchor == "" {
		return c.tagged(node, depth)
	}
	if known, ok := c.written[node]; ok {
		if known.end == 0 {
			return fault(node, "the anchor &%s contains itself", node.Anchor)
		}
		c.out.Add(c.out.Bytes[known.start:known.end])
		return nil
	}
	start := len(c.out.Bytes)
	c.written[node] = span{}
	err := c.tagged(node, depth)
	c.written[node] = span{start, len(c.out.Bytes)}
	return err
}

// tagged keeps an application's tag, such as !Ref, as the one key of an object.
func (c *converter) tagged(node *yaml.Node, depth int) error {
	if strings.HasPrefix(node.Tag, "!!") {
		return c.content(node, depth)
	}
	c.out.AddString("{")
	c.quote(node.Tag)
	c.out.AddString(":")
	err := c.content(node, depth+1)
	c.out.AddString("}")
	return err
}

func (c *converter) content(node *yaml.Node, depth int) error {
	switch node.Kind {
	case yaml.SequenceNode:
		return c.sequence(node, depth)
	case yaml.MappingNode:
		return c.mapping(node, depth)
	}
	literal, err := literalOf(node)
	if literal == "" {
		c.quote(node.Value)
	}
	c.out.AddString(literal)
	return err
}

func (c *converter) quote(text string) {
	c.scratch, _ = jsontext.AppendQuote(c.scratch[:0], text) // The parser lets only UTF-8 through.
	c.out.Add(c.scratch)
}

func (c *converter) sequence(node *yaml.Node, depth int) error {
	c.out.AddString("[")
	for i, item := range node.Content {
		if i > 0 {
			c.out.AddString(",")
		}
		if err := c.value(item, depth+1); err != nil {
			return err
		}
	}
	c.out.AddString("]")
	return nil
}

func (c *converter) mapping(node *yaml.Node, depth int) error {
	members, err := c.membersOf(node, depth)
	if err != nil {
		return err
	}
	c.out.AddString("{")
	for i, m := range members {
		if i > 0 {
			c.out.AddString(",")
		}
		c.quote(m.key)
		c.out.AddString(":")
		if err := c.value(m.value, depth+1); err != nil {
			return err
		}
	}
	c.out.AddString("}")
	return nil
}

// membersOf applies merge keys: a mapping's own keys win, and then those of earlier sources.
func (c *converter) membersOf(node *yaml.Node, depth int) ([]member, error) {
	if known, ok := c.members[node]; ok {
		return known, nil
	}
	if depth >= maxDepth {
		return nil, fault(node, "the merges contain themselves, or are more than %d levels deep", maxDepth)
	}
	set := memberSet{budget: c.out.Budget, places: map[string]int{}, ownLines: map[string]int{}}
	for i := 0; i < len(node.Content); i += 2 {
		key, value := target(node.Content[i]), node.Content[i+1]
		var err error
		if key.Tag == "!!merge" {
			err = c.merge(&set, target(value), depth)
		} else {
			err = set.addOwn(key, value)
		}
		if err != nil {
			return nil, err
		}
	}
	if node.Anchor != "" {
		c.out.Budget.Hold(len(set.members) * int(unsafe.Sizeof(member{})))
		c.members[node] = set.members
	}
	return set.members, nil
}

func (c *converter) merge(set *memberSet, value *yaml.Node, depth int) error {
	sources := []*yaml.Node{value}
	if value.Kind == yaml.SequenceNode {
		sources = value.Content
	}
	for _, source := range sources {
		source = target(source)
		if source.Kind != yaml.MappingNode {
			return fault(source, "<< takes a mapping, or a list of them")
		}
		members, err := c.membersOf(source, depth+1)
		if err != nil {
			return err
		}
		for _, m := range members {
			set.add(m)
		}
		set.budget.Spend(nodeSize)
	}
	return nil
}

type memberSet struct {
	budget           native.Budget
	members          []member
	places, ownLines map[string]int
}

// add returns the place of the key, and keeps the value that it has already.
func (s *memberSet) add(m member) int {
	s.budget.Spend(nodeSize + len(m.key))
	place, known := s.places[m.key]
	if !known {
		place = len(s.members)
		s.places[m.key] = place
		s.members = append(s.members, m)
	}
	return place
}

// addOwn takes a key as it is written, so that 3.10 and 007 stay what they are.
func (s *memberSet) addOwn(key, value *yaml.Node) error {
	if key.Kind != yaml.ScalarNode {
		return fault(key, "a key is a list or a mapping. If this is a template such as {{ name }}, it must be in quotes")
	}
	if line, twice := s.ownLines[key.Value]; twice {
		return fault(key, "the key %s is on line %d too", native.Excerpt(key.Value), line)
	}
	s.ownLines[key.Value] = key.Line
	place := s.add(member{key.Value, value})
	s.members[place].value = value
	return nil
}
