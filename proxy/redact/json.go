package redact

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"
)

// JSON takes the secrets out of a document's names and values, however they are escaped, and leaves
// it JSON. A document without one is returned as it is. From a syntax error on, it is treated as text.
func (r *Redactor) JSON(document []byte) []byte {
	if r.secrets.Load() == nil {
		return document
	}
	if !bytes.Contains(document, []byte(`\`)) && !r.holdsSecret(string(document)) {
		return document
	}
	var clean []byte
	copied := 0
	decoder := jsontext.NewDecoder(bytes.NewBuffer(document), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for {
		scalar, err := nextScalar(decoder)
		if err != nil {
			break
		}
		if replacement := r.replacement(scalar); replacement != nil {
			end := int(decoder.InputOffset())
			clean = append(clean, document[copied:end-len(scalar)]...)
			clean = append(clean, replacement...)
			copied = end
		}
	}
	parsed := int(decoder.InputOffset())
	unparsed := string(document[parsed:])
	if clean == nil && !r.holdsSecret(unparsed) {
		return document
	}
	clean = append(clean, document[copied:parsed]...)
	return append(clean, r.Text(unparsed)...)
}

func (r *Redactor) holdsSecret(text string) bool { return r.Text(text) != text }

// nextScalar returns the next string or number as it was written.
func nextScalar(decoder *jsontext.Decoder) (jsontext.Value, error) {
	for decoder.PeekKind() != '"' && decoder.PeekKind() != '0' {
		if _, err := decoder.ReadToken(); err != nil {
			return nil, err
		}
	}
	return decoder.ReadValue()
}

// replacement returns the JSON to put in place of a string or number, or nil if it holds no secret.
func (r *Redactor) replacement(scalar jsontext.Value) []byte {
	text := []byte(scalar)
	if scalar.Kind() == '"' {
		text, _ = jsontext.AppendUnquote(nil, scalar) // invalid UTF-8 is replaced
	}
	clean := r.Text(string(text))
	if clean == string(text) {
		return nil
	}
	if scalar.Kind() == '0' && clean != Mark {
		return nil // a number that only has a secret's digits among its own is another number
	}
	quoted, _ := jsontext.AppendQuote(nil, clean)
	return quoted
}
