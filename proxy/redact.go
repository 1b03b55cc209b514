package proxy

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"codemode/proxy/downstream"
)

const redacted = "[redacted]"

// shortestSecret keeps values such as "1" or "true" from blotting out ordinary text.
const shortestSecret = 6

// redactor replaces secrets. It keeps those of earlier configurations, whose calls may still fail.
type redactor struct {
	// forms holds each secret in each way of writing it, longest first.
	forms    []string
	replacer func() *strings.Replacer
}

func (r *redactor) with(secrets []string) *redactor {
	forms := slices.Clone(r.forms)
	for _, secret := range secrets {
		// What stands round a tenant's name is secret whatever the name is.
		for part := range strings.SplitSeq(secret, TenantVariable) {
			if quoted := strconv.Quote(part); len(part) >= shortestSecret {
				forms = append(forms, part, quoted[1:len(quoted)-1], url.QueryEscape(part), url.PathEscape(part))
			}
		}
	}
	slices.SortFunc(forms, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	forms = slices.Compact(forms)
	return &redactor{forms, sync.OnceValue(func() *strings.Replacer {
		var pairs []string
		for _, form := range forms {
			pairs = append(pairs, form, redacted)
		}
		return strings.NewReplacer(pairs...)
	})}
}

// Redact replaces the configured secrets in text.
func (h *Hub) Redact(text string) string {
	r := h.redactor.Load()
	if len(r.forms) == 0 {
		return text
	}
	if clean := r.replacer().Replace(text); clean != text {
		return clean
	}
	return text // not the copy, which would double a listing's memory
}

// redactSchema takes the secrets out of a schema's names and values, however they are escaped, and
// leaves it JSON. A schema without one is returned as it is.
func (h *Hub) redactSchema(schema []byte) []byte {
	if len(h.redactor.Load().forms) == 0 {
		return schema
	}
	if text := string(schema); !strings.Contains(text, `\`) && h.Redact(text) == text {
		return schema
	}
	var clean []byte
	copied := 0
	decoder := jsontext.NewDecoder(bytes.NewBuffer(schema), downstream.Lenient())
	for err := error(nil); err == nil; {
		if kind := decoder.PeekKind(); kind != '"' && kind != '0' {
			_, err = decoder.ReadToken()
			continue
		}
		var written jsontext.Value
		written, err = decoder.ReadValue()
		if replacement := h.redactScalar(written); replacement != nil {
			end := int(decoder.InputOffset())
			clean = append(append(clean, schema[copied:end-len(written)]...), replacement...)
			copied = end
		}
	}
	if clean == nil {
		return schema
	}
	return append(clean, schema[copied:]...)
}

// redactScalar returns the JSON to put in place of a string or number, or nil if it holds no secret.
func (h *Hub) redactScalar(written jsontext.Value) []byte {
	text := []byte(written)
	if written.Kind() == '"' {
		text, _ = jsontext.AppendUnquote(nil, written) // invalid UTF-8 is replaced
	}
	clean := h.Redact(string(text))
	// A number that only has a secret's digits among its own is another number.
	if clean == string(text) || written.Kind() == '0' && clean != redacted {
		return nil
	}
	quoted, _ := jsontext.AppendQuote(nil, clean)
	return quoted
}

// redactResult takes the secrets out of a tool's error, which often quotes the credentials that it refused.
func (h *Hub) redactResult(result *downstream.Result) *downstream.Result {
	if clean := h.Redact(string(result.Raw)); clean != string(result.Raw) {
		if parsed, err := downstream.ParseResult([]byte(clean)); err == nil {
			result = parsed
		}
	}
	// A secret that the server escaped in a way of its own shows only in the decoded text.
	text := string(result.Text())
	if clean := h.Redact(text); clean != text {
		quoted, _ := jsontext.AppendQuote(nil, clean) // the text is valid UTF-8
		if parsed, err := downstream.ParseResult(fmt.Appendf(nil, `{"isError":true,"content":[{"type":"text","text":%s}]}`, quoted)); err == nil {
			result = parsed
		}
	}
	return result
}

// redactingHandler keeps secrets out of the log.
type redactingHandler struct {
	slog.Handler
	redact func(string) string
}

func (h redactingHandler) Handle(ctx context.Context, record slog.Record) error {
	clean := slog.NewRecord(record.Time, record.Level, h.redact(record.Message), record.PC)
	for attr := range record.Attrs {
		clean.AddAttrs(h.clean(attr))
	}
	return h.Handler.Handle(ctx, clean)
}

func (h redactingHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	clean := make([]slog.Attr, len(attrs))
	for i, attr := range attrs {
		clean[i] = h.clean(attr)
	}
	return redactingHandler{h.Handler.WithAttrs(clean), h.redact}
}

func (h redactingHandler) WithGroup(name string) slog.Handler {
	return redactingHandler{h.Handler.WithGroup(name), h.redact}
}

func (h redactingHandler) clean(attr slog.Attr) slog.Attr {
	text := attr.Value.Resolve().String()
	if clean := h.redact(text); clean != text {
		return slog.String(attr.Key, clean)
	}
	return attr
}
