package openapi

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"codemode/internal/testkit/expect"
)

// RequestExample is a body that a document gives as an example, as a call.
type RequestExample struct {
	Name, Tool string
	Args       []byte
}

// RequestExamples returns the examples of each operation's body, in the media type that is sent.
func RequestExamples(t *testing.T, path string) (examples []RequestExample) {
	data, err := os.ReadFile(path)
	expect.NoError(t, err)
	d, err := newDeriver(data, readParts(path, data, nil), supplied{})
	expect.NoError(t, err)
	api, err := d.derive(t.Context())
	expect.NoError(t, err)
	for _, site := range d.sites(api) {
		declared, _ := d.resolve(site.value)
		request, _ := d.resolve(declared["requestBody"])
		i := slices.IndexFunc(api.Operations, func(op *operation) bool {
			return op.Tool.Operation.Method == site.method && op.Tool.Operation.Path == site.path
		})
		if i < 0 {
			t.Errorf("%s is no tool", site.label())
			continue
		}
		op, offered := api.Operations[i], d.members(request["content"])
		if len(offered) == 0 {
			continue
		}
		mediaType := slices.Min(slices.Collect(maps.Keys(offered)))
		if op.Body != nil && offered[op.Body.ContentType].Exists() {
			mediaType = op.Body.ContentType
		}
		media, _ := d.resolve(offered[mediaType])
		d.eachExample(media, func(name string, value gjson.Result) {
			args := appendMember(d.placeholders(site, declared, op), bodyArgument, value.Raw)
			examples = append(examples, RequestExample{name, op.Tool.Name, closeWith(args, '}')})
		})
	}
	return examples
}

// placeholders begins a call's arguments with the required parameters, from their own examples if they have any.
func (d *deriver) placeholders(site site, declared object, op *operation) []byte {
	args := []byte{'{'}
	declarations, _ := d.declarations(site, declared)
	for _, p := range op.Parameters {
		i := slices.IndexFunc(declarations, func(other declaration) bool { return other.name == p.Name && other.in == p.In })
		if !p.Required || i < 0 {
			continue
		}
		schema, _ := d.resolve(declarations[i].members["schema"])
		d.eachPart(schema, func(part object) { maps.Copy(schema, part) })
		madeUp := map[string]string{"integer": "1", "number": "1", "boolean": "true", "array": `["1"]`}[schema["type"].Str]
		madeUp = cmp.Or(madeUp, `"`+strings.Repeat("1", max(1, int(schema["minLength"].Int())))+`"`)
		value := first(declarations[i].members["example"], schema["example"], schema["enum"].Get("0"), gjson.Parse(madeUp))
		// Only the body is measured, and some parameters are shorter than their own examples.
		if limit := int(schema["maxLength"].Int()); limit > 0 && len(value.Str) > limit {
			value.Raw = string(appendQuoted(nil, value.Str[:limit]))
		}
		args = appendMember(args, p.Argument, value.Raw)
	}
	return args
}
