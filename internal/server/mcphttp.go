package server

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	mcpserver "github.com/mark3labs/mcp-go/server"
	"github.com/tidwall/gjson"

	"codemode/internal/app"
)

// bodyPatience bounds how long a client may take to send a request.
const bodyPatience = time.Minute

// serveMCP is /mcp.
func (s *Server) serveMCP(w http.ResponseWriter, r *http.Request) {
	caller, err := s.identify(r)
	if err != nil {
		s.refuse(w, r, err)
		return
	}
	announced := r.ContentLength
	if announced < 0 || announced > maxMessage {
		announced = maxMessage
	}
	charge, ok := s.allowances.take(r.Context(), caller.Tenant, announced)
	if !ok {
		discardBody(w, r)
		w.Header().Set("Retry-After", "1")
		http.Error(w, tooManyRequests, http.StatusTooManyRequests)
		return
	}
	defer charge.release()
	var body []byte
	if r.Method == http.MethodPost {
		body, ok = readBody(w, r)
		charge.fit(len(body))
		if !ok || !s.screen(w, r, body) {
			return
		}
	}
	e := s.enter(caller)
	defer e.leave()
	ctx, cancel := context.WithCancel(withCharge(r.Context(), charge))
	defer cancel()
	ctx = withForwarded(ctx, s.app.Hub.Forwarded(r.Header))
	ctx = s.withSignInLinks(ctx, caller, r)
	// The library writes no answer to a request that is cancelled, so endWithEndpoint ends a tool's call.
	if mcp.MCPMethod(gjson.GetBytes(body, "method").Str) != mcp.MethodToolsCall {
		defer context.AfterFunc(e.life, cancel)()
	}
	e.serveHTTP(w, r.WithContext(ctx), body)
}

// screen answers the messages that must not reach the library, and reports whether to go on.
func (s *Server) screen(w http.ResponseWriter, r *http.Request, body []byte) bool {
	if isBatch(body) {
		writeRPCError(w, http.StatusBadRequest, batchRefusal(), "")
		return false
	}
	switch mcp.MCPMethod(gjson.GetBytes(body, "method").Str) {
	case mcp.MethodInitialize, mcp.MethodServerDiscover:
		if s.isOwnHandshake(body) {
			writeRPCError(w, http.StatusLoopDetected, rpcError{code: mcp.INVALID_REQUEST, message: app.ErrRecursion.Error()}, gjson.GetBytes(body, "id").Raw)
			return false
		}
	case mcp.MethodNotificationCancelled:
		// Without a session, a request's id is not unique among the agents that share a key.
		if !hasSession(r, body) {
			w.WriteHeader(http.StatusAccepted)
			return false
		}
	}
	return true
}

// readBody returns the body and leaves it to be read again, or else refuses the request.
func readBody(w http.ResponseWriter, r *http.Request) (body []byte, ok bool) {
	if r.ContentLength > maxMessage {
		discardBody(w, r)
		writeRPCError(w, http.StatusRequestEntityTooLarge, tooLarge(r.ContentLength), "")
		return nil, false
	}
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(bodyPatience))
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxMessage))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		writeRPCError(w, http.StatusRequestEntityTooLarge, tooLarge(r.ContentLength), "")
		return nil, false
	}
	if err != nil {
		http.Error(w, "the request did not arrive whole", http.StatusBadRequest)
		return nil, false
	}
	_ = control.SetReadDeadline(time.Time{})
	r.Body = io.NopCloser(bytes.NewReader(body))
	return body, true
}

// discardBody comes before a refusal, which a client that is still sending would not see.
func discardBody(w http.ResponseWriter, r *http.Request) {
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(bodyPatience))
	_, _ = io.CopyN(io.Discard, r.Body, 8*maxMessage)
}

// hasSession reports whether a message is of a revision with sessions, and names one.
func hasSession(r *http.Request, body []byte) bool {
	declared := gjson.GetBytes(body, "params._meta."+gjson.Escape(mcp.MetaKeyProtocolVersion))
	return r.Header.Get(mcpserver.HeaderKeySessionID) != "" && !declared.Exists() &&
		!mcp.IsModernProtocol(r.Header.Get(mcp.HeaderProtocolVersion))
}

// isOwnHandshake reports whether a client's first message comes from codemode on this configuration.
func (s *Server) isOwnHandshake(message []byte) bool {
	for _, path := range []string{"params.clientInfo.version", "params._meta." + gjson.Escape(mcp.MetaKeyClientInfo) + ".version"} {
		if strings.HasSuffix(gjson.GetBytes(message, path).Str, "+"+s.app.Mark()) {
			return true
		}
	}
	return false
}

func writeRPCError(w http.ResponseWriter, status int, err rpcError, id string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(err.response(id))
}
