package toolset

import (
	"encoding/json"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
)

// AlwaysOn returns what a client puts into the model's context for a list of tools, as compact JSON.
func AlwaysOn(tools []mcp.Tool) string {
	type definition struct {
		Name        string          `json:"name"`
		Description string          `json:"description"`
		InputSchema json.RawMessage `json:"inputSchema"`
	}
	definitions := make([]definition, len(tools))
	for i, tool := range tools {
		definitions[i] = definition{tool.Name, tool.Description, tool.RawInputSchema}
	}
	return compact([]any{Instructions, definitions})
}

// compact is JSON as a model reads it, with < and > left alone.
func compact(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // only strings and valid JSON come here
	return strings.TrimSuffix(text.String(), "\n")
}
