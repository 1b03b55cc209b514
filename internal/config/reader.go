package config

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"

	"codemode/internal/config/document"
)

// maxMistakes is how many mistakes one error lists.
const maxMistakes = 20

// reader fills a Config from a file's tree. It goes on after a mistake, to report them together.
type reader struct {
	config   *Config
	mistakes []error
	// scalars holds the file's top-level settings until the environment is laid over them.
	scalars map[string]value
	// inputs holds the defaults of VS Code's ${input:…} variables.
	inputs  map[string]string
	secrets secretSet
	// tenantNames maps each name in lower case to its spelling.
	tenantNames map[string]string
	// allTenants holds the tenants' names and proxy.DefaultTenant, before any server is read.
	allTenants []string
	// tenantTwins maps a tenant to another whose name is the same within a variable's name.
	tenantTwins map[string]string
	// offline is Options.Offline, and unresolved is set once it has let a setting be skipped.
	offline, unresolved bool
}

func newReader(path, dataDir string) *reader {
	return &reader{
		config:      defaults(path, dataDir),
		scalars:     map[string]value{},
		tenantNames: map[string]string{},
		secrets:     secretSet{},
	}
}

// value is a node with the keys that lead to it, such as "limits.cpu".
type value struct {
	*yaml.Node
	at string
}

func (v value) child(key string, node *yaml.Node) value {
	return value{document.Resolve(node), strings.TrimPrefix(v.at+"."+key, ".")}
}

func (r *reader) place(v value) string {
	return fmt.Sprintf("%s: line %d: %s", r.config.Path, v.Line, v.at)
}

func (r *reader) fail(v value, format string, args ...any) {
	if len(r.mistakes) < maxMistakes {
		r.mistakes = append(r.mistakes, fmt.Errorf("%s: %s", r.place(v), fmt.Sprintf(format, args...)))
	}
}

func (r *reader) note(v value, format string, args ...any) {
	r.config.Notes = append(r.config.Notes, fmt.Sprintf("%s (line %d): %s", v.at, v.Line, fmt.Sprintf(format, args...)))
}

func (r *reader) err() error { return errors.Join(r.mistakes...) }

// each visits a mapping whose keys are the user's own names.
func (r *reader) each(v value, visit func(name string, v value)) {
	r.entries(v, func(name string) string { return name }, func(key, v value) { visit(key.Value, v) })
}

// entries visits a mapping, and refuses two keys with the same identity.
func (r *reader) entries(v value, identity func(string) string, visit func(key, v value)) {
	if v.Kind != yaml.MappingNode && !document.IsNull(v.Node) {
		r.fail(v, "must hold keys with values, not %s", describe(v))
	}
	lines := map[string]int{}
	for _, entry := range document.Entries(v.Node) {
		key := v.child(entry.Key.Value, entry.Key)
		id := identity(key.Value)
		if key.Kind != yaml.ScalarNode {
			r.fail(key, "a key must be text; put it in quotes")
		} else if line, seen := lines[id]; seen {
			r.fail(key, "already set on line %d; keep one of the two", line)
		} else {
			lines[id] = key.Line
			visit(key, v.child(key.Value, entry.Value))
		}
	}
}

// items visits a list.
func (r *reader) items(v value, visit func(v value)) {
	if v.Kind != yaml.SequenceNode {
		if !document.IsNull(v.Node) {
			r.fail(v, "must be a list, not %s", describe(v))
		}
		return
	}
	for i, item := range v.Content {
		visit(value{document.Resolve(item), fmt.Sprintf("%s[%d]", v.at, i)})
	}
}

// text returns a scalar as it was written, so that 007 and 1.10 keep their digits.
func (r *reader) text(v value) string {
	switch {
	case document.IsNull(v.Node):
		return ""
	case v.Kind != yaml.ScalarNode:
		r.fail(v, "must be a single value, not %s", describe(v))
	case v.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(v.Tag, "!!"):
		// YAML would drop the first word of `when: !args.force && x`.
		r.fail(v, "starts with \"!\", which YAML reads as a tag; put the value in quotes")
	}
	return v.Value
}

// names reads a list of names or globs, or a single one. It returns nil only for an explicit null:
// a list whose items were all commented out is empty.
func (r *reader) names(v value) []string {
	if document.IsNull(v.Node) && v.Value != "" {
		return nil
	}
	names := []string{}
	add := func(item value) {
		if name := strings.TrimSpace(r.text(item)); name != "" {
			names = append(names, name)
		} else if item.Kind == yaml.ScalarNode {
			r.fail(item, "is empty")
		}
	}
	switch {
	case v.Kind != yaml.ScalarNode || document.IsNull(v.Node):
		r.items(v, add)
	case strings.Contains(v.Value, ","):
		r.fail(v, "must be a list: write [%s]", v.Value)
	default:
		add(v)
	}
	return names
}

// parsed returns a field that hands a scalar to set. A null leaves the default.
func (r *reader) parsed(set setter) func(value) {
	return func(v value) {
		if document.IsNull(v.Node) {
			return
		}
		text, err := r.expand(r.text(v))
		if r.offline && isUnset(err) {
			r.unresolved = true
			return
		}
		if err == nil && v.Kind == yaml.ScalarNode {
			err = set(strings.TrimSpace(text))
		}
		if err != nil {
			r.fail(v, "%v", err)
		}
	}
}

// path makes one of our own paths absolute, starting at the file's folder.
func (r *reader) path(path string) string {
	path = expandHome(path)
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(r.config.Path), path)
}

// describe names a node's kind and never its content, which may be a credential.
func describe(v value) string {
	switch v.Kind {
	case yaml.MappingNode:
		return "keys with values"
	case yaml.SequenceNode:
		return "a list"
	}
	return "a single value"
}
