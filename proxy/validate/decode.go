package validate

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

const maxDepth = 100

var errTooMuch = errors.New("too much to check")

// decode reads JSON with exact numbers. It gives up with errTooMuch past limit values or maxDepth.
func decode(document []byte, limit int) (any, error) {
	r := reader{jsontext.NewDecoder(bytes.NewBuffer(document), jsontext.AllowInvalidUTF8(true)), limit}
	return r.value()
}

type reader struct {
	*jsontext.Decoder
	left int
}

func (r *reader) value() (any, error) {
	r.left--
	if r.left < 0 || r.StackDepth() > maxDepth {
		return nil, errTooMuch
	}
	token, err := r.ReadToken()
	if err != nil {
		return nil, err
	}
	switch token.Kind() {
	case '{':
		return r.object()
	case '[':
		return r.array()
	case '"':
		return token.String(), nil
	case '0':
		return number(token.String())
	case 'n':
		return nil, nil
	}
	return token.Bool(), nil
}

func (r *reader) object() (any, error) {
	fields := map[string]any{}
	for r.PeekKind() != '}' {
		token, err := r.ReadToken()
		if err != nil {
			return nil, err
		}
		key := token.String()
		fields[key], err = r.value()
		if err != nil {
			return nil, err
		}
	}
	_, err := r.ReadToken()
	return fields, err
}

func (r *reader) array() (any, error) {
	items := []any{}
	for r.PeekKind() != ']' {
		item, err := r.value()
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	_, err := r.ReadToken()
	return items, err
}

// number gives up on the likes of 1e999999, which exact arithmetic would write out in full.
func number(text string) (any, error) {
	const longest, longestExponent = 400, len("e+308")
	if e := strings.IndexAny(text, "eE"); len(text) > longest || e >= 0 && len(text)-e > longestExponent {
		return nil, errTooMuch
	}
	return json.Number(text), nil
}
