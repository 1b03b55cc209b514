package server

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"github.com/mark3labs/mcp-go/mcp"
	mcpserver "github.com/mark3labs/mcp-go/server"
	"github.com/tidwall/gjson"
)

// stdioSession is the sending half of a stdio connection: answers, notifications, and our own
// requests to the client. Its exported methods are the library's interfaces for a session.
type stdioSession struct {
	// hangUp ends the connection, when the client is gone.
	hangUp        func()
	notifications chan mcp.JSONRPCNotification
	initialized   atomic.Bool
	client        atomic.Pointer[mcp.Implementation]
	capabilities  atomic.Pointer[mcp.ClientCapabilities]

	lastID atomic.Int64
	// replies holds a chan []byte for each of our requests that is open, by its id.
	replies sync.Map

	mu  sync.Mutex
	out io.Writer
}

var _ interface {
	mcpserver.SessionWithClientInfo
	mcpserver.SessionWithElicitation
	mcpserver.SessionWithRoots
} = (*stdioSession)(nil)

func newStdioSession(out io.Writer, hangUp func()) *stdioSession {
	s := &stdioSession{out: out, hangUp: hangUp, notifications: make(chan mcp.JSONRPCNotification, 100)}
	s.SetClientInfo(mcp.Implementation{})
	s.SetClientCapabilities(mcp.ClientCapabilities{})
	return s
}

func (s *stdioSession) SessionID() string { return "stdio" }
func (s *stdioSession) Initialize()       { s.initialized.Store(true) }
func (s *stdioSession) Initialized() bool { return s.initialized.Load() }

func (s *stdioSession) GetClientInfo() mcp.Implementation     { return *s.client.Load() }
func (s *stdioSession) SetClientInfo(info mcp.Implementation) { s.client.Store(&info) }

func (s *stdioSession) GetClientCapabilities() mcp.ClientCapabilities  { return *s.capabilities.Load() }
func (s *stdioSession) SetClientCapabilities(c mcp.ClientCapabilities) { s.capabilities.Store(&c) }

func (s *stdioSession) NotificationChannel() chan<- mcp.JSONRPCNotification { return s.notifications }

func (s *stdioSession) RequestElicitation(ctx context.Context, request mcp.ElicitationRequest) (*mcp.ElicitationResult, error) {
	return askClient[mcp.ElicitationResult](ctx, s, mcp.MethodElicitationCreate, request.Params)
}

func (s *stdioSession) ListRoots(ctx context.Context, _ mcp.ListRootsRequest) (*mcp.ListRootsResult, error) {
	return askClient[mcp.ListRootsResult](ctx, s, mcp.MethodListRoots, struct{}{})
}

func askClient[Result any](ctx context.Context, s *stdioSession, method mcp.MCPMethod, params any) (*Result, error) {
	id, replied := s.lastID.Add(1), make(chan []byte, 1)
	s.replies.Store(id, replied)
	defer s.replies.Delete(id)
	s.send(map[string]any{"jsonrpc": mcp.JSONRPC_VERSION, "id": id, "method": method, "params": params})
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case message := <-replied:
		var reply struct{ Result *Result }
		if err := json.Unmarshal(message, &reply); err != nil || reply.Result == nil {
			return nil, fmt.Errorf("the client's answer to %s is no result: %.200s", method, message)
		}
		return reply.Result, nil
	}
}

// deliver hands over the client's reply, and reports whether one of our requests waited for it.
func (s *stdioSession) deliver(id gjson.Result, message []byte) bool {
	replied, open := s.replies.LoadAndDelete(id.Int())
	if open {
		replied.(chan []byte) <- message
	}
	return open
}

func (s *stdioSession) forwardNotifications(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case notification := <-s.notifications:
			s.send(notification)
		}
	}
}

// send writes a message, unless it is nil, as the response to a notification is.
func (s *stdioSession) send(message any) {
	if message == nil {
		return
	}
	line, err := json.Marshal(message)
	if err == nil {
		s.write(append(line, '\n'))
	} else if response, ok := message.(mcp.JSONRPCResponse); ok {
		s.send(mcp.NewJSONRPCError(response.ID, mcp.INTERNAL_ERROR, "cannot encode the answer: "+err.Error(), nil))
	}
}

func (s *stdioSession) write(line []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, err := s.out.Write(line); err != nil {
		s.hangUp()
	}
}
