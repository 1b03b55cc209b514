package openapi

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// The ways in which OpenAPI writes a parameter's value.
const (
	styleSimple     = "simple"
	styleForm       = "form"
	styleLabel      = "label"
	styleMatrix     = "matrix"
	styleSpaces     = "spaceDelimited"
	stylePipes      = "pipeDelimited"
	styleDeepObject = "deepObject"
)

// maxFormDepth bounds the nesting of a deepObject value.
const maxFormDepth = 32

// pair is a name with its value, in a query, a cookie or a form.
type pair struct{ name, value string }

// escape leaves only unreserved characters. A space is %20, which every part of a URL reads alike.
func escape(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

func verbatim(text string) string { return text }

// scalar is a string's text, and any other value's JSON, so that numbers keep their digits.
func scalar(value gjson.Result) string {
	if value.Type == gjson.String || value.Type == gjson.Null {
		return value.Str
	}
	return value.Raw
}

func isAbsent(value gjson.Result) bool { return value.Type == gjson.Null }

// elements returns the escaped items of a list, or an object's names and values, joined by "=" when
// they are exploded.
func (p parameter) elements(value gjson.Result, escape func(string) string) []string {
	if p.isWhole(value) {
		return []string{escape(p.whole(value))}
	}
	var elements []string
	value.ForEach(func(name, item gjson.Result) bool {
		switch text := escape(scalar(item)); {
		case isAbsent(item):
		case value.IsArray():
			elements = append(elements, text)
		case p.Explode:
			elements = append(elements, escape(name.Str)+"="+text)
		default:
			elements = append(elements, escape(name.Str), text)
		}
		return true
	})
	return elements
}

// isWhole reports whether a value travels as one text.
func (p parameter) isWhole(value gjson.Result) bool {
	return value.Type != gjson.JSON || isJSON(p.ContentType) || p.Style == "" && value.IsObject()
}

func (p parameter) whole(value gjson.Result) string {
	if p.In != inForm && isJSON(p.ContentType) {
		return value.Raw
	}
	return scalar(value)
}

// join puts a list into one value. A comma stays a comma, which tells it from one inside an item.
func (p parameter) join(elements []string, escape func(string) string) string {
	if p.Separator == "," {
		return strings.Join(elements, ",")
	}
	return strings.Join(elements, escape(p.Separator))
}

// text serialises a value for the path or a header.
func (p parameter) text(value gjson.Result, escape func(string) string) string {
	elements := p.elements(value, escape)
	switch label, matrix := p.Style == styleLabel, p.Style == styleMatrix; {
	case label && p.Explode:
		return "." + strings.Join(elements, ".")
	case label:
		return "." + p.join(elements, escape)
	case matrix && p.Explode && value.IsObject():
		return ";" + strings.Join(elements, ";")
	case matrix && p.Explode:
		name := ";" + escape(p.Name) + "="
		return name + strings.Join(elements, name)
	case matrix:
		return ";" + escape(p.Name) + "=" + p.join(elements, escape)
	}
	return p.join(elements, escape)
}

// pairs serialises a value for the query, a cookie or a form. Values are escaped, names not yet.
func (p parameter) pairs(value gjson.Result, escape func(string) string) ([]pair, error) {
	var pairs []pair
	switch {
	case p.isWhole(value):
		pairs = append(pairs, pair{p.Name, escape(p.whole(value))})
	case p.Style == styleDeepObject:
		return deepPairs(nil, p.Name, value, escape, 0)
	case p.Explode && value.IsObject():
		each(value, func(name string, member gjson.Result) {
			for _, item := range member.Array() {
				pairs = append(pairs, pair{name, escape(scalar(item))})
			}
		})
	case p.Explode || p.Style == "":
		for _, element := range p.elements(value, escape) {
			pairs = append(pairs, pair{p.Name, element})
		}
	default:
		pairs = append(pairs, pair{p.Name, p.join(p.elements(value, escape), escape)})
	}
	return pairs, nil
}

// deepPairs writes a[b][0]=c. An empty list or object, or null, is an empty value: "unset this".
func deepPairs(pairs []pair, name string, value gjson.Result, escape func(string) string, depth int) ([]pair, error) {
	if depth > maxFormDepth {
		return nil, fmt.Errorf("nested deeper than the limit of %d levels", maxFormDepth)
	}
	if value.Type != gjson.JSON {
		return append(pairs, pair{name, escape(scalar(value))}), nil
	}
	var err error
	count := 0
	value.ForEach(func(key, member gjson.Result) bool {
		if value.IsArray() {
			key.Str = strconv.Itoa(count)
		} else if strings.ContainsAny(key.Str, "[]") {
			err = fmt.Errorf("the key %q has a bracket, which this API would read as nesting", key.Str)
			return false
		}
		count++
		pairs, err = deepPairs(pairs, name+"["+key.Str+"]", member, escape, depth+1)
		return err == nil
	})
	if count == 0 {
		pairs = append(pairs, pair{name, ""})
	}
	return pairs, err
}

func joinPairs(pairs []pair, separator string) string {
	var out strings.Builder
	for i, p := range pairs {
		if i > 0 {
			out.WriteString(separator)
		}
		out.WriteString(escape(p.name) + "=" + p.value)
	}
	return out.String()
}

// isToken reports whether text can be the name of a header or a cookie.
func isToken(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool {
		return r <= ' ' || r >= 127 || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, r)
	})
}

func isHeaderValue(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' && r != '\t' || r == 127 })
}
