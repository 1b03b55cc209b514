package openapi

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

const (
	jsonType      = "application/json"
	formType      = "application/x-www-form-urlencoded"
	multipartType = "multipart/form-data"
	linesType     = "application/x-ndjson"
	bytesType     = "application/octet-stream"
)

// content is the one media type, of those that an operation accepts, in which its body is sent.
type content struct {
	mediaType, description string
	encoding               encoding
	required               bool
	schema                 gjson.Result
	// media is the document's entry for this media type.
	media object
	// fields holds what the document says about encoding each field of a form.
	fields map[string]object
	// patches are the kinds of patch that a PATCH accepts.
	patches []string
}

// essence is a media type without its parameters.
func essence(mediaType string) string {
	mediaType, _, _ = strings.Cut(mediaType, ";")
	return strings.ToLower(strings.TrimSpace(mediaType))
}

func isJSON(mediaType string) bool {
	mediaType = essence(mediaType)
	return strings.HasSuffix(mediaType, "/json") || strings.HasSuffix(mediaType, "+json")
}

func isJSONLines(mediaType string) bool {
	return slices.Contains([]string{linesType, "application/ndjson", "application/jsonl", "application/x-jsonlines"}, essence(mediaType))
}

// content returns nil for an operation that has no body.
func (d *deriver) content(method string, declared object, declarations []declaration) (*content, error) {
	request, err := d.resolve(declared["requestBody"])
	offered := d.swaggerContent(declared, declarations)
	each(request["content"], func(mediaType string, value gjson.Result) {
		media, flaw := d.resolve(value)
		err = cmp.Or(err, flaw)
		c := &content{description: request["description"].Str, required: request["required"].Bool(), schema: media["schema"], media: media, fields: map[string]object{}}
		each(media["encoding"], func(name string, field gjson.Result) { c.fields[name] = d.members(field) })
		if isJSON(mediaType) && d.showsLines(media) {
			mediaType = linesType
		}
		d.classify(c, mediaType)
		offered = append(offered, c)
	})
	if len(offered) == 0 {
		return nil, err
	}
	best := slices.MinFunc(offered, func(a, b *content) int {
		return cmp.Or(cmp.Compare(a.encoding, b.encoding), cmp.Compare(preference(a.mediaType), preference(b.mediaType)))
	})
	for _, c := range offered {
		if method == http.MethodPatch && isPatch(c.mediaType) {
			best.patches = append(best.patches, c.mediaType)
		}
	}
	return best, err
}

// showsLines reports whether a body's example is one JSON object on each line. Elasticsearch declares
// its bulk requests as JSON lists, which it does not take.
func (d *deriver) showsLines(media object) bool {
	example, _ := d.resolve(media["examples"].Get("*"))
	lines := strings.Split(strings.TrimSpace(first(media["example"], example["value"]).Str), "\n")
	return len(lines) > 1 && !slices.ContainsFunc(lines, func(line string) bool { return !gjson.Valid(line) || !gjson.Parse(line).IsObject() })
}

// swaggerContent gathers Swagger 2's body parameter in each media type, or its form parameters as one object.
func (d *deriver) swaggerContent(declared object, declarations []declaration) (offered []*content) {
	consumes := stringsOf(first(declared["consumes"], d.top["consumes"]))
	form := &content{mediaType: formType, encoding: asForm, fields: map[string]object{}}
	properties, required := []byte(`{"type":"object","additionalProperties":false,"properties":{`), []byte(`,"required":[`)
	hasFile := false
	for _, p := range declarations {
		switch p.in {
		case inBody:
			if len(consumes) == 0 {
				consumes = []string{jsonType}
			}
			for _, mediaType := range consumes {
				c := &content{description: p.members["description"].Str, required: p.members["required"].Bool(), schema: p.members["schema"]}
				d.classify(c, mediaType)
				offered = append(offered, c)
			}
			return offered
		case inForm:
			form.fields[p.name] = p.members
			properties = appendMember(properties, p.name, inlineSchema(p.members).Raw)
			hasFile = hasFile || p.members["type"].Str == "file"
			if p.members["required"].Bool() {
				form.required = true
				required = append(appendQuoted(required, p.name), ',')
			}
		}
	}
	if len(form.fields) == 0 {
		return nil
	}
	if hasFile || slices.Contains(consumes, multipartType) && !slices.Contains(consumes, formType) {
		form.mediaType, form.encoding = multipartType, asMultipart
	}
	form.schema = gjson.Parse(string(closeWith(properties, '}')) + string(closeWith(required, ']')) + "}")
	return []*content{form}
}

