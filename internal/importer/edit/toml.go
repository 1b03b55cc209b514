package edit

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"codemode/internal/config/document"
)

// maxBrackets bounds the recursion of the TOML parser.
const maxBrackets = 50_000

// DecodeTOML reads a file's text into a Go value. Its error names the line.
func DecodeTOML(text []byte, into any) error {
	if n := bytes.Count(text, []byte("[")) + bytes.Count(text, []byte("{")); n > maxBrackets {
		return fmt.Errorf("the file opens %d brackets, the limit is %d", n, maxBrackets)
	}
	err := toml.Unmarshal(text, into)
	if failure, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := failure.Position()
		return fmt.Errorf("line %d: %w", line, err)
	}
	return err
}

func tableAt(text []byte, place []string) (map[string]any, error) {
	var table map[string]any
	err := DecodeTOML(text, &table)
	for _, key := range place {
		table, _ = table[key].(map[string]any)
	}
	return table, err
}

// block is a run of whole lines that belong to one entry.
type block struct {
	name       string
	start, end int
	// isTable says that it starts with a header, so that it means the same anywhere in the file.
	isTable bool
}

// blocksAt finds the lines of each entry at a place, in text that DecodeTOML has accepted.
func blocksAt(text []byte, place []string) []block {
	var (
		parser  unstable.Parser
		blocks  []block
		table   []string
		inBlock bool
	)
	for parser.Reset(text); parser.NextExpression(); {
		expression := parser.Expression()
		var keys []string
		span := expression.Raw
		for key := expression.Key(); key.Next(); {
			keys = append(keys, string(key.Node().Data))
			if expression.Kind != unstable.KeyValue {
				span = key.Node().Raw
			}
		}
		if expression.Kind == unstable.KeyValue {
			keys = slices.Concat(table, keys)
		} else {
			table = keys
		}
		if len(keys) <= len(place) || !slices.Equal(keys[:len(place)], place) {
			inBlock = false
			continue
		}
		name := keys[len(place)]
		if !inBlock || blocks[len(blocks)-1].name != name {
			start := bytes.LastIndexByte(text[:span.Offset], '\n') + 1
			blocks = append(blocks, block{name: name, start: start, isTable: expression.Kind != unstable.KeyValue})
		}
		inBlock = true
		_, rest, _ := bytes.Cut(text[span.Offset+span.Length:], []byte("\n"))
		blocks[len(blocks)-1].end = len(text) - len(rest)
	}
	return blocks
}

type tomlFile struct {
	original, text []byte
}

// OpenTOML reads TOML.
func OpenTOML(data []byte) (File, error) {
	text, err := document.Text(data)
	if err == nil {
		_, err = tableAt(text, nil)
	}
	return &tomlFile{data, text}, err
}

func (f *tomlFile) Bytes() ([]byte, error) { return encodeLike(f.original, f.text) }

func (f *tomlFile) Entries(place []string) ([]Entry, error) {
	text := f.text
	table, err := tableAt(text, place)
	if err != nil {
		return nil, err
	}
	written, dotted := map[string]string{}, map[string]bool{}
	for _, block := range blocksAt(text, place) {
		written[block.name] += strings.TrimRight(string(text[block.start:block.end]), "\r\n") + "\n"
		dotted[block.name] = dotted[block.name] || !block.isTable
	}
	var entries []Entry
	for _, name := range slices.Sorted(maps.Keys(table)) {
		if written[name] == "" || dotted[name] {
			if written[name], err = asTable(place, name, table[name]); err != nil {
				return nil, err
			}
		}
		entries = append(entries, Entry{name, written[name]})
	}
	return entries, nil
}

// asTable spells an entry with a header of its own, and none for the tables above it.
func asTable(place []string, name string, value any) (string, error) {
	tree := map[string]any{name: value}
	for _, key := range slices.Backward(place) {
		tree = map[string]any{key: tree}
	}
	text, err := toml.Marshal(tree)
	lines := strings.SplitN(string(text), "\n", len(place)+1)
	return lines[len(lines)-1], err
}

func (f *tomlFile) Swap(place, remove []string, add []Entry) error {
	text := f.text
	var tables []string
	for _, entry := range add {
		tables = append(tables, entry.Text)
	}
	added := lineEndsOf(text, strings.Join(tables, "\n"))
	var out []byte
	done := 0
	for _, block := range blocksAt(text, place) {
		if !slices.Contains(remove, block.name) {
			continue
		}
		out = append(out, text[done:block.start]...)
		done = block.end
		if block.isTable && added != "" {
			out = append(out, added...)
			added = ""
		} else if blankLine := lineEndsOf(text, "\n\n"); block.isTable && bytes.HasSuffix(out, []byte(blankLine)) {
			out = out[:len(out)-len(blankLine)/2]
		}
	}
	out = append(out, text[done:]...)
	if added != "" {
		out = append(out, lineEndsOf(text, "\n")+added...)
	}
	table, err := tableAt(out, place)
	stayed := func(name string) bool {
		return table[name] != nil && !slices.ContainsFunc(add, func(entry Entry) bool { return entry.Name == name })
	}
	if err != nil || slices.ContainsFunc(remove, stayed) {
		return fmt.Errorf("%[1]s is written as one value; give each entry a table of its own, as in [%[1]s.NAME]", strings.Join(place, "."))
	}
	f.text = out
	return nil
}
