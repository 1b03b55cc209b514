package server

import (
	"context"
	"encoding/json"
	"regexp"

	"github.com/mark3labs/mcp-go/mcp"
	mcpserver "github.com/mark3labs/mcp-go/server"
	"github.com/tidwall/gjson"

	"codemode/internal/toolset"
)

// The names under which the clients with ways of their own introduce themselves. docs/context.md
// has the measurements, and make test-clients holds them true.
const (
	claudeCode = "claude-code"
	codex      = "codex-mcp-client"
	geminiCLI  = "gemini-cli-mcp-client"
	openCode   = "opencode"
)

// clientName is the one that the request declares, or else that of its session's handshake.
func clientName(ctx context.Context) string {
	if info := mcpserver.RequestProtocolInfoFromContext(ctx); info != nil && info.ClientInfo != nil {
		return info.ClientInfo.Name
	}
	if session, ok := mcpserver.ClientSessionFromContext(ctx).(mcpserver.SessionWithClientInfo); ok {
		return session.GetClientInfo().Name
	}
	return ""
}

// knownToCodex matches the models that Codex has a larger limit for.
var knownToCodex = regexp.MustCompile(`^gpt-([6-9]|5\.[5-9])`)

// passesOn is the longest answer that the client gives its model whole, less a margin for its own
// framing. Zero means that no limit is known.
func passesOn(ctx context.Context, call mcp.CallToolRequest) (bytes, lines int) {
	switch clientName(ctx) {
	case claudeCode:
		return toolset.MaxAnswer - 1000, 0
	case codex:
		meta, _ := json.Marshal(call.Params.Meta) // it was decoded from JSON
		if knownToCodex.MatchString(gjson.GetBytes(meta, "x-codex-turn-metadata.model").Str) {
			return 47_000, 0
		}
		return 11_500, 0
	case geminiCLI:
		return 39_000, 0
	case openCode:
		return 50_000, 1950
	}
	return 0, 0
}

// adaptResult keeps Gemini CLI from parsing the first text into structuredContent, and failing the
// call when that is no object. Other clients would show their model the empty object alone.
func adaptResult(next mcpserver.ToolHandlerFunc) mcpserver.ToolHandlerFunc {
	return func(ctx context.Context, call mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		result, err := next(ctx, call)
		if result != nil && clientName(ctx) == geminiCLI {
			result.RawStructuredContent = json.RawMessage("{}")
		}
		return result, err
	}
}
