package openapi

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// declaration is a parameter as the document gives it.
type declaration struct {
	name, in string
	members  object
	// slashes is set when the path lets the value span segments, and twice when one list names it twice.
	slashes, twice bool
}

// arguments fills in an operation's parameters, its body and the schema of its arguments.
func (d *deriver) arguments(op *operation, site site, declared object, answers []string) error {
	declarations, err := d.declarations(site, declared)
	if err != nil {
		return err
	}
	content, err := d.content(site.method, declared, declarations)
	if err != nil {
		return err
	}
	schema := &objectSchema{converter: d.inputs}
	if content != nil && content.encoding == asMultipart {
		schema.converter = d.uploads
	}
	taken := map[string]int{}
	if content != nil {
		taken[bodyArgument] = 1
	}
	var accept declaration
	for _, declaration := range declarations {
		if declaration.in == inHeader && strings.EqualFold(declaration.name, "Accept") {
			accept = declaration
		}
		if declaration.in == inBody || declaration.in == inForm || declaration.in == inHeader && isReservedHeader(declaration.name) {
			continue
		}
		p, value, err := d.parameter(declaration)
		if err != nil {
			return fmt.Errorf("parameter %q: %w", p.Name, err)
		}
		if !d.isSupplied(p.Name, p.In) {
			p.Argument = p.Name
			if taken[p.Name] > 0 {
				p.Argument += "_" + p.In
			}
			p.Argument = unique(p.Argument, taken)
			if d.repeats(declaration, value) {
				p.Explode = true
				value = gjson.Parse(`{"anyOf":[` + value.Raw + `,{"type":"array","items":` + value.Raw + `}]}`)
			}
			schema.add(p.Argument, p.Required, value, options{description: declaration.members["description"].Str})
		}
		op.Parameters = append(op.Parameters, p)
	}
	op.Parameters = append(op.Parameters, d.apiKeys(op.Parameters)...)
	if content != nil {
		op.Body = d.body(content, op.Tool.ReadOnly, schema)
		op.Tool.Operation.Examples = d.examples(content.media)
		op.offerContentType(content, taken, schema)
	}
	d.offerAccept(op, answers, accept, taken, schema)
	op.Tool.InputSchema, err = schema.finish()
	return err
}

// declarations lists the parameters that apply, those of the path first: they keep their names.
func (d *deriver) declarations(site site, declared object) ([]declaration, error) {
	var list []declaration
	positions := map[[2]string]int{}
	add := func(p declaration) {
		key := [2]string{p.in, p.name}
		if p.in == inHeader {
			key[1] = strings.ToLower(p.name)
		}
		if i, known := positions[key]; known {
			p.slashes = list[i].slashes
			list[i] = p
		} else if p.in != inPath || !p.members["in"].Exists() {
			positions[key] = len(list)
			list = append(list, p)
		}
	}
	// The path decides which of its parameters exist, as documents forget some and invent others.
	path, _ := splitTemplate(site.path)
	for _, part := range strings.Split(path, "{")[1:] {
		name, _, closed := strings.Cut(part, "}")
		name, slashes := variable(name)
		if !closed || name == "" {
			return nil, errors.New("the path has a \"{\" with no name and \"}\"")
		}
		add(declaration{name: name, in: inPath, members: object{"type": gjson.Parse(`"string"`)}, slashes: slashes})
	}
	shared, own := items(site.item["parameters"]), map[[2]string]bool{}
	for i, value := range append(shared, items(declared["parameters"])...) {
		members, err := d.resolve(value)
		if err != nil {
			return nil, err
		}
		p := declaration{name: members["name"].String(), in: members["in"].Str, members: members}
		if p.in == inPath {
			p.name, _ = variable(p.name)
		}
		p.twice = own[[2]string{p.in, p.name}]
		own[[2]string{p.in, p.name}] = i >= len(shared)
		switch {
		case p.name == "":
			return nil, errors.New("a parameter has no name")
		case !slices.Contains([]string{inPath, inQuery, inQueryString, inHeader, inCookie, inForm, inBody}, p.in):
			return nil, fmt.Errorf("parameter %q is in %q, which is not path, query, header or cookie", p.name, p.in)
		}
		add(p)
	}
	return list, nil
}

var saysRepeated = regexp.MustCompile(`(?i)\b(can|may) be repeated|\brepeat (this|the) (query )?param|\b(multiple times|more than once|argv array)\b`)

// repeats reports whether a query parameter that is declared as one value may be given several times.
// It takes a sign from the document, as an API that expects one value drops the others in silence.
func (d *deriver) repeats(p declaration, value gjson.Result) bool {
	schema, _ := d.resolve(value)
	if p.in != inQuery || !slices.Contains([]string{"string", "integer", "number"}, schema["type"].Str) {
		return false
	}
	return p.twice || strings.HasSuffix(p.name, "[]") || p.members["collectionFormat"].Str == "multi" ||
		p.members["repeated"].Bool() || saysRepeated.MatchString(p.members["description"].Str)
}

