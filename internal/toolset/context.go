package toolset

import (
	"encoding/json"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"codemode/catalog"
	"codemode/runtime"
)

// AlwaysOn returns what a client puts into the model's context for a list of tools, as compact JSON.
func AlwaysOn(tools []mcp.Tool) string {
	definitions := make([]*catalog.Tool, len(tools))
	for i, tool := range tools {
		definitions[i] = &catalog.Tool{Name: tool.Name, Description: tool.Description, InputSchema: tool.RawInputSchema}
	}
	return "[" + compact(Instructions) + "," + runtime.FlatList(definitions) + "]"
}

// compact is JSON as a model reads it, with < and > left alone.
func compact(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // only strings and valid JSON come here
	return strings.TrimSuffix(text.String(), "\n")
}
