package server

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"codemode/internal/auth"
	"codemode/proxy"
)

const resourceMetadataPath = "/.well-known/oauth-protected-resource"

func (s *Server) identify(r *http.Request) (proxy.Caller, error) {
	if !s.app.Config().HasTenants() {
		if err := s.checkAccount(r); err != nil {
			return proxy.Caller{}, err
		}
		return s.app.Local("")
	}
	return s.app.Auth.Caller(r.Context(), bearer(r))
}

func bearer(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}

// forAdmins asks for an admin key when there are tenants.
func (s *Server) forAdmins(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.app.Config().HasTenants() {
			if _, err := s.app.Auth.Admin(r.Context(), bearer(r)); err != nil {
				s.refuse(w, r, err)
				return
			}
		}
		next.ServeHTTP(w, r)
	})
}

func (s *Server) refuse(w http.ResponseWriter, r *http.Request, err error) {
	switch {
	case errors.Is(err, auth.ErrInvalid):
		challenge := `Bearer realm="codemode"`
		if bearer(r) != "" {
			challenge += `, error="invalid_token"`
		}
		if oidc := s.app.Config().OIDC; oidc != nil {
			challenge += fmt.Sprintf(", resource_metadata=%q", s.origin(r)+resourceMetadataPath+"/mcp")
			if oidc.Scope != "" {
				challenge += fmt.Sprintf(", scope=%q", strings.Join(strings.Fields(oidc.Scope), " "))
			}
		}
		w.Header().Set("WWW-Authenticate", challenge)
		http.Error(w, err.Error(), http.StatusUnauthorized)
	case errors.Is(err, auth.ErrForbidden):
		http.Error(w, err.Error(), http.StatusForbidden)
	default:
		s.app.Logger.Error("cannot check a credential", "error", err)
		w.Header().Set("Retry-After", "5")
		http.Error(w, "credentials cannot be checked right now, as the store or the issuer is out of reach; retry in 5 s", http.StatusServiceUnavailable)
	}
}

// serveResourceMetadata tells a client, as RFC 9728 lays out, where to get a token.
func (s *Server) serveResourceMetadata(w http.ResponseWriter, r *http.Request) {
	oidc := s.app.Config().OIDC
	if oidc == nil {
		http.NotFound(w, r)
		return
	}
	metadata := map[string]any{
		"resource":                 s.origin(r) + "/mcp",
		"resource_name":            "codemode",
		"authorization_servers":    []string{oidc.Issuer},
		"bearer_methods_supported": []string{"header"},
	}
	if oidc.Scope != "" {
		metadata["scopes_supported"] = strings.Fields(oidc.Scope)
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(metadata)
}
