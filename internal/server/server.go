// Package server offers an App over MCP, on stdio and on HTTP, and decides who gets in.
package server

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"codemode/internal/app"
	"codemode/internal/auth"
	"codemode/proxy"
)

const (
	// maxMessage leaves room for a script of 1 MiB with every character escaped.
	maxMessage = 8 << 20
	// endpointIdle is how long a caller's sessions are remembered after its last request.
	endpointIdle = 24 * time.Hour
	sweepEvery   = 400 * time.Millisecond
)

// Server serves one App. It is safe for concurrent use.
type Server struct {
	app *app.App
	// changed says that some caller's tools may differ from those it was shown.
	changed  atomic.Bool
	draining atomic.Bool
	// loopbackOnly says that no other machine can reach the listener.
	loopbackOnly atomic.Bool
	allowances   allowances

	mu        sync.Mutex
	endpoints map[proxy.Caller]*endpoint
}

// New returns a Server for an App, which stays the caller's to close.
func New(a *app.App) *Server {
	s := &Server{app: a, endpoints: map[proxy.Caller]*endpoint{}}
	a.Hub.OnChange(func() { s.changed.Store(true) })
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
	}
	e.requests.Add(1)
	return e
}

// tend does the upkeep of the endpoints until ctx ends.
func (s *Server) tend(ctx context.Context) {
	ticker := time.NewTicker(sweepEvery)
	defer ticker.Stop()
	keysChecked := time.Now()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if now := time.Now(); !s.app.Config().HasTenants() || s.evictEndedKeys(ctx, keysChecked) {
			keysChecked = now
		}
		remaining := s.evict((*endpoint).idle)
		if s.changed.Swap(false) {
			for _, e := range remaining {
				go e.announceChanges()
			}
		}
	}
}

// evictEndedKeys ends the open requests and the runs of keys that were revoked or have expired.
// New requests are refused by the check of the key itself. It reports whether the store answered.
func (s *Server) evictEndedKeys(ctx context.Context, since time.Time) bool {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	// The minute allows for the clocks of other replicas.
	keys, err := s.app.Store.KeysEndedSince(ctx, since.Add(-time.Minute))
	for _, key := range keys {
		caller := auth.CallerOf(key)
		s.app.Runtime.CancelAll(caller)
		s.evict(func(e *endpoint) bool { return e.caller == caller })
	}
	return err == nil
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
