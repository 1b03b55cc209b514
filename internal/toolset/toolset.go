// Package toolset builds the tools that an agent is shown: search, execute and the pinned ones.
// Their descriptions are the whole manual that a model gets.
package toolset

import (
	"context"
	"encoding/json"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"codemode/catalog"
	"codemode/proxy"
)

// The names of our two tools.
const (
	Search  = "search"
	Execute = "execute"
)

// Instructions is the server's own text. Many clients drop it, so nothing depends on it.
const Instructions = "The way to the user's other tools: search, then execute."

const searchManual = `Find tools and skills. Search first whenever a server below could help, then call the TypeScript signatures in execute.
query: what you need, or exact server.tool names
server: a filter; alone, lists its tools
skill: a procedure to follow, with its tools
code: JS over tools: {server,name,description,inputSchema}[]
`

const executeManual = `Run JavaScript that calls tools. Each server is a global:
const [a, b] = await Promise.all([srv.tool({id: 1}), srv.other()])
return a.items.map(x => x.name)
A call gives its data as typed (JSON is already parsed) and throws on failure. srv.tool.text(args) gives the exact text, as for copying a file.
Only what you return or console.log comes back, so chain calls and filter in one script. Return an image to see it.
No fetch, imports or files; variables do not outlive a run. 64-bit integers stay exact, as BigInt: write 123n. codemode.read(server, uri) gives a resource's {text}.
resume, cancel: the id of an unfinished run`

const (
	searchSchema  = `{"type":"object","properties":{"query":{"type":"string"},"server":{"type":"string"},"limit":{"type":"integer"},"skill":{"type":"string"},"code":{"type":"string"}}}`
	executeSchema = `{"type":"object","properties":{"code":{"type":"string"},"resume":{"type":"string"},"cancel":{"type":"string"}}}`
)

// What may be always on, in o200k_base tokens.
const (
	oneServerTokens   = 500
	manyServersTokens = 1000
	skillTokens       = 500
	// manualTokens covers all but the directory, with room for tokens that merge at its edges.
	manualTokens = 370
)

// DirectoryWait is how long a client's tools/list waits for servers that are still starting.
const DirectoryWait = 2 * time.Second

// List returns the tools of a caller. It waits for the servers of pinned tools, and until wait has
// passed for the others. count counts tokens.
func List(ctx context.Context, view *proxy.View, wait time.Duration, count func(string) int) []mcp.Tool {
	start := time.Now()
	pinned := view.Pinned(ctx)
	known := view.Catalog(ctx, max(0, wait-time.Since(start)))
	tools := Own(known, count)
	for _, tool := range pinned {
		tools = append(tools, pinnedTool(known, tool, view.PinnedIDs()))
	}
	return tools
}

// Own returns search, with the directory of a catalog, and execute.
func Own(known *catalog.Catalog, count func(string) int) []mcp.Tool {
	budget := catalog.DirectoryBudget{Servers: manyServersTokens - manualTokens, Skills: skillTokens}
	if len(known.Servers()) <= 1 {
		budget.Servers = oneServerTokens - manualTokens
	}
	if len(known.Skills()) > 0 {
		budget.Skills += manyServersTokens - manualTokens - budget.Servers
	}
	// The directory reaches the model inside a JSON string, where its line breaks cost more.
	directory := known.Directory(budget, func(text string) int { return count(compact(text)) })

	search := mcp.NewToolWithRawSchema(Search, searchManual+directory, json.RawMessage(searchSchema))
	search.Annotations = mcp.ToolAnnotation{ReadOnlyHint: new(true), OpenWorldHint: new(false)}
	return []mcp.Tool{search, mcp.NewToolWithRawSchema(Execute, executeManual, json.RawMessage(executeSchema))}
}
