package server

import (
	"context"
	"fmt"
	"net/http"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/mcp"
	mcpserver "github.com/mark3labs/mcp-go/server"
	"github.com/tidwall/gjson"

	"codemode/internal/toolset"
)

// plainCalls answers the calls of search and execute that need nothing but their result: they come in
// an open session, ask for no progress, and their client takes no questions. The library would prepare
// a stream for each, decode it four times and encode its result twice. It still gets all other
// requests, and so words every refusal.
type plainCalls struct {
	mcp      *mcpserver.MCPServer
	handlers map[string]mcpserver.ToolHandlerFunc
	// sessions has the library's sessions by their ids, and running a context.CancelFunc for each requestKey.
	sessions, running sync.Map
}

// requestKey has a request's id as a float64 or a string.
type requestKey struct {
	session string
	id      any
}

// plainCall has every member that the message of a plain call may have.
type plainCall struct {
	Version string         `json:"jsonrpc"`
	ID      jsontext.Value `json:"id"`
	Method  mcp.MCPMethod  `json:"method"`
	Params  struct {
		Name      string         `json:"name"`
		Arguments map[string]any `json:"arguments"`
	} `json:"params"`
}

func newPlainCalls(e *endpoint, hooks *mcpserver.Hooks) *plainCalls {
	p := &plainCalls{mcp: e.mcp, handlers: map[string]mcpserver.ToolHandlerFunc{
		toolset.Search: e.aroundCall(e.search), toolset.Execute: e.aroundCall(e.running(e.execute)),
	}}
	hooks.AddOnRegisterSession(func(_ context.Context, s mcpserver.ClientSession) { p.sessions.Store(s.SessionID(), s) })
	hooks.AddOnUnregisterSession(func(_ context.Context, s mcpserver.ClientSession) { p.sessions.Delete(s.SessionID()) })
	return p
}

// serve answers a plain call, and reports whether the request was one.
func (p *plainCalls) serve(w http.ResponseWriter, r *http.Request, body []byte) bool {
	method, sessionID := mcp.MCPMethod(gjson.GetBytes(body, "method").Str), r.Header.Get(mcpserver.HeaderKeySessionID)
	if method == mcp.MethodNotificationCancelled {
		p.cancel(sessionID, gjson.GetBytes(body, "params.requestId"))
	}
	if method != mcp.MethodToolsCall {
		return false
	}
	session := p.plainSession(sessionID, r.Header)
	var call plainCall
	if session == nil || json.Unmarshal(body, &call, json.RejectUnknownMembers(true)) != nil {
		return false
	}
	id, isPlain := plainID(gjson.ParseBytes(call.ID))
	if !isPlain || call.Version != mcp.JSONRPC_VERSION || p.handlers[call.Params.Name] == nil {
		return false
	}

	ctx, cancel := context.WithCancel(p.mcp.WithContext(r.Context(), session))
	defer cancel()
	key := requestKey{sessionID, id}
	if _, taken := p.running.LoadOrStore(key, cancel); taken {
		// It has no id, or the client would take it for the answer to the first request.
		writeRPCError(w, http.StatusOK, rpcError{code: mcp.INVALID_REQUEST, message: "Request ID is already in use"}, "")
		return true
	}
	result, err := p.run(ctx, r.Header, call)
	p.running.Delete(key)
	switch {
	case r.Context().Err() != nil:
	case err != nil:
		writeRPCError(w, http.StatusOK, rpcError{code: mcp.INTERNAL_ERROR, message: err.Error()}, string(call.ID))
	default:
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"result":%s}`+"\n", []byte(call.ID), result))
	}
	return true
}

// plainSession returns nil if the session or the headers rule a plain call out.
func (p *plainCalls) plainSession(id string, header http.Header) mcpserver.ClientSession {
	version := header.Get(mcp.HeaderProtocolVersion)
	hasSessions := version == "" || mcp.IsValidProtocolVersion(version) && !mcp.IsModernProtocol(version)
	registered, _ := p.sessions.Load(id)
	session, open := registered.(mcpserver.SessionWithClientInfo)
	if !open || !hasSessions || header.Get("Content-Type") != "application/json" {
		return nil
	}
	// A client that holds no stream open gets its waiting notifications with the next response.
	if session.GetClientCapabilities().Elicitation != nil || len(session.NotificationChannel()) > 0 {
		return nil
	}
	return session
}

// plainID takes a string or a small integer.
func plainID(id gjson.Result) (value any, ok bool) {
	if id.Type == gjson.Number {
		return id.Num, id.Num == float64(int32(id.Num))
	}
	return id.Str, id.Type == gjson.String
}

// run returns the JSON of the call's result.
func (p *plainCalls) run(ctx context.Context, header http.Header, call plainCall) (encoded []byte, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic recovered in %s tool handler: %v", call.Params.Name, cause)
		}
	}()
	request := mcp.CallToolRequest{Header: header, Params: mcp.CallToolParams{Name: call.Params.Name, Arguments: call.Params.Arguments}}
	result, err := p.handlers[call.Params.Name](ctx, request)
	if err != nil {
		return nil, err
	}
	return result.MarshalJSON()
}

func (p *plainCalls) cancel(session string, requestID gjson.Result) {
	if id, ok := plainID(requestID); ok {
		if cancel, running := p.running.Load(requestKey{session, id}); running {
			cancel.(context.CancelFunc)()
		}
	}
}
