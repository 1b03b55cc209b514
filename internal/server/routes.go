package server

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"codemode/internal/signin"
)

// Routes say what an HTTP listener offers.
type Routes struct {
	// MCP serves agents, and /metrics with them.
	MCP bool
	// Console answers every other path. It may be nil.
	Console http.Handler
}

// Handler serves the routes, with /healthz and /readyz.
func (s *Server) Handler(routes Routes) http.Handler {
	guarded := http.NewServeMux()
	if routes.MCP {
		guarded.HandleFunc("/mcp", s.serveMCP)
		signin.Mount(guarded, s.app, s.origin, routes.Console)
		guarded.Handle("GET /metrics", s.forAdmins(s.metrics()))
		guarded.HandleFunc("GET "+resourceMetadataPath, s.serveResourceMetadata)
		guarded.HandleFunc("GET "+resourceMetadataPath+"/mcp", s.serveResourceMetadata)
	}
	if routes.Console != nil {
		guarded.Handle("/", routes.Console)
	}
	mux := s.probes()
	mux.Handle("/", s.guard(guarded))
	return mux
}

// probes answer under any Host, since a load balancer calls them by names of its own.
func (s *Server) probes() *http.ServeMux {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", s.serveReady)
	return mux
}

func (s *Server) serveReady(w http.ResponseWriter, r *http.Request) {
	if s.draining.Load() {
		http.Error(w, "shutting down", http.StatusServiceUnavailable)
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), 2*time.Second)
	defer cancel()
	if err := s.app.Ready(ctx); err != nil {
		s.app.Logger.Warn("not ready", "error", err)
		http.Error(w, "the store or the engine is not ready; the log says why", http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ready")
}

func (s *Server) metrics() http.Handler {
	return promhttp.HandlerFor(s.app.Recorder, promhttp.HandlerOpts{MaxRequestsInFlight: 4})
}
