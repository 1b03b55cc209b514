// Package server offers an App over MCP, on stdio and on HTTP, and decides who gets in.
package server

import (
	"sync"
	"sync/atomic"
	"time"

	"codemode/internal/app"
	"codemode/proxy"
)

const (
	// maxMessage leaves room for a script of 1 MiB with every character escaped.
	maxMessage = 8 << 20
	// endpointIdle is how long a caller's sessions are remembered after its last request.
	endpointIdle = 24 * time.Hour
	// lastAnswersWait is how long a server that stops waits for its last answers to be read.
	lastAnswersWait = 2 * time.Second
)

// Server serves one App. It is safe for concurrent use.
type Server struct {
	app *app.App
	// changed says that some caller's tools may differ from those it was shown, and entered that
	// there is a new endpoint.
	changed, entered chan struct{}
	draining         atomic.Bool
	// loopbackOnly says that no other machine can reach the listener.
	loopbackOnly atomic.Bool
	allowances   allowances

	mu        sync.Mutex
	endpoints map[proxy.Caller]*endpoint
}

// New returns a Server for an App, which stays the caller's to close.
func New(a *app.App) *Server {
	s := &Server{app: a, endpoints: map[proxy.Caller]*endpoint{}, changed: make(chan struct{}, 1), entered: make(chan struct{}, 1)}
	a.Hub.OnChange(func() { signal(s.changed) })
	return s
}

// enter returns a caller's endpoint, which is kept at least until its leave is called.
func (s *Server) enter(caller proxy.Caller) *endpoint {
	s.mu.Lock()
	defer s.mu.Unlock()
	e := s.endpoints[caller]
	if e == nil {
		e = newEndpoint(s.app, caller)
		s.endpoints[caller] = e
		signal(s.entered)
	}
	e.requests.Add(1)
	return e
}

// hasKeyHolders reports whether a caller may be here on a key, which could be revoked.
func (s *Server) hasKeyHolders() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for caller := range s.endpoints {
		if caller.Key != "" {
			return true
		}
	}
	return false
}

// evict closes the endpoints that match, and returns the others.
func (s *Server) evict(matches func(*endpoint) bool) (remaining []*endpoint) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for caller, e := range s.endpoints {
		if matches(e) {
			delete(s.endpoints, caller)
			e.close()
		} else {
			remaining = append(remaining, e)
		}
	}
	return remaining
}