// isReservedHeader reports whether a header is never an ordinary parameter.
func isReservedHeader(name string) bool {
	return slices.Contains([]string{
		"accept", "content-type", "authorization", "proxy-authorization", "cookie", "host",
		"content-length", "transfer-encoding", "accept-encoding", "connection", "upgrade",
	}, strings.ToLower(name))
}

// parameter returns how a declared parameter is sent, and its schema.
func (d *deriver) parameter(declared declaration) (parameter, gjson.Result, error) {
	m := declared.members
	p := parameter{
		Name: declared.name, In: declared.in,
		Required: declared.in == inPath || m["required"].Bool(),
		Slashes:  declared.slashes || m["x-multi-segment"].Bool() || m["allowReserved"].Bool() || m["x-ms-skip-url-encoding"].Bool(),
	}
	schema := m["schema"]
	if !schema.Exists() && m["type"].Exists() {
		schema = inlineSchema(m)
	}
	each(m["content"], func(mediaType string, media gjson.Result) {
		members, _ := d.resolve(media)
		schema = members["schema"]
		if isJSON(mediaType) {
			p.ContentType = mediaType
		}
	})
	// gRPC gateways say by a pattern that a name such as shelves/1/books/2 spans segments.
	p.Slashes = p.Slashes || strings.Contains(schema.Get("pattern").Str, "/[^/]+")
	if (p.In == inHeader || p.In == inCookie) && !isToken(p.Name) {
		return p, schema, errors.New("HTTP does not allow that name")
	}
	return p, schema, d.style(&p, m)
}

// inlineSchema returns the schema of a Swagger 2 parameter, whose keywords stand among its own keys.
func inlineSchema(members object) gjson.Result {
	out := []byte{'{'}
	for _, key := range []string{
		"type", "format", "description", "items", "enum", "default", "minimum", "maximum", "exclusiveMinimum",
		"exclusiveMaximum", "minLength", "maxLength", "pattern", "minItems", "maxItems", "uniqueItems", "multipleOf",
	} {
		if value, ok := members[key]; ok {
			out = appendMember(out, key, value.Raw)
		}
	}
	return gjson.ParseBytes(closeWith(out, '}'))
}

// style reads how a parameter or a form field is serialised, with the defaults of its place.
func (d *deriver) style(p *parameter, members object) error {
	usual := styleForm
	if p.In == inPath || p.In == inHeader {
		usual = styleSimple
	}
	p.Style, p.Separator = cmp.Or(members["style"].Str, usual), ","
	p.Explode = usual == styleForm && p.Style != styleSpaces && p.Style != stylePipes
	if explode := members["explode"]; explode.IsBool() {
		p.Explode = explode.Bool()
	}
	format := members["collectionFormat"].Str
	if d.swagger {
		p.Explode = format == "multi"
	}
	switch cmp.Or(format, p.Style) {
	case "ssv", styleSpaces:
		p.Separator = " "
	case "pipes", stylePipes:
		p.Separator = "|"
	case "tsv":
		p.Separator = "\t"
	case "csv", "multi", "cookie", styleForm, styleSimple, styleLabel, styleMatrix, styleDeepObject:
	default:
		return fmt.Errorf("unknown style %q", cmp.Or(format, p.Style))
	}
	return nil
}

func (d *deriver) isSupplied(name, in string) bool {
	supplied := d.supplied.has(name, in)
	if supplied {
		d.used[strings.ToLower(name)] = true
	}
	return supplied
}

// apiKeys returns the document's API keys that the configuration supplies as parameters.
func (d *deriver) apiKeys(declared []parameter) []parameter {
	if len(d.supplied.parameters) == 0 {
		return nil
	}
	var keys []parameter
	schemes, _ := d.at("#/components/securitySchemes") // A document need not have any.
	each(first(schemes, d.top["securityDefinitions"]), func(_ string, value gjson.Result) {
		scheme, _ := d.resolve(value)
		key := parameter{Name: scheme["name"].Str, In: scheme["in"].Str}
		isSame := func(p parameter) bool { return p.In == key.In && strings.EqualFold(p.Name, key.Name) }
		_, configured := d.supplied.parameters[key.Name]
		if scheme["type"].Str == "apiKey" && (configured || key.In == inHeader) && d.isSupplied(key.Name, key.In) &&
			!slices.ContainsFunc(declared, isSame) && !slices.ContainsFunc(keys, isSame) {
			keys = append(keys, key)
		}
	})
	return keys
}
