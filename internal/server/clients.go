package server

import (
	"context"
	"encoding/json"

	"github.com/mark3labs/mcp-go/mcp"
	mcpserver "github.com/mark3labs/mcp-go/server"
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
