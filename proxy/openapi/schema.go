package openapi

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

const (
	// maxSchemaDepth bounds the nesting of one schema as written; what lies deeper accepts anything.
	maxSchemaDepth = 48
	// smallSchema is the size up to which a shared schema with no references is written in place.
	smallSchema = 500
	// maxAllOf bounds how many schemas are searched for the properties of one.
	maxAllOf = 64
)

// purpose decides what a converted schema keeps.
type purpose int

const (
	// forInput leaves out read-only properties.
	forInput purpose = iota
	// forUpload also accepts files where the document says binary.
	forUpload
	// forOutput keeps the shape alone, without write-only properties.
	forOutput
)

// options change how one schema is written.
type options struct {
	// description replaces the schema's own.
	description string
	// omit names the properties to leave out, here and in the parts of an allOf.
	omit map[string]bool
	// inline writes shared parts in place, so that omit reaches them.
	inline bool
	// enum stands in when the schema has none.
	enum  gjson.Result
	depth int
}

// fragment is JSON Schema 2020-12 being written, with the shared definitions that it refers to.
// It may accept more than the document's schema, never less: the API has the last word.
type fragment struct {
	*converter
	out  []byte
	refs []*definition
	err  error
}

func (f *fragment) schema(value gjson.Result, o options) {
	if value.IsBool() {
		f.out = append(f.out, value.Raw...)
		return
	}
	members := f.members(value)
	o.depth++
	if o.depth > maxSchemaDepth {
		members = nil
	}
	if strings.HasSuffix(members["$ref"].Str, ".api.resource.Quantity") {
		// Kubernetes declares a string, and reads a number as well.
		members = object{"format": gjson.Parse(`"quantity"`), "description": members["description"]}
	}
	if ref := members["$ref"]; ref.Type == gjson.String {
		target, err := f.at(ref.Str)
		if o.inline || len(target.Raw) <= smallSchema && !strings.Contains(target.Raw, `"$ref"`) {
			members, err = f.resolve(value)
		}
		f.err = cmp.Or(f.err, err)
	}
	if o.enum.Exists() && members != nil {
		members["enum"] = first(members["enum"], o.enum)
	}
	description := strings.TrimSpace(cmp.Or(o.description, members["description"].Str))
	if f.purpose == forUpload && isFile(members) {
		f.out = appendFileSchema(f.out, description)
		return
	}
	f.out = append(f.out, '{')
	if description != "" && f.purpose != forOutput {
		f.out = append(appendQuoted(f.key("description"), description), ',')
	}
	nullable := members["nullable"].Bool() || members["x-nullable"].Bool()
	if composed := first(members["$ref"], members["allOf"], members["anyOf"], members["oneOf"]); nullable && composed.Exists() {
		f.out = append(f.key("anyOf"), "[{"...)
		f.keywords(members, false, o)
		f.out = append(closeWith(f.out, '}'), `,{"type":"null"}]`...)
	} else {
		f.keywords(members, nullable, o)
	}
	f.out = closeWith(f.out, '}')
}

func (f *fragment) key(name string) []byte { return append(appendQuoted(f.out, name), ':') }

func appendMember(out []byte, name, raw string) []byte {
	return append(append(append(appendQuoted(out, name), ':'), raw...), ',')
}

func (f *fragment) keywords(members object, nullable bool, o options) {
	if ref := members["$ref"]; ref.Type == gjson.String {
		definition := f.definition(ref.Str)
		f.refs = append(f.refs, definition)
		f.out = appendMember(f.out, "$ref", `"#/$defs/`+definition.name+`"`)
	}
	itemEnum := takeItemEnum(members)
	f.out = appendTypes(f.out, members, nullable)
	if f.purpose != forOutput {
		f.out = appendConstraints(f.out, members)
	}
	o.description, o.enum = "", gjson.Result{}
	o.omit = f.omitted(members, o.omit)
	f.object(members, o)
	if (members["items"].IsObject() || itemEnum.Exists()) && !members["prefixItems"].Exists() {
		f.child("items", first(members["items"], gjson.Parse("{}")), options{depth: o.depth, enum: itemEnum})
	}
	f.list("prefixItems", members["prefixItems"], options{depth: o.depth})
	f.list("allOf", members["allOf"], o)
	// The branches of a oneOf often overlap, and a discriminator is what tells them apart.
	f.list("anyOf", first(members["oneOf"], members["anyOf"]), o)
}

func (f *fragment) child(name string, value gjson.Result, o options) {
	f.out = f.key(name)
	f.schema(value, o)
	f.out = append(f.out, ',')
}

func (f *fragment) list(name string, value gjson.Result, o options) {
	if schemas := items(value); len(schemas) > 0 {
		f.out = append(f.key(name), '[')
		for _, schema := range schemas {
			f.schema(schema, o)
			f.out = append(f.out, ',')
		}
		f.out = append(closeWith(f.out, ']'), ',')
	}
}

func (f *fragment) object(members object, o options) {
	// Older drafts mark a required property in the property itself, which is dropped there.
	required := stringsOf(members["required"])
	dropped := false
	if properties := members["properties"]; properties.IsObject() {
		f.out = append(f.key("properties"), '{')
		seen := map[string]bool{}
		each(properties, func(name string, property gjson.Result) {
			if o.omit[name] || seen[name] {
				dropped = true
				return
			}
			seen[name] = true
			f.child(name, property, options{depth: o.depth})
		})
		f.out = append(closeWith(f.out, '}'), ',')
	}
	slices.Sort(required)
	required = slices.DeleteFunc(slices.Compact(required), func(name string) bool { return o.omit[name] })
	if len(required) > 0 {
		f.out = appendStrings(f.out, "required", required)
	}
	// An object that was read may be sent back with its read-only properties still in it.
	open := dropped && !o.inline || members["patternProperties"].Exists()
	if extra := members["additionalProperties"]; (extra.IsObject() || extra.IsBool()) && !open {
		f.child("additionalProperties", extra, options{depth: o.depth})
	}
}

// omitted adds to inherited the properties that do not travel in this direction.
func (f *fragment) omitted(members object, inherited map[string]bool) map[string]bool {
	mark := "readOnly"
	if f.purpose == forOutput {
		mark = "writeOnly"
	}
	if !f.mentions(mark) || !members["properties"].Exists() && !members["allOf"].Exists() {
		return inherited
	}
	omit := map[string]bool{}
	maps.Copy(omit, inherited)
	f.eachPart(members, func(part object) {
		each(part["properties"], func(name string, property gjson.Result) {
			if f.isMarked(property, mark) {
				omit[name] = true
			}
		})
	})
	return omit
}

// eachPart visits a schema and those that its allOf adds to it.
func (d *document) eachPart(schema object, visit func(part object)) {
	queue := []object{schema}
	for i := 0; i < len(queue); i++ {
		visit(queue[i])
		for _, value := range items(queue[i]["allOf"]) {
			if len(queue) < maxAllOf {
				part, _ := d.resolve(value) // Converting the part reports a flaw in it.
				queue = append(queue, part)
			}
		}
	}
}

// properties returns the top-level properties of a schema, and which are required.
func (d *document) properties(value gjson.Result) (properties object, required []string) {
	schema, _ := d.resolve(value)
	properties = object{}
	d.eachPart(schema, func(part object) {
		maps.Copy(properties, d.members(part["properties"]))
		required = append(required, stringsOf(part["required"])...)
	})
	return properties, required
}
