package runtime

import (
	"encoding/json"
	"strings"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"codemode/catalog"
	"codemode/metrics"
	"codemode/proxy"
	"codemode/proxy/downstream"
)

// catalogWait is how long counting waits for servers that are still starting, as a client's first
// tools/list does. A command would otherwise count only the servers that its script has called.
const catalogWait = 2 * time.Second

// definitions implements metrics.Definitions for one caller.
type definitions struct {
	rt     *Runtime
	view   *proxy.View
	caller proxy.Caller
}

func (d *definitions) Tools() metrics.Tools {
	return catalogTexts{d.view.ExpectedCatalog(catalogWait).Base()}
}

func (d *definitions) AlwaysOn(used []string) string {
	return d.rt.options.Definitions(d.caller, used...)
}

// catalogTexts implements metrics.Tools.
type catalogTexts struct{ known *catalog.Catalog }

func (c catalogTexts) FlatList() string { return FlatList(c.known.Tools()) }

func (c catalogTexts) Names() string { return ToolNames(c.known.Tools()) }

func (c catalogTexts) Definition(server, name string) string {
	if tool := c.known.Tool(server, name); tool != nil {
		return FlatList([]*catalog.Tool{tool})
	}
	return ""
}

// ToolNames is what a client with tool search puts before the model, in the form of Claude Code.
func ToolNames(tools []*catalog.Tool) string {
	var names strings.Builder
	for _, tool := range tools {
		names.WriteString("mcp__" + tool.Server + "__" + tool.Name + "\n")
	}
	return names.String()
}

// FlatList is what a client would put before the model if it had every tool.
func FlatList(tools []*catalog.Tool) string {
	type definition struct {
		Name        string         `json:"name"`
		Description string         `json:"description,omitzero"`
		InputSchema jsontext.Value `json:"inputSchema,omitzero"`
	}
	const keysSize = 64
	list, size := make([]definition, len(tools)), 0
	for i, tool := range tools {
		list[i] = definition{Name: tool.Name, Description: tool.Description}
		if len(tool.InputSchema) > 0 {
			list[i].InputSchema = jsontext.Value(tool.InputSchema)
		}
		size += keysSize + len(tool.Name) + len(tool.Description) + len(tool.InputSchema)
	}
	// The list may take megabytes, and each command that runs a script waits for it.
	var text strings.Builder
	text.Grow(size)
	_ = jsonv2.MarshalWrite(&text, list, downstream.Lenient(), jsontext.PreserveRawStrings(true)) // A listed tool's schema is valid JSON.
	return text.String()
}

// CompactJSON is JSON as a model reads it, with < and > left alone.
func CompactJSON(value any) (string, error) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return strings.TrimSuffix(text.String(), "\n"), err
}
