package scripts

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// schema is the part of JSON Schema that a comment's types can say.
type schema struct {
	Type        string           `json:"type,omitzero"`
	Description string           `json:"description,omitzero"`
	Enum        []jsontext.Value `json:"enum,omitzero"`
	AnyOf       []*schema        `json:"anyOf,omitzero"`
	Items       *schema          `json:"items,omitzero"`
	Properties  members          `json:"properties,omitzero"`
	Required    []string         `json:"required,omitzero"`
	// Others is false, or the *schema of the members that Properties does not name.
	Others any `json:"additionalProperties,omitzero"`
	// optional is set by JSDoc's "string=" and by "string | undefined".
	optional bool
}

type member struct {
	name string
	*schema
}

// members keep the comment's order, which is the signature's.
type members []member

func (list members) MarshalJSONTo(encoder *jsontext.Encoder) error {
	err := encoder.WriteToken(jsontext.BeginObject)
	for _, m := range list {
		err = cmp.Or(err, encoder.WriteToken(jsontext.String(m.name)), json.MarshalEncode(encoder, m.schema))
	}
	return cmp.Or(err, encoder.WriteToken(jsontext.EndObject))
}

func newObject() *schema { return &schema{Type: "object", Properties: members{}, Others: false} }

func (s *schema) add(name string, value *schema, required bool) {
	s.Properties = append(s.Properties, member{name, value})
	if required {
		s.Required = append(s.Required, name)
	}
}

func (s *schema) member(name string) *schema {
	if at := slices.IndexFunc(s.Properties, func(m member) bool { return m.name == name }); at >= 0 {
		return s.Properties[at].schema
	}
	return nil
}

func (s *schema) encode() []byte {
	encoded, _ := json.Marshal(s, jsontext.AllowDuplicateNames(true)) // The source is valid UTF-8.
	return encoded
}

const maxTypeDepth = 32

var typeToken = regexp.MustCompile(`^\s*("[^"\n]*"|'[^'\n]*'|-?(?:0|[1-9]\d*)(?:\.\d+)?|[\p{L}_$][\p{L}\p{N}_$]*|\S|$)`)

// typeParser reads TypeScript's types as far as JSON has them. After an error it only unwinds.
type typeParser struct {
	rest  string
	depth int
	err   error
}

// parseType reads the "{type}" that text begins with. Without one, anything is accepted.
func parseType(text string) (parsed *schema, rest string, err error) {
	p := &typeParser{rest: text}
	if !p.take("{") {
		return &schema{}, text, nil
	}
	parsed = p.union()
	parsed.optional = p.take("=") || parsed.optional
	p.expect("}")
	return parsed, p.rest, p.err
}

func (p *typeParser) next() string {
	token := typeToken.FindStringSubmatch(p.rest)
	p.rest = p.rest[len(token[0]):]
	return token[1]
}

func (p *typeParser) take(token string) bool {
	found := p.err == nil && typeToken.FindStringSubmatch(p.rest)[1] == token
	if found {
		p.next()
	}
	return found
}

func (p *typeParser) expect(token string) {
	if !p.take(token) && p.err == nil {
		p.err = fmt.Errorf("a type has %q where %q should be", p.next(), token)
	}
}

func (p *typeParser) union() *schema {
	p.depth++
	defer func() { p.depth-- }()
	if p.depth > maxTypeDepth {
		p.err = fmt.Errorf("a type is nested deeper than %d levels", maxTypeDepth)
		return &schema{}
	}
	p.take("|")
	var choices []*schema
	optional := false
	for more := true; more; more = p.take("|") {
		if p.take("undefined") {
			optional = true
		} else {
			choices = append(choices, p.list())
		}
	}
	union := joined(choices)
	union.optional = optional
	return union
}

// joined makes one enum of literals of a kind.
func joined(choices []*schema) *schema {
	if len(choices) == 1 {
		return choices[0]
	}
	enum := &schema{}
	for _, choice := range choices {
		if choice.Enum == nil || choice.Type != choices[0].Type {
			return &schema{AnyOf: choices}
		}
		enum.Type = choice.Type
		enum.Enum = append(enum.Enum, choice.Enum...)
	}
	return enum
}

func (p *typeParser) list() *schema {
	nullable := p.take("?")
	value := p.single()
	for depth := 0; depth < maxTypeDepth && p.take("["); depth++ {
		p.expect("]")
		value = &schema{Type: "array", Items: value}
	}
	if nullable {
		return &schema{AnyOf: []*schema{value, {Type: "null"}}}
	}
	return value
}

func (p *typeParser) single() *schema {
	token := p.next()
	switch word := strings.ToLower(token); word {
	case "string", "number", "integer", "boolean", "null":
		return &schema{Type: word}
	case "bigint":
		return &schema{Type: "integer"}
	case "any", "unknown", "*":
		return &schema{}
	case "true", "false":
		return &schema{Type: "boolean", Enum: []jsontext.Value{jsontext.Value(word)}}
	case "array":
		return &schema{Type: "array", Items: p.lastArgument()}
	case "promise":
		return cmp.Or(p.lastArgument(), &schema{})
	case "object", "record":
		if values := p.lastArgument(); values != nil {
			return &schema{Type: "object", Others: values}
		}
		return &schema{Type: "object"}
	case "(":
		defer p.expect(")")
		return p.union()
	case "{":
		return p.object()
	}
	if _, err := strconv.ParseFloat(token, 64); err == nil && jsontext.Value(token).IsValid() {
		return &schema{Type: "number", Enum: []jsontext.Value{jsontext.Value(token)}}
	}
	if text, quoted := unquoted(token); quoted {
		literal, _ := jsontext.AppendQuote(nil, text)
		return &schema{Type: "string", Enum: []jsontext.Value{literal}}
	}
	p.err = cmp.Or(p.err, fmt.Errorf(`%q is no type of JSON; use string, number, integer, boolean, any, "a" | "b", string[] or {name: string}`, token))
	return &schema{}
}

func unquoted(token string) (text string, quoted bool) {
	if len(token) >= 2 && (token[0] == '"' || token[0] == '\'') {
		return token[1 : len(token)-1], true
	}
	return token, false
}

// lastArgument reads "<A, B>", if that follows, and returns B.
func (p *typeParser) lastArgument() (last *schema) {
	p.take(".")
	if !p.take("<") {
		return nil
	}
	for more := true; more; more = p.take(",") {
		last = p.union()
	}
	p.expect(">")
	return last
}

func (p *typeParser) object() *schema {
	object := newObject()
	for p.err == nil && !p.take("}") {
		name, _ := unquoted(p.next())
		optional := p.take("?")
		p.expect(":")
		value := p.union()
		object.add(name, value, !optional && !value.optional)
		if !p.take(",") {
			p.take(";")
		}
	}
	return object
}
