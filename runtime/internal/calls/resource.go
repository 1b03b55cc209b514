package calls

import (
	"encoding/base64"
	"encoding/json"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"codemode/runtime/internal/answer"
)

// resourceValue returns a resource's one part as it is, and several as an array.
func resourceValue(result []byte) answer.Value {
	var parts []string
	for _, part := range gjson.GetBytes(result, "contents").Array() {
		parts = append(parts, readable(part))
	}
	data := strings.Join(parts, ",")
	if len(parts) != 1 {
		data = "[" + data + "]"
	}
	return answer.Value{Data: []byte(data), IsJSON: true}
}

// readable gives text that was sent in base64 as text, which is where a script looks for it.
func readable(part gjson.Result) string {
	mimeType, blob := part.Get("mimeType").Str, part.Get("blob")
	if !blob.Exists() || !strings.HasPrefix(mimeType, "text/") && !strings.HasSuffix(mimeType, "json") {
		return part.Raw
	}
	text, err := base64.StdEncoding.DecodeString(blob.Str)
	if err != nil || !utf8.Valid(text) {
		return part.Raw
	}
	decoded, _ := json.Marshal(struct {
		URI      string `json:"uri"`
		MimeType string `json:"mimeType"`
		Text     string `json:"text"`
	}{part.Get("uri").Str, mimeType, string(text)})
	return string(decoded)
}
