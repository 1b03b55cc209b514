package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"
)

// drainTime is how long runs may go on after a request to stop. It is under the 30 s that
// Kubernetes allows by default.
const drainTime = 25 * time.Second

// Listener is an open HTTP address.
type Listener struct {
	// URL is where a browser or a client finds the server, without a path.
	URL  string
	main net.Listener
}

// Listen opens an address: HOST:PORT, or a port alone, which means loopback unless there are
// tenants. Without tenants nobody needs a key, so any other address is refused.
func (s *Server) Listen(address string) (*Listener, error) {
	settings := s.app.Config()
	if !strings.Contains(address, ":") {
		address = "127.0.0.1:" + address
	}
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, fmt.Errorf("cannot listen on %q; write HOST:PORT, such as 127.0.0.1:8080", address)
	}
	if host == "" && !settings.HasTenants() {
		host = "127.0.0.1"
	}
	if !isLoopback(host) && !settings.HasTenants() {
		return nil, fmt.Errorf("%s is not a loopback address, and with no authentication anyone who reaches it could use your tools; "+
			"listen on 127.0.0.1:%s, or add tenants to the configuration so that every request needs a key", address, port)
	}
	s.loopbackOnly.Store(isLoopback(host))

	l := &Listener{}
	if l.main, err = net.Listen("tcp", net.JoinHostPort(host, port)); err != nil {
		return nil, fmt.Errorf("%w; choose another address with --http", err)
	}
	l.URL = "http://" + l.main.Addr().String()
	if settings.HTTP.TLSCert != "" {
		pair, err := loadCertificate(settings.HTTP.TLSCert, settings.HTTP.TLSKey)
		if err != nil {
			return nil, errors.Join(err, l.main.Close())
		}
		l.URL = "https://" + l.main.Addr().String()
		l.main = tls.NewListener(l.main, &tls.Config{GetCertificate: pair.current, MinVersion: tls.VersionTLS12, NextProtos: []string{"h2", "http/1.1"}})
	}
	return l, nil
}

// Serve answers on a listener until ctx ends, then drains: it takes no new connections, and gives
// the runs under way drainTime to end.
func (s *Server) Serve(ctx context.Context, l *Listener, routes Routes) error {
	failed := make(chan error, 2)
	serve := func(listener net.Listener, handler http.Handler) *http.Server {
		server := &http.Server{Handler: withWriteDeadlines(handler), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 5 * time.Minute,
			MaxHeaderBytes: 64 << 10, ConnContext: notePeers(listener), ErrorLog: slog.NewLogLogger(s.app.Logger.Handler(), slog.LevelWarn)}
		go func() { failed <- server.Serve(listener) }()
		return server
	}
	if address := s.app.Config().HTTP.Metrics; address != "" && routes.MCP {
		listener, err := net.Listen("tcp", address)
		if err != nil {
			return errors.Join(fmt.Errorf("%w; choose another address for http.metrics", err), l.main.Close())
		}
		mux := s.probes()
		mux.Handle("GET /metrics", s.metrics())
		defer serve(listener, mux).Close()
	}
	if routes.MCP && !s.app.Config().HasTenants() && notePeers(l.main) == nil {
		s.app.Logger.Info("this system does not say who has connected, so every account on it can use /mcp; with tenants, each request needs a key")
	}
	server := serve(l.main, s.Handler(routes))
	defer server.Close()

	upkeep, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	go s.tend(upkeep)
	s.app.Hub.Discover()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		s.drain(server)
		return nil
	}
}

func (s *Server) drain(server *http.Server) {
	s.draining.Store(true)
	s.app.Logger.Info("draining", "limit", drainTime)
	answering, stopAnswering := context.WithCancel(context.Background())
	defer stopAnswering()
	answered := make(chan struct{})
	go func() {
		defer close(answered)
		_ = server.Shutdown(answering) // what is left then is closed by Serve
	}()

	running, stopRunning := context.WithTimeout(context.Background(), drainTime)
	defer stopRunning()
	s.app.Runtime.Drain(running)
	for _, e := range s.evict(func(*endpoint) bool { return false }) {
		e.sessions.closeStreams()
	}
	select {
	case <-answered:
	case <-time.After(lastAnswersWait):
	}
}
