package openapi

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/htmlindex"

	"codemode/catalog/texts"
	"codemode/proxy/downstream"
)

// maxErrorBody is how much of a failure's body goes into its message, in bytes.
const maxErrorBody = 16 << 10

// result turns a response into an MCP result that also has the members status and headers.
func (c *conn) result(tool string, response *http.Response) (*downstream.Result, error) {
	data, err := readBody(response)
	if err != nil {
		return nil, err
	}
	result := &downstream.Result{IsError: response.StatusCode/100 != 2}
	contentType := response.Header.Get("Content-Type")
	text, isText := decodeText(data, contentType)
	// A script may want a failure's JSON, and a JSON scalar would be taken for text.
	spellOut := false
	if value := jsontext.Value(text); isText && isJSON(contentType) && (result.IsError || value.Kind() != '{' && value.Kind() != '[') {
		if result.IsError {
			value = jsontext.Value(c.supplied.redact(string(text)))
		}
		spellOut = value.IsValid()
		if spellOut {
			result.Structured = bytes.TrimSpace(value)
		}
	}

	raw := append(make([]byte, 0, len(data)+len(data)/3+1024), `{"content":[`...)
	start := len(raw)
	var block downstream.Block
	switch {
	case result.IsError:
		block.Type, block.Text = "text", []byte(c.failureText(response, text, len(data)))
	case isText:
		block.Type, block.Text = "text", text
	default:
		block.Type, raw = appendMedia(raw, "openapi:///"+url.PathEscape(c.spec.Name)+"/"+url.PathEscape(tool), contentType, data)
	}
	if len(block.Text) > 0 {
		raw = append(appendQuoted(append(raw, `{"type":"text","text":`...), block.Text), '}')
	}
	end := len(raw)
	raw = append(raw, "],"...)
	if spellOut {
		raw = appendMember(raw, "structuredContent", string(result.Structured))
	}
	raw = fmt.Appendf(raw, `"isError":%t,"status":%d,"headers":{`, result.IsError, response.StatusCode)
	result.Raw = append(closeWith(c.appendHeaders(raw, response.Header), '}'), '}')
	if end > start {
		block.Raw = result.Raw[start:end:end]
		result.Blocks = []downstream.Block{block}
	}
	return result, nil
}

func readBody(response *http.Response) ([]byte, error) {
	if response.Request.Method == http.MethodHead {
		return nil, nil
	}
	body, err := downstream.ReadAnswer(response.Request.Context(), response.Body, response.ContentLength)
	if errors.Is(err, downstream.ErrTooLarge) {
		return nil, fmt.Errorf("%w: the limit is %s; ask for a smaller page or fewer fields", err, humanize.IBytes(downstream.MaxMessage))
	}
	if err != nil {
		return nil, fmt.Errorf("the answer (HTTP %d) broke off: %w", response.StatusCode, err)
	}
	return body, nil
}

// decodeText returns a body as UTF-8, unless it is binary.
func decodeText(data []byte, contentType string) (text []byte, isText bool) {
	kind, parameters, _ := mime.ParseMediaType(contentType)
	if len(data) > 0 && (mediaKind(kind) != "resource" || kind == bytesType || kind == "application/pdf") {
		return nil, false
	}
	if name := parameters["charset"]; name != "" && !strings.EqualFold(name, "utf-8") && (!isJSON(kind) || !utf8.Valid(data)) {
		if charset, err := htmlindex.Get(name); err == nil {
			text, err := charset.NewDecoder().Bytes(data)
			return text, err == nil
		}
	}
	if isJSON(kind) {
		data = bytes.TrimPrefix(data, []byte("\ufeff"))
		if !utf8.Valid(data) {
			data = bytes.ToValidUTF8(data, []byte("\ufffd"))
		}
		return data, true
	}
	if !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
		return nil, false
	}
	return data, true
}

// mediaKind is the type of MCP block that holds a binary answer. Models cannot look at SVG.
func mediaKind(mediaType string) string {
	if kind, _, _ := strings.Cut(mediaType, "/"); (kind == "image" || kind == "audio") && mediaType != "image/svg+xml" {
		return kind
	}
	return "resource"
}

func appendMedia(out []byte, uri, contentType string, data []byte) (kind string, _ []byte) {
	mediaType := cmp.Or(essence(contentType), bytesType)
	quoted := appendQuoted(nil, mediaType)
	kind = mediaKind(mediaType)
	if kind != "resource" {
		out = fmt.Appendf(out, `{"type":"%s","mimeType":%s,"data":"`, kind, quoted)
		return kind, append(base64.StdEncoding.AppendEncode(out, data), `"}`...)
	}
	out = fmt.Appendf(out, `{"type":"resource","resource":{"uri":%s,"mimeType":%s,"blob":"`, appendQuoted(nil, uri), quoted)
	return kind, append(base64.StdEncoding.AppendEncode(out, data), `"}}`...)
}

func (c *conn) failureText(response *http.Response, text []byte, size int) string {
	message := strings.TrimSpace(fmt.Sprintf("HTTP %d %s", response.StatusCode, http.StatusText(response.StatusCode)))
	if location := response.Header.Get("Location"); location != "" && response.StatusCode/100 == 3 {
		location, _, _ = strings.Cut(location, "?")
		message += fmt.Sprintf(" (the redirect to %s was not followed)", location)
	}
	if wait := response.Header.Get("Retry-After"); wait != "" {
		message += fmt.Sprintf(" (Retry-After: %s)", wait)
	}
	if len(text) > 0 {
		message += ": " + strings.TrimSpace(string(text))
	} else if size > 0 {
		message += fmt.Sprintf(": %s of binary data", humanize.IBytes(uint64(size)))
	}
	message = c.supplied.redact(message)
	if len(message) > maxErrorBody {
		message = fmt.Sprintf("%s (%s in all)", texts.Clip(message, maxErrorBody), humanize.IBytes(uint64(size)))
	}
	return strings.ToValidUTF8(message, "")
}

// appendHeaders writes names in lower case, and leaves out what could be a credential.
func (c *conn) appendHeaders(out []byte, header http.Header) []byte {
	for _, name := range slices.Sorted(maps.Keys(header)) {
		if name != "Set-Cookie" && name != "Authorization" {
			value := c.supplied.redact(strings.Join(header[name], ", "))
			out = appendMember(out, strings.ToLower(name), string(appendQuoted(nil, value)))
		}
	}
	return out
}
