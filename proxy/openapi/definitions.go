package openapi

import (
	"cmp"
	"path"
	"strings"

	"github.com/tidwall/gjson"
)

// converter writes a document's schemas for one purpose, and each shared one only once.
type converter struct {
	*document
	purpose purpose
	// budget is the size in bytes past which a tool's schema takes in no more definitions.
	budget      int
	definitions map[string]*definition
	names       map[string]int
	// marks remembers whether the document, or the target of a reference, has a flag.
	marks map[[2]string]bool
}

// definition is a shared schema. Its fragment is nil until a tool reaches it.
type definition struct {
	ref, name string
	*fragment
}

func newConverter(d *document, purpose purpose, budget int) *converter {
	return &converter{d, purpose, budget, map[string]*definition{}, map[string]int{}, map[[2]string]bool{}}
}

func (c *converter) definition(ref string) *definition {
	if c.definitions[ref] == nil {
		name := strings.Map(func(r rune) rune {
			if r < 128 && isToken(string(r)) && !strings.ContainsRune("#%~^`|", r) {
				return r
			}
			return '_'
		}, refName(ref))
		c.definitions[ref] = &definition{ref: ref, name: unique(cmp.Or(name, "_"), c.names)}
	}
	return c.definitions[ref]
}

// refName is the last step of a reference, or the name of the file that it takes whole.
func refName(ref string) string {
	file, pointer, _ := strings.Cut(ref, "#")
	return path.Base(cmp.Or(pointer, strings.TrimSuffix(file, path.Ext(file))))
}

func (c *converter) convert(d *definition) {
	if d.fragment != nil {
		return
	}
	d.fragment = &fragment{converter: c}
	target, err := c.at(d.ref)
	if d.schema(target, options{}); err == nil && strings.HasPrefix(target.Raw, `{"$ref"`) {
		_, err = c.resolve(target)
	}
	d.err = cmp.Or(err, d.err)
}

func (c *converter) mentions(mark string) bool {
	return c.remember(mark, "", func() bool { return c.parts.size > 0 || strings.Contains(c.root.Raw, `"`+mark+`":true`) })
}

// isMarked reports whether a property, or what it refers to, has a flag such as readOnly.
func (c *converter) isMarked(property gjson.Result, mark string) bool {
	c.work -= len(property.Raw)
	if strings.Contains(property.Raw, mark) && property.Get(mark).Bool() {
		return true
	}
	ref := property.Get("$ref").Str
	return ref != "" && c.remember(mark, ref, func() bool {
		target, _ := c.resolve(property)
		return target[mark].Bool()
	})
}

func (c *converter) remember(mark, ref string, find func() bool) bool {
	found, known := c.marks[[2]string{mark, ref}]
	if !known {
		found = find()
		c.marks[[2]string{mark, ref}] = found
	}
	return found
}

// complete ends an object that is still open with the definitions that it reaches, nearest first.
// One that does not fit the budget accepts anything, so a graph in which everything refers to
// everything costs each tool a bounded size.
func (f *fragment) complete() ([]byte, error) {
	if len(f.refs) == 0 || f.err != nil {
		return closeWith(f.out, '}'), f.err
	}
	out := append(f.key("$defs"), '{')
	seen := map[*definition]bool{}
	for i := 0; i < len(f.refs); i++ {
		d := f.refs[i]
		if seen[d] {
			continue
		}
		seen[d] = true
		if f.convert(d); d.err != nil {
			return nil, d.err
		}
		out = append(appendQuoted(out, d.name), ':')
		if len(out)+len(d.out) > f.budget {
			out = append(out, "{},"...)
		} else {
			out = append(append(out, d.out...), ',')
			f.refs = append(f.refs, d.refs...)
		}
	}
	return append(closeWith(out, '}'), '}'), nil
}

// standalone returns a schema with its definitions, or nil if it is flawed, empty or far too large.
func (c *converter) standalone(value gjson.Result) []byte {
	f := &fragment{converter: c}
	// The budget is for what the top level refers to; the top level itself is worth more.
	members, err := c.resolve(value)
	if err != nil {
		return nil
	}
	f.out = append(f.out, '{')
	f.keywords(members, false, options{})
	if len(f.out) == 1 || len(f.out) > 4*c.budget {
		return nil
	}
	schema, err := f.complete()
	if err != nil {
		return nil
	}
	return schema
}

// objectSchema builds the schema of a tool's arguments.
type objectSchema struct {
	*converter
	properties fragment
	required   []byte
}

func (s *objectSchema) add(name string, required bool, value gjson.Result, o options) {
	s.properties.converter = s.converter
	s.properties.child(name, value, o)
	s.require(name, required)
}

func (s *objectSchema) addJSON(name string, required bool, schema []byte) {
	s.properties.out = appendMember(s.properties.out, name, string(schema))
	s.require(name, required)
}

func (s *objectSchema) require(name string, required bool) {
	if required {
		s.required = append(appendQuoted(s.required, name), ',')
	}
}

// finish closes the schema to other arguments, as a misspelt filter would be dropped in silence.
func (s *objectSchema) finish() ([]byte, error) {
	f := s.properties
	f.converter = s.converter
	f.out = append(closeWith(append([]byte(`{"type":"object","properties":{`), f.out...), '}'), ',')
	if len(s.required) > 0 {
		f.out = appendMember(f.out, "required", "["+string(closeWith(s.required, ']')))
	}
	f.out = appendMember(f.out, "additionalProperties", "false")
	return f.complete()
}
