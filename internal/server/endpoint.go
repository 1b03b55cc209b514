package server

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	mcpserver "github.com/mark3labs/mcp-go/server"

	"codemode/catalog"
	"codemode/internal/app"
	"codemode/proxy"
)

// endpoint is one caller's own MCP server. Requests, sessions and notifications of different
// callers never meet, so that none can cancel, join or observe another's.
type endpoint struct {
	app      *app.App
	caller   proxy.Caller
	view     *proxy.View
	mcp      *mcpserver.MCPServer
	sessions *sessions

	conversations conversations
	// roots is nil except on stdio.
	roots *Roots

	requests atomic.Int64
	lastUsed atomic.Int64
	life     context.Context
	end      context.CancelFunc

	// What the caller has been offered, to tell a change from none.
	mu     sync.Mutex
	pinned []string
	skills []*catalog.Skill
}

func newEndpoint(a *app.App, caller proxy.Caller) *endpoint {
	e := &endpoint{app: a, caller: caller, view: a.Hub.View(caller)}
	e.conversations.bySession = map[string]*conversation{}
	e.life, e.end = context.WithCancel(context.Background())
	hooks := &mcpserver.Hooks{}
	hooks.AddAfterInitialize(trimHandshake)
	hooks.AddAfterInitialize(e.afterInitialize)
	hooks.AddAfterDiscover(e.afterDiscover)
	hooks.AddAfterListTools(e.listTools)
	hooks.AddAfterListPrompts(adaptPrompts)
	hooks.AddAfterListResources(e.listSkillFiles)
	e.mcp = mcpserver.NewMCPServer("codemode", a.Version,
		mcpserver.WithToolCapabilities(true),
		mcpserver.WithPromptCapabilities(true),
		mcpserver.WithResourceCapabilities(false, true),
		mcpserver.WithExtensions(map[string]any{mcp.ExtensionSkills: map[string]any{}}),
		mcpserver.WithCacheHints(0, mcp.CacheScopePrivate),
		mcpserver.WithRecovery(),
		mcpserver.WithToolHandlerMiddleware(e.traceCall),
		mcpserver.WithToolHandlerMiddleware(adaptResult),
		mcpserver.WithToolHandlerMiddleware(chargeAnswer),
		mcpserver.WithToolHandlerMiddleware(e.endWithEndpoint),
		mcpserver.WithHooks(hooks))
	e.sessions = newSessions(e)
	e.mcp.AddResourceTemplate(mcp.NewResourceTemplate(skillScheme+"{name}/{+path}", "Files of skills"), e.readSkillFile)
	e.registerTools()
	e.registerSkills()
	return e
}

// MCP returns a caller's MCP server, for a client in this process.
func (s *Server) MCP(caller proxy.Caller) *mcpserver.MCPServer { return s.enter(caller).mcp }

func (e *endpoint) leave() {
	e.lastUsed.Store(time.Now().Unix())
	e.requests.Add(-1)
}

func (e *endpoint) idle() bool {
	return e.requests.Load() == 0 && time.Since(time.Unix(e.lastUsed.Load(), 0)) > endpointIdle
}

func (e *endpoint) close() {
	e.end()
	go e.sessions.closeStreams()
}

// endWithEndpoint ends a call when its key does, and lets the answer through: the agent must learn
// which of its run's calls stand.
func (e *endpoint) endWithEndpoint(next mcpserver.ToolHandlerFunc) mcpserver.ToolHandlerFunc {
	return func(ctx context.Context, call mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(e.life, cancel)()
		return next(ctx, call)
	}
}
