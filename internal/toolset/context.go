package toolset

import (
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

// compact encodes strings and valid JSON, which cannot fail.
func compact(value any) string {
	text, _ := runtime.CompactJSON(value)
	return text
}
