package server

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"
	mcpserver "github.com/mark3labs/mcp-go/server"

	"codemode/catalog/texts"
)

// maxSessions bounds what one caller's sessions may hold in memory. An older one still works, but
// what its handshake declared is forgotten.
const maxSessions = 1024

// longestSessionID is well past what Generate gives. A caller can sign an id of its own making.
const longestSessionID = 128

var errForeignSession = errors.New("not a session of this caller")

// sessions serves one caller on Streamable HTTP, and issues the session ids that revisions before
// 2026-07-28 need. An id holds a hash of its owner, so that any replica can tell whose it is.
type sessions struct {
	http  *mcpserver.StreamableHTTPServer
	owner string
	// onEnd is told of each session that is deleted or forgotten.
	onEnd func(id string)

	mu    sync.Mutex
	open  []string
	ended []string
}

func newSessions(e *endpoint) *sessions {
	s := &sessions{owner: fmt.Sprintf("%q %q", e.caller.Tenant, e.caller.ID), onEnd: e.conversations.end}
	s.http = mcpserver.NewStreamableHTTPServer(e.mcp,
		mcpserver.WithSessionIdManager(s),
		mcpserver.WithMaxRequestBodyBytes(maxMessage),
		mcpserver.WithDisableLocalhostProtection(true), // guard checks Host, for every route
		mcpserver.WithStreamableHTTPLogger(e.app.Logger))
	return s
}

func (s *sessions) sign(random string) string {
	sum := sha256.Sum256([]byte(s.owner + random))
	return fmt.Sprintf("%s.%x", random, sum[:8])
}

// Generate implements mcpserver.SessionIdManager.
func (s *sessions) Generate() string {
	id := s.sign(rand.Text())
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open = append(s.open, id)
	if len(s.open) > maxSessions {
		go s.forget(s.open[0])
		s.open = s.open[1:]
	}
	return id
}

// Validate implements mcpserver.SessionIdManager.
func (s *sessions) Validate(id string) (terminated bool, err error) {
	if random, _, _ := strings.Cut(id, "."); len(id) > longestSessionID || s.sign(random) != id {
		return false, errForeignSession
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Contains(s.ended, id), nil
}

// Terminate implements mcpserver.SessionIdManager. The library also calls it when it only drops a
// session's state, so it is ServeHTTP that ends one.
func (s *sessions) Terminate(string) (notAllowed bool, err error) { return false, nil }

func (s *sessions) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	id := r.Header.Get(mcpserver.HeaderKeySessionID)
	if id == "" || r.Method == http.MethodPost {
		s.http.ServeHTTP(w, r)
		return
	}
	if ended, err := s.Validate(id); ended || err != nil {
		http.Error(w, "Invalid session ID", http.StatusNotFound)
		return
	}
	s.http.ServeHTTP(w, r)
	if r.Method == http.MethodDelete {
		s.onEnd(id)
		s.mu.Lock()
		defer s.mu.Unlock()
		s.open = slices.DeleteFunc(s.open, func(open string) bool { return open == id })
		s.ended = append(s.ended[max(0, len(s.ended)-maxSessions):], id)
	}
}

// forget drops what the library holds for a session. A DELETE is its only way to do that.
func (s *sessions) forget(id string) {
	request := httptest.NewRequest(http.MethodDelete, "/", nil)
	request.Header.Set(mcpserver.HeaderKeySessionID, id)
	s.http.ServeHTTP(httptest.NewRecorder(), request)
	s.onEnd(id)
}

// closeStreams ends the streams that wait for notifications, which would otherwise never end.
func (s *sessions) closeStreams() { s.http.CloseSessions(context.Background()) }

// trimHandshake leaves a session only what is read later. The rest may be megabytes.
func trimHandshake(ctx context.Context, _ any, hello *mcp.InitializeRequest, _ *mcp.InitializeResult) {
	if session, ok := mcpserver.ClientSessionFromContext(ctx).(mcpserver.SessionWithClientInfo); ok {
		declared := hello.Params.Capabilities
		session.SetClientInfo(mcp.Implementation{Name: strings.Clone(texts.Clip(hello.Params.ClientInfo.Name, 64))})
		session.SetClientCapabilities(mcp.ClientCapabilities{Roots: declared.Roots, Elicitation: declared.Elicitation})
	}
}
