package server

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	mcpserver "github.com/mark3labs/mcp-go/server"
)

const (
	// rootsPatience bounds the wait for a client that declared roots and does not send them.
	rootsPatience = 3 * time.Second
	// rootsState marks the round trip that asks a 2026-07-28 client for them.
	rootsState = "roots"
)

var errNoRoots = errors.New("the client has no roots")

// Roots carries the stdio client's roots to the downstream servers that ask for them.
type Roots struct {
	// settled is closed once the client has sent its roots, or cannot yet.
	settled chan struct{}
	once    sync.Once
	changed func()

	mu    sync.Mutex
	list  json.RawMessage
	asked bool
}

// NewRoots returns the Roots to give both to the App and to ServeStdio.
func NewRoots() *Roots { return &Roots{settled: make(chan struct{})} }

// Get returns the JSON of a roots/list result. A server may start before the client has shaken
// hands, so it waits for that.
func (r *Roots) Get(ctx context.Context) (json.RawMessage, error) {
	select {
	case <-r.settled:
	case <-time.After(rootsPatience):
	case <-ctx.Done():
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.list == nil {
		return nil, errNoRoots
	}
	return r.list, nil
}

func (r *Roots) settle() { r.once.Do(func() { close(r.settled) }) }

func (r *Roots) set(result *mcp.ListRootsResult) {
	defer r.settle()
	if result == nil {
		return
	}
	list, _ := json.Marshal(map[string]any{"roots": append([]mcp.Root{}, result.Roots...)}) // it was decoded from JSON
	r.mu.Lock()
	r.list = list
	r.mu.Unlock()
	r.changed()
}

// follow asks a client of the earlier revisions after its handshake, and whenever it says so.
func (r *Roots) follow(server *mcpserver.MCPServer, changed func()) {
	r.changed = changed
	fetch := func(ctx context.Context, _ mcp.JSONRPCNotification) {
		if capabilities(ctx).Roots == nil {
			r.settle()
			return
		}
		// The answer comes through the loop that is delivering this notification.
		go func() {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
			defer cancel()
			result, _ := server.RequestRoots(ctx, mcp.ListRootsRequest{})
			r.set(result)
		}()
	}
	server.AddNotificationHandler(string(mcp.MethodNotificationInitialized), fetch)
	server.AddNotificationHandler(mcp.MethodNotificationRootsListChanged, fetch)
}

// exchange gets the roots of a 2026-07-28 client, which can be asked only in answer to a call. It
// returns that answer for the first call, and takes the roots out of the repeated one.
func (r *Roots) exchange(ctx context.Context, call *mcp.CallToolRequest) *mcp.CallToolResult {
	if r == nil || !mcpserver.IsModernRequest(ctx) {
		return nil
	}
	if call.Params.RequestState == rootsState {
		r.set(mcpserver.RootsResponse(call.Params.InputResponses, rootsState))
		call.Params.RequestState = ""
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.asked || capabilities(ctx).Roots == nil {
		r.settle()
		return nil
	}
	r.asked = true
	return mcpserver.NewInputRequestBuilder(rootsState).Roots(rootsState).ToolResult()
}
