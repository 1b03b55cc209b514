package skills

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
)

// field is one key of the front matter. The zero value is one that is absent.
type field struct {
	line  int
	value *yaml.Node
}

func (f field) text() string {
	if f.value == nil || f.value.Tag == "!!null" {
		return ""
	}
	return strings.TrimSpace(f.value.Value)
}

// readHeader reads front matter as its author meant it. People write a value up to the end of its
// line, and seldom think of YAML's rules. The problems are advice on what other clients may refuse.
func readHeader(header string) (map[string]field, []Problem, error) {
	var root yaml.Node
	m := mender{lines: strings.Split(header, "\n")}
	m.isBroken = yaml.Unmarshal([]byte(header), &root) != nil || len(root.Content) > 0 && root.Content[0].Kind != yaml.MappingNode
	if m.isBroken {
		m.replaceTabs()
	}
	m.mend(0, len(m.lines), 0)
	root = yaml.Node{}
	if err := yaml.Unmarshal([]byte(strings.Join(m.lines, "\n")), &root); err != nil || len(root.Content) == 0 {
		return nil, nil, err
	}
	fields, repeated, err := fieldsOf(root.Content[0])
	return fields, append(m.problems, repeated...), err
}

// fieldsOf returns a mapping's fields by their keys in lower case. Of two with one key, the last counts.
func fieldsOf(mapping *yaml.Node) (fields map[string]field, repeated []Problem, err error) {
	if mapping.Kind != yaml.MappingNode && mapping.Tag != "!!null" {
		return nil, nil, errors.New("it must be lines of key: value")
	}
	fields = map[string]field{}
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		key, value := mapping.Content[i], mapping.Content[i+1]
		if value.Alias != nil {
			value = value.Alias
		}
		name := strings.ToLower(key.Value)
		if first, ok := fields[name]; ok {
			repeated = append(repeated, advice(key.Line, "%s is also set on line %d, which is ignored; keep one", key.Value, first.line))
		}
		fields[name] = field{key.Line, value}
	}
	return fields, repeated, nil
}

func advice(line int, format string, args ...any) Problem {
	return Problem{Line: line, Message: fmt.Sprintf(format, args...), Advice: true}
}

// mender puts in quotes the values that YAML would refuse or misread. Every line keeps its number.
type mender struct {
	lines []string
	// isBroken is set when YAML refuses the header as it is.
	isBroken bool
	problems []Problem
}

var (
	keyLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^( *)(\pL[\pL\d_.-]*)[ \t]*:(.*)$`) })
	// hashInText finds "issue #123" or "the #general channel", as against a "# comment".
	hashInText = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\s#\S`) })
)

func (m *mender) replaceTabs() {
	reported := false
	for i, line := range m.lines {
		text := strings.TrimLeft(line, " \t")
		indent := line[:len(line)-len(text)]
		m.lines[i] = strings.ReplaceAll(indent, "\t", "    ") + text
		if m.lines[i] != line && !reported {
			reported = true
			m.problems = append(m.problems, advice(i+1, "YAML allows no tabs here, and other clients may refuse them; indent with spaces"))
		}
	}
}

// mend looks at each entry of the mapping in lines[from:to].
func (m *mender) mend(from, to, depth int) {
	start, indent := -1, ""
	for i := from; i < to; i++ {
		key := keyLine().FindStringSubmatch(m.lines[i])
		if key == nil || start >= 0 && len(key[1]) > len(indent) {
			continue
		}
		if start >= 0 {
			m.mendEntry(start, i, depth)
		}
		start, indent = i, key[1]
	}
	if start >= 0 {
		m.mendEntry(start, to, depth)
	}
}

func (m *mender) mendEntry(from, to, depth int) {
	match := keyLine().FindStringSubmatch(m.lines[from])
	indent, key, first := match[1], match[2], strings.TrimSpace(match[3])
	isDescription := depth == 0 && strings.EqualFold(key, "description")
	if !m.isBroken && !isDescription {
		return
	}
	if first == "" && depth == 0 && strings.EqualFold(key, "metadata") {
		m.mend(from+1, to, depth+1)
		return
	}
	text := first
	for _, line := range m.lines[from+1 : to] {
		if !strings.HasPrefix(line, "#") && !strings.HasPrefix(strings.TrimSpace(line), "# ") {
			text += " " + strings.TrimSpace(line)
		}
	}
	text = strings.TrimSpace(text)
	switch value := valueOf(m.lines[from:to]); {
	case value == nil && m.isBroken:
		text = unwrapped(text)
	case value != nil && isDescription && isMisread(value, text):
	default:
		return
	}
	clear(m.lines[from:to])
	m.lines[from] = indent + key + ": " + strconv.Quote(text)
	m.problems = append(m.problems, advice(from+1, "the value of %s is read as text here, but other clients may refuse or cut it; put it in quotes", key))
}

// valueOf returns the value of one entry, or nil if its lines are not one by YAML's rules.
func valueOf(lines []string) *yaml.Node {
	var root yaml.Node
	if yaml.Unmarshal([]byte(strings.Join(lines, "\n")), &root) != nil || len(root.Content) == 0 {
		return nil
	}
	if entry := root.Content[0]; entry.Kind == yaml.MappingNode && len(entry.Content) >= 2 {
		return entry.Content[1]
	}
	return nil
}

// isMisread reports whether YAML takes a description for a list or a map, or part of it for a comment or a tag.
func isMisread(value *yaml.Node, written string) bool {
	return value.Kind != yaml.ScalarNode || value.Style&yaml.TaggedStyle != 0 || value.Style == 0 && hashInText().MatchString(" "+written)
}

// unwrapped drops the quotes round a value that has more of them inside, or the mark of a block.
func unwrapped(text string) string {
	if len(text) >= 2 && text[0] == text[len(text)-1] && strings.ContainsAny(text[:1], `"'`) {
		return text[1 : len(text)-1]
	}
	if mark, rest, _ := strings.Cut(text, " "); strings.Contains(" > >- | |- ", " "+mark+" ") {
		return rest
	}
	return text
}
