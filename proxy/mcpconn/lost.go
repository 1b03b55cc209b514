package mcpconn

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"regexp"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
)

// A server should say with 404 that it has lost a session. Real ones use any status, or a JSON-RPC
// error, in words of their own. The wires know the common forms, and this file finds out the rest.

// unknownSession matches words that are about an MCP session, and not about a person's sign-in.
var unknownSession = regexp.MustCompile(`(?i)session[ _-]?id|session not found|(unknown|no such) session`)

// deniesSession reports whether a 401 or 403 is about the session, so that no sign-in would help.
// The body can still be read afterwards.
func deniesSession(resp *http.Response) bool {
	if resp.Request.Header[mcp.HeaderSessionID] == nil || resp.Header.Get("WWW-Authenticate") != "" {
		return false
	}
	body, _ := io.ReadAll(io.LimitReader(resp.Body, maxRefusalBytes))
	_ = resp.Body.Close()
	resp.Body = io.NopCloser(bytes.NewReader(body))
	return unknownSession.Match(body)
}

// renewIfLost looks into a request's failure, and reports whether the session has been replaced.
// A session is lost if it refuses a harmless request in the same way, while a new one is accepted.
// The second half keeps a session, with its state, through an outage.
func (c *Conn) renewIfLost(ctx context.Context, s *session, failure error) bool {
	if c.endpoint == nil || s.modern() || !isRefusal(failure) {
		return false
	}
	method := mcp.MethodPing
	if words := strings.ToLower(failure.Error()); strings.Contains(words, "initiali") || strings.Contains(words, "invalid request parameters") {
		method = mcp.MethodToolsList // a server that awaits the handshake still answers ping
	}
	asking, cancel := context.WithTimeout(ctx, c.timing.reach)
	defer cancel()
	_, err := s.exchange(asking, exchange{method: method})
	switch {
	case errors.Is(err, errGone):
		c.retire(s)
		return true
	case !sameRefusal(err, failure):
		return false
	}
	c.mu.Lock()
	if c.session == s {
		c.session, c.doubted = nil, s
	}
	c.mu.Unlock()
	current, err := c.current(ctx, true)
	return err == nil && current != s
}

// isRefusal reports whether the server turned a request down, for no reason that its status or code settles.
func isRefusal(failure error) bool {
	if r, ok := errors.AsType[*refusal](failure); ok {
		return r.status != http.StatusRequestTimeout && r.status != http.StatusRequestEntityTooLarge && r.status != http.StatusTooManyRequests
	}
	fault, ok := errors.AsType[*rpcError](failure)
	return ok && fault.code != mcp.METHOD_NOT_FOUND
}

func sameRefusal(a, b error) bool {
	if first, ok := errors.AsType[*refusal](a); ok {
		second, ok := errors.AsType[*refusal](b)
		return ok && first.status == second.status
	}
	first, ok := errors.AsType[*rpcError](a)
	second, both := errors.AsType[*rpcError](b)
	return ok && both && first.code == second.code && first.message == second.message
}
