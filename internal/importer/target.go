package importer

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/moby/sys/atomicwriter"
	"github.com/tailscale/hujson"
	"go.yaml.in/yaml/v3"

	"codemode/internal/config"
	"codemode/internal/config/document"
)

// target is codemode's own configuration, which keeps its format and its comments.
type target struct {
	path string
	text []byte
	root *yaml.Node
}

func openTarget(path string) (*target, error) {
	// Renaming over a link would cut it from the file that the user keeps elsewhere.
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	data, err := document.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	t := &target{path: path}
	if t.text, err = document.Text(data); err == nil {
		t.root, err = document.Parse(t.text)
	}
	if err != nil {
		return nil, fmt.Errorf("nothing was imported; mend %s first: %w", path, err)
	}
	return t, nil
}

func (t *target) servers() map[string]*yaml.Node {
	servers := map[string]*yaml.Node{}
	for _, key := range []string{"mcpServers", "servers"} {
		for _, entry := range document.Entries(document.Get(t.root, key)) {
			servers[config.ServerName(entry.Key.Value)] = entry.Value
		}
	}
	return servers
}

// with returns the file's text with the entries and items of each key of added joined to its own.
func (t *target) with(added *yaml.Node) ([]byte, error) {
	for _, entry := range document.Entries(added) {
		if len(entry.Value.Content) == 0 {
			take(added, entry.Key.Value)
		}
	}
	source := append(bytes.Clone(t.text), '\n')
	if len(bytes.TrimSpace(source)) == 0 && strings.HasPrefix(strings.ToLower(filepath.Ext(t.path)), ".json") {
		source = []byte("{\n}\n")
	}
	var data []byte
	value, err := hujson.Parse(source)
	if top, isJSON := value.Value.(*hujson.Object); err == nil && isJSON {
		data, err = withJSON(&value, top, added)
	} else {
		data, err = t.withYAML(added)
	}
	if bytes.Contains(t.text, []byte("\r\n")) {
		data = bytes.ReplaceAll(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), []byte("\n"), []byte("\r\n"))
	}
	return data, err
}

func (t *target) withYAML(added *yaml.Node) ([]byte, error) {
	var out bytes.Buffer
	root := t.root
	if len(root.Content) == 0 && root.Style == 0 && len(t.text) > 0 {
		out.Write(append(bytes.Clone(t.text), '\n')) // The tree of a file with only comments has none.
	} else if bytes.Contains(t.text, []byte("\r\n")) {
		// The parser puts a blank line between comments that end in CRLF.
		root, _ = document.Parse(bytes.ReplaceAll(t.text, []byte("\r\n"), []byte("\n")))
	}
	for _, entry := range document.Entries(added) {
		key, more := entry.Key.Value, *entry.Value
		switch own := document.Get(root, key); {
		case own == nil:
			set(root, key, &more)
		case own.Anchor != "":
			return nil, fmt.Errorf("%s has the anchor &%s, so what is added would appear wherever that is used", key, own.Anchor)
		case document.IsNull(own) || len(own.Content) == 0:
			more.HeadComment = strings.TrimSpace(own.HeadComment + "\n" + own.LineComment + "\n" + own.FootComment)
			*own = more
		case own.Kind != more.Kind:
			return nil, fmt.Errorf("line %d: %s must be a list", own.Line, key)
		default:
			own.Content = append(own.Content, more.Content...)
		}
	}
	untagMerges(root)
	encoded, err := encodeYAML(root)
	return append(out.Bytes(), encoded...), err
}

func encodeYAML(root *yaml.Node) (string, error) {
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(root), encoder.Close())
	return out.String(), err
}

// untagMerges keeps the encoder from writing "<<" as "!!merge <<".
func untagMerges(node *yaml.Node) {
	if node.Tag == "!!merge" {
		node.Tag = ""
	}
	for _, child := range node.Content {
		untagMerges(child)
	}
}

func withJSON(file *hujson.Value, top *hujson.Object, added *yaml.Node) ([]byte, error) {
	encoded := jsontext.Value(appendJSON(nil, added))
	if err := encoded.Indent(); err != nil {
		return nil, err
	}
	fresh, err := hujson.Parse(encoded)
	if err != nil {
		return nil, err
	}
	keyOf := func(member hujson.ObjectMember) string {
		return document.Fold(member.Name.Value.(hujson.Literal).String())
	}
	for _, member := range fresh.Value.(*hujson.Object).Members {
		i := slices.IndexFunc(top.Members, func(own hujson.ObjectMember) bool { return keyOf(own) == keyOf(member) })
		if i < 0 {
			appendMembers(top, member)
			continue
		}
		switch own := top.Members[i].Value.Value.(type) {
		case *hujson.Object:
			more, ok := member.Value.Value.(*hujson.Object)
			if !ok {
				return nil, fmt.Errorf("%s must be a list", keyOf(member))
			}
			appendMembers(own, more.Members...)
		case *hujson.Array:
			own.Elements = append(own.Elements, member.Value.Value.(*hujson.Array).Elements...)
		default:
			top.Members[i].Value.Value = member.Value.Value
		}
	}
	file.Format()
	return file.Pack(), nil
}

// appendMembers leaves a comment after the last member with that member.
func appendMembers(into *hujson.Object, members ...hujson.ObjectMember) {
	members[0].Name.BeforeExtra = append(bytes.TrimRight(bytes.Clone(into.AfterExtra), " \t\r\n"), '\n')
	into.Members = append(into.Members, members...)
	into.AfterExtra = hujson.Extra("\n")
}

// appendJSON writes a tree that rewrite made, in its order.
func appendJSON(out []byte, node *yaml.Node) []byte {
	if node.Kind == yaml.ScalarNode {
		if node.Tag != "!!str" && jsontext.Value(node.Value).IsValid() {
			return append(out, node.Value...)
		}
		out, _ = jsontext.AppendQuote(out, node.Value) // It reports only invalid UTF-8, which it replaces.
		return out
	}
	marks := "[,,]"
	if node.Kind == yaml.MappingNode {
		marks = "{:,}"
	}
	out = append(out, marks[0])
	for i, child := range node.Content {
		if i > 0 {
			out = append(out, marks[2-i%2])
		}
		out = appendJSON(out, child)
	}
	return append(out, marks[3])
}

// write replaces the file in one step with one that only its owner can read, as any argument or
// address may be a credential.
func (t *target) write(data []byte) (madePrivate bool, err error) {
	if info, err := os.Stat(t.path); err == nil && runtime.GOOS != "windows" {
		madePrivate = info.Mode().Perm()&0o077 != 0
	}
	if err := os.MkdirAll(filepath.Dir(t.path), 0o700); err != nil {
		return false, err
	}
	if err := atomicwriter.WriteFile(t.path, data, 0o600); err != nil {
		return false, fmt.Errorf("cannot write %s: %w", t.path, err)
	}
	return madePrivate, nil
}
