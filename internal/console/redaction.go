package console

import (
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"codemode/proxy/redact"
)

// verbatim names the members that the page needs exactly: names that it sends back, which may
// equal a secret by chance, a sign-in address, and media in base64.
var verbatim = []string{"id", "name", "key", "run", "server", "tool", "tenant", "user", "url", "data"}

// redacted is a text whose handler has taken the secrets out, and which the encoding leaves alone.
type redacted string

// redactingEncoding is how every answer of the API is written, so that no handler has to think of secrets.
func redactingEncoding(redactor *redact.Redactor) json.Options {
	return json.JoinOptions(jsonv1.DefaultOptionsV1(), json.WithMarshalers(json.MarshalToFunc(func(encoder *jsontext.Encoder, text string) error {
		clean := redactor.Text(text)
		if clean != text && slices.Contains(verbatim, encoder.StackPointer().LastToken()) {
			clean = text
		}
		return encoder.WriteToken(jsontext.String(clean))
	})))
}
