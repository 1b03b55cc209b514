package runtime

import (
	"encoding/json"
	"strings"

	"codemode/catalog"
)

// FlatList is what a client would put before the model if it had every tool.
func FlatList(tools []*catalog.Tool) string {
	type definition struct {
		Name        string          `json:"name"`
		Description string          `json:"description,omitempty"`
		InputSchema json.RawMessage `json:"inputSchema,omitempty"`
	}
	list := make([]definition, len(tools))
	for i, tool := range tools {
		list[i] = definition{tool.Name, tool.Description, tool.InputSchema}
	}
	text, _ := CompactJSON(list) // A listed tool's schema is valid JSON.
	return text
}

// CompactJSON is JSON as a model reads it, with < and > left alone.
func CompactJSON(value any) (string, error) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return strings.TrimSuffix(text.String(), "\n"), err
}
