package testkit

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/mark3labs/mcp-go/server"
)

// OAuthMock is a Mock that wants an OAuth token, with its authorisation server on another port.
// That server approves every visit to a sign-in URL at once. It is strict: it checks the redirect
// URL, PKCE and the resource, and ends the sign-in when a refresh token is used twice.
type OAuthMock struct {
	*Mock
	Issuer string

	state     sync.Mutex
	redirects map[string]string     // by client id
	codes     map[string]url.Values // the authorisation requests
	access    map[string]bool
	refresh   map[string]bool // true until it is used
	refreshes int
	lifetime  int
	deny      bool
}

// NewOAuthMock starts both servers, which end with the test.
func NewOAuthMock(t testing.TB) *OAuthMock {
	m := &OAuthMock{
		Mock: newMock(), lifetime: 3600,
		redirects: map[string]string{}, codes: map[string]url.Values{}, access: map[string]bool{}, refresh: map[string]bool{},
	}
	authority, resource := http.NewServeMux(), http.NewServeMux()
	authority.HandleFunc("GET /.well-known/oauth-authorization-server", m.locked(m.metadata))
	authority.HandleFunc("POST /register", m.locked(m.register))
	authority.HandleFunc("GET /authorize", m.locked(m.authorize))
	authority.HandleFunc("POST /token", m.locked(m.token))
	resource.HandleFunc("GET /protection", func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, http.StatusOK, map[string]any{"resource": m.URL, "authorization_servers": []string{m.Issuer}})
	})
	resource.Handle("/mcp", m.guard(server.NewStreamableHTTPServer(m.MCP)))
	m.Issuer, m.URL = Serve(t, authority), Serve(t, resource)+"/mcp"
	return m
}

// Serve returns the origin of an HTTP server that ends with the test.
func Serve(t testing.TB, handler http.Handler) string {
	listener := httptest.NewServer(handler)
	t.Cleanup(func() {
		_ = listener.Config.Close() // Close alone waits for open event streams
		listener.Close()
	})
	return listener.URL
}

// Visit follows a URL as a browser would, and returns the last page.
func Visit(t testing.TB, address string) string {
	t.Helper()
	resp, err := http.Get(address)
	if err != nil {
		t.Error(err)
		return ""
	}
	defer resp.Body.Close()
	page, _ := io.ReadAll(resp.Body)
	return string(page)
}

// ExpireTokens makes every access token invalid. Refresh tokens still work.
func (m *OAuthMock) ExpireTokens() { m.change(func() { clear(m.access) }) }

// Revoke ends every sign-in.
func (m *OAuthMock) Revoke() { m.change(m.revoke) }

// Deny makes the user refuse, or agree again.
func (m *OAuthMock) Deny(deny bool) { m.change(func() { m.deny = deny }) }

// SetLifetime sets the expires_in of later tokens. They stay valid all the same.
func (m *OAuthMock) SetLifetime(seconds int) { m.change(func() { m.lifetime = seconds }) }

// Refreshes counts the attempts to use a refresh token.
func (m *OAuthMock) Refreshes() (count int) {
	m.change(func() { count = m.refreshes })
	return count
}

func (m *OAuthMock) revoke() {
	clear(m.access)
	clear(m.refresh)
}

func (m *OAuthMock) change(step func()) {
	m.state.Lock()
	defer m.state.Unlock()
	step()
}

func (m *OAuthMock) locked(handler http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) { m.change(func() { handler(w, r) }) }
}

func (m *OAuthMock) guard(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var valid bool
		m.change(func() { valid = m.access[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")] })
		if valid {
			next.ServeHTTP(w, r)
			return
		}
		w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer resource_metadata="http://%s/protection", scope="tools"`, r.Host))
		w.WriteHeader(http.StatusUnauthorized)
	}
}

func (m *OAuthMock) metadata(w http.ResponseWriter, _ *http.Request) {
	writeJSON(w, http.StatusOK, map[string]any{
		"issuer": m.Issuer, "authorization_endpoint": m.Issuer + "/authorize", "token_endpoint": m.Issuer + "/token",
		"registration_endpoint": m.Issuer + "/register", "code_challenge_methods_supported": []string{"S256"},
		"token_endpoint_auth_methods_supported": []string{"none"}, "authorization_response_iss_parameter_supported": true,
	})
}

func (m *OAuthMock) register(w http.ResponseWriter, r *http.Request) {
	var client struct {
		Redirects [1]string `json:"redirect_uris"`
	}
	if json.NewDecoder(r.Body).Decode(&client) != nil {
		writeJSON(w, http.StatusBadRequest, map[string]any{"error": "invalid_client_metadata"})
		return
	}
	id := rand.Text()
	m.redirects[id] = client.Redirects[0]
	writeJSON(w, http.StatusCreated, map[string]any{"client_id": id})
}

func (m *OAuthMock) authorize(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	redirect := m.redirects[query.Get("client_id")]
	if redirect == "" || redirect != query.Get("redirect_uri") || query.Get("resource") != m.URL || query.Get("scope") != "tools" {
		http.Error(w, "bad authorisation request", http.StatusBadRequest)
		return
	}
	answer := url.Values{"state": query["state"], "iss": {m.Issuer}}
	if m.deny {
		answer.Set("error", "access_denied")
	} else {
		answer.Set("code", rand.Text())
		m.codes[answer.Get("code")] = query
	}
	http.Redirect(w, r, redirect+"?"+answer.Encode(), http.StatusFound)
}

func (m *OAuthMock) token(w http.ResponseWriter, r *http.Request) {
	var valid bool
	switch r.FormValue("grant_type") {
	case "authorization_code":
		asked, proof := m.codes[r.FormValue("code")], sha256.Sum256([]byte(r.FormValue("code_verifier")))
		delete(m.codes, r.FormValue("code"))
		valid = asked.Get("code_challenge") == base64.RawURLEncoding.EncodeToString(proof[:]) &&
			asked.Get("client_id") == r.FormValue("client_id") && asked.Get("redirect_uri") == r.FormValue("redirect_uri")
	case "refresh_token":
		m.refreshes++
		valid = m.refresh[r.FormValue("refresh_token")]
		if !valid {
			m.revoke()
		}
		m.refresh[r.FormValue("refresh_token")] = false
	}
	if !valid || r.FormValue("resource") != m.URL {
		writeJSON(w, http.StatusBadRequest, map[string]any{"error": "invalid_grant"})
		return
	}
	access, refresh := "access-"+rand.Text(), "refresh-"+rand.Text()
	m.access[access], m.refresh[refresh] = true, true
	writeJSON(w, http.StatusOK, map[string]any{"access_token": access, "refresh_token": refresh, "token_type": "Bearer", "expires_in": m.lifetime})
}

func writeJSON(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value)
}
