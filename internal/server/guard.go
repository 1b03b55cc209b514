package server

import (
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// guard keeps web pages away: one that rebinds its own name to our address fails on Host, and one
// that calls us from elsewhere fails on Origin.
func (s *Server) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !s.knownHost(r.Host) {
			http.Error(w, fmt.Sprintf("this server does not answer to the Host %.100q; to serve that name, configure tenants and set http.publicUrl", r.Host), http.StatusForbidden)
			return
		}
		origin := r.Header.Get("Origin")
		if origin == "" || strings.EqualFold(origin, s.origin(r)) || strings.EqualFold(origin, requestOrigin(r)) {
			next.ServeHTTP(w, r)
			return
		}
		if r.URL.Path != "/mcp" && !strings.HasPrefix(r.URL.Path, resourceMetadataPath) || !slices.Contains(s.app.Config().HTTP.AllowedOrigins, origin) {
			http.Error(w, fmt.Sprintf("pages of %.100q may not call this server; to let them use /mcp, add that to http.allowedOrigins", origin), http.StatusForbidden)
			return
		}
		header := w.Header()
		header.Set("Vary", "Origin")
		header.Set("Access-Control-Allow-Origin", origin)
		header.Set("Access-Control-Expose-Headers", "Mcp-Session-Id, WWW-Authenticate")
		if r.Method != http.MethodOptions {
			next.ServeHTTP(w, r)
			return
		}
		header.Set("Access-Control-Allow-Methods", "GET, POST, DELETE")
		header.Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
		w.WriteHeader(http.StatusNoContent)
	})
}

func (s *Server) knownHost(hostAndPort string) bool {
	host := (&url.URL{Host: hostAndPort}).Hostname()
	settings := s.app.Config()
	if isLoopback(host) {
		return true
	}
	if !settings.HasTenants() {
		return false
	}
	if _, err := netip.ParseAddr(host); err == nil {
		return true // an address cannot be rebound
	}
	public, err := url.Parse(settings.HTTP.PublicURL)
	if err != nil || public.Host == "" {
		return !s.loopbackOnly.Load()
	}
	return strings.EqualFold(host, public.Hostname())
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

// origin is the scheme and host under which clients know this server.
func (s *Server) origin(r *http.Request) string {
	if public, err := url.Parse(s.app.Config().HTTP.PublicURL); err == nil && public.Host != "" {
		return public.Scheme + "://" + public.Host
	}
	return requestOrigin(r)
}

func requestOrigin(r *http.Request) string {
	if r.TLS != nil {
		return "https://" + r.Host
	}
	return "http://" + r.Host
}
