package proxy

import (
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"codemode/proxy/downstream"
)

// Redact replaces the configured secrets in text.
func (h *Hub) Redact(text string) string { return h.redactor.Text(text) }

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
