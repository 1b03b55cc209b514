package server

import (
	"context"
	"crypto/sha256"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	mcpserver "github.com/mark3labs/mcp-go/server"

	"codemode/internal/toolset"
	"codemode/proxy"
)

const day = 24 * time.Hour

// conversations holds what each of a caller's conversations is shown. A stdio process is one, and
// so is an HTTP session. Requests without a session share one for each day in UTC.
type conversations struct {
	mu sync.Mutex
	// bySession has the day's conversation under "".
	bySession map[string]*conversation
	day       time.Time
	// process tells this stdio process from any other.
	process string
}

type conversation struct {
	// toolset asks the store once, on first need, outside the lock of all conversations.
	toolset func() *toolset.Conversation
	// listed is the text that the client was last given or told of. The endpoint's mutex guards it.
	listed string
	// view is that of the request that got the text.
	view atomic.Pointer[proxy.View]
}

// conversation returns the one that a request belongs to. opening says that it starts a session.
func (e *endpoint) conversation(ctx context.Context, opening bool) *conversation {
	all := &e.conversations
	all.mu.Lock()
	defer all.mu.Unlock()
	id, usedUntil := sessionID(ctx), time.Now()
	onStdio := e.roots != nil
	if id == "" || all.bySession[id] == nil && !opening && !onStdio {
		// Whole days of history give the same choice on every replica, and after a restart.
		id, usedUntil = "", usedUntil.Add(-day)
		if today := time.Now().Truncate(day); !today.Equal(all.day) {
			all.day = today
			delete(all.bySession, id)
		}
	}
	if all.bySession[id] == nil {
		all.bySession[id] = &conversation{toolset: sync.OnceValue(func() *toolset.Conversation {
			return e.app.NewConversation(e.caller, usedUntil)
		})}
	}
	return all.bySession[id]
}

// conversationID names a request's conversation alike on every replica. It is empty without a session.
func (e *endpoint) conversationID(ctx context.Context) string {
	switch id := sessionID(ctx); {
	case e.roots != nil:
		return "stdio " + e.conversations.process
	case id == "" || mcpserver.IsModernRequest(ctx):
		return ""
	default:
		// A hash, since the id of a parked run's conversation is stored.
		return fmt.Sprintf("session %x", sha256.Sum256([]byte(id)))
	}
}

func (all *conversations) end(sessionID string) {
	all.mu.Lock()
	defer all.mu.Unlock()
	delete(all.bySession, sessionID)
}

func (all *conversations) list() (list []*conversation) {
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, c := range all.bySession {
		list = append(list, c)
	}
	return list
}

func sessionID(ctx context.Context) string {
	if session := mcpserver.ClientSessionFromContext(ctx); session != nil {
		return session.SessionID()
	}
	return ""
}

func (e *endpoint) afterInitialize(ctx context.Context, _ any, _ *mcp.InitializeRequest, result *mcp.InitializeResult) {
	result.Instructions = e.conversation(ctx, true).toolset().Instructions(e.viewOf(ctx).Catalog(ctx, 0))
}

func (e *endpoint) afterDiscover(ctx context.Context, _ any, _ *mcp.DiscoverRequest, result *mcp.DiscoverResult) {
	result.Instructions = e.conversation(ctx, false).toolset().Instructions(e.viewOf(ctx).Catalog(ctx, 0))
}

// listTools fills in the definitions, which depend on the catalog of the moment.
func (e *endpoint) listTools(ctx context.Context, _ any, _ *mcp.ListToolsRequest, result *mcp.ListToolsResult) {
	c := e.conversation(ctx, false)
	view := e.viewOf(ctx)
	c.view.Store(view)
	listing := c.toolset().List(ctx, view, toolset.DirectoryWait)
	result.Tools = listing.Tools
	e.noteListed(c, listing)
}

// noteListed reports whether the tools differ from those that the conversation had.
func (e *endpoint) noteListed(c *conversation, listing toolset.Listing) (changed bool) {
	text := listing.Text()
	e.mu.Lock()
	defer e.mu.Unlock()
	changed = text != c.listed
	c.listed = text
	return changed
}

// announceChanges tells the caller's clients if what they were shown is out of date.
func (e *endpoint) announceChanges() {
	var shown []*conversation
	e.mu.Lock()
	e.registerTools()
	e.registerSkills()
	for _, c := range e.conversations.list() {
		if c.listed != "" {
			shown = append(shown, c)
		}
	}
	e.mu.Unlock()
	changed := false
	for _, c := range shown {
		changed = e.noteListed(c, c.toolset().List(e.life, c.view.Load(), 0)) || changed
	}
	if changed {
		e.mcp.SendNotificationToAllClients(mcp.MethodNotificationToolsListChanged, nil)
	}
}