func (d *deriver) classify(c *content, mediaType string) {
	schema, _ := d.resolve(c.schema) // Converting the schema reports a flaw in it.
	c.mediaType = mediaType
	switch kind := essence(mediaType); {
	case kind == formType:
		c.encoding = asForm
	case kind == multipartType:
		c.encoding = asMultipart
	case isFile(schema):
		c.encoding = asBytes
	case kind == "" || kind == "*/*" || isJSON(kind) && strings.Contains(kind, "*"):
		c.encoding, c.mediaType = asJSON, jsonType
	case isJSON(kind) || kind == applyPatchType: // JSON is YAML too.
		c.encoding = asJSON
	default:
		c.encoding = asBytes
	}
}

func isFile(schema object) bool {
	return schema["type"].Str == "file" || schema["format"].Str == "binary" ||
		schema["contentMediaType"].Exists() && !schema["contentEncoding"].Exists()
}

// body plans how the body is sent, and adds its argument to the schema.
func (d *deriver) body(c *content, readOnly bool, arguments *objectSchema) *body {
	b := &body{ContentType: c.mediaType, Encoding: c.encoding, Required: c.required, Fields: map[string]parameter{}}
	if c.encoding == asBytes {
		description := strings.TrimSpace(c.description + " Sent as " + cmp.Or(c.mediaType, bytesType) + ".")
		schema := appendFileSchema(nil, description)
		if isJSONLines(c.mediaType) {
			schema = fmt.Appendf(nil, `{"anyOf":[{"type":"array","description":"One value for each line."},%s]}`, schema)
		}
		arguments.addJSON(bodyArgument, c.required, schema)
		return b
	}
	properties, required := d.properties(c.schema)
	if readOnly && c.encoding != asJSON && len(properties) == 0 && !c.required {
		return nil // Some documents give every GET an empty form.
	}
	hidden := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		field := d.field(name, c, properties[name])
		if d.isSupplied(name, field.In) {
			hidden[name] = true
			b.Supplied = append(b.Supplied, field)
		} else if c.encoding != asJSON {
			b.Fields[name] = field
		}
	}
	// A body that was required only for what the configuration supplies may be left out.
	needed := c.required && (len(hidden) == 0 || slices.ContainsFunc(required, func(name string) bool { return !hidden[name] }))
	schema := c.schema
	if declared, _ := d.resolve(schema); slices.Contains(c.patches, jsonPatchType) && declared["type"].Str != "array" {
		b.TakesJSONPatch = true
		schema = gjson.Parse(`{"anyOf":[` + cmp.Or(schema.Raw, "{}") + "," + jsonPatchSchema + "]}")
	}
	arguments.add(bodyArgument, needed, schema, options{description: c.description, omit: hidden, inline: len(hidden) > 0})
	return b
}

func (d *deriver) field(name string, c *content, value gjson.Result) parameter {
	if c.encoding == asJSON && !d.supplied.has(name, inBody) {
		return parameter{Name: name, In: inBody}
	}
	schema, _ := d.resolve(value)
	field := parameter{Name: name, In: inForm, Text: !slices.Contains([]string{"integer", "number", "boolean"}, schema["type"].Str)}
	if c.encoding == asJSON {
		field.In = inBody
		return field
	}
	item, _ := d.resolve(schema["items"])
	field.File = isFile(schema) || isFile(item)
	declared := c.fields[name]
	field.ContentType, _, _ = strings.Cut(declared["contentType"].Str, ",")
	// With no style declared, a list repeats its field and an object is sent as JSON.
	if styled := d.swagger || declared["style"].Exists() || declared["explode"].Exists(); styled && d.style(&field, declared) != nil {
		field.Style = ""
	}
	return field
}
