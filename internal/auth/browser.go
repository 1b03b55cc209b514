package auth

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"codemode/internal/config"
	"codemode/proxy"
)

// To learn who is at a browser, codemode asks the issuer for a token just as an MCP client does, and
// checks it like any other. An ID token would not do: at Okta and Entra its subject may be another.

// registrationLife bounds how long a client is used that the issuer may have forgotten.
const registrationLife = time.Hour

var errNoIssuer = errors.New("no OIDC issuer is configured any more")

var issuerClient = &http.Client{Timeout: 15 * time.Second}

// Visit is one browser's trip to the issuer. Any process can finish it.
type Visit struct {
	RedirectURL string
	// Verifier is the browser's own secret, for PKCE.
	Verifier string
	// ClientID is filled in by StartVisit.
	ClientID string
}

// StartVisit returns the URL at which the issuer finds out who is at a browser.
func (a *Authenticator) StartVisit(ctx context.Context, visit *Visit, state string) (string, error) {
	settings := a.config().OIDC
	provider, err := a.provider(ctx, settings)
	if err != nil {
		return "", err
	}
	visit.ClientID = settings.ClientID
	if visit.ClientID == "" {
		if visit.ClientID, err = a.registered.id(ctx, provider, visit.RedirectURL); err != nil {
			return "", fmt.Errorf("codemode cannot ask %s who you are, since %w. An operator must register a client there with the "+
				"redirect URL %s, and set oidc.clientId", settings.Issuer, err, visit.RedirectURL)
		}
	}
	return visit.flow(settings, provider).AuthCodeURL(state, append(forAudience(settings), oauth2.S256ChallengeOption(visit.Verifier))...), nil
}

// FinishVisit returns the caller that the issuer's answer stands for.
func (a *Authenticator) FinishVisit(ctx context.Context, visit Visit, answer url.Values) (proxy.Caller, error) {
	settings := a.config().OIDC
	provider, err := a.provider(ctx, settings)
	if err != nil {
		return proxy.Caller{}, err
	}
	if answer.Get("code") == "" {
		return proxy.Caller{}, fmt.Errorf("the issuer refused: %.100q, %.300q", answer.Get("error"), answer.Get("error_description"))
	}
	token, err := visit.flow(settings, provider).Exchange(oidc.ClientContext(ctx, issuerClient), answer.Get("code"),
		append(forAudience(settings), oauth2.VerifierOption(visit.Verifier))...)
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		// The library's own text quotes the body, which may echo a secret.
		return proxy.Caller{}, fmt.Errorf("the issuer gave no token: %.100q, %.300q", cmp.Or(refusal.ErrorCode, refusal.Response.Status), refusal.ErrorDescription)
	}
	if err != nil {
		return proxy.Caller{}, fmt.Errorf("cannot reach the OIDC issuer: %w", err)
	}
	// Where the audience is our client's own id, agents may be sending ID tokens, as Google's must.
	if idToken, ok := token.Extra("id_token").(string); ok && settings.Audience == visit.ClientID && strings.Count(token.AccessToken, ".") != 2 {
		return a.Caller(ctx, idToken)
	}
	return a.Caller(ctx, token.AccessToken)
}

func (a *Authenticator) provider(ctx context.Context, settings *config.OIDC) (*oidc.Provider, error) {
	if settings == nil {
		return nil, errNoIssuer
	}
	found, err := a.issuer.discover(ctx, *settings)
	return found.provider, err
}

func (v Visit) flow(settings *config.OIDC, provider *oidc.Provider) *oauth2.Config {
	flow := &oauth2.Config{
		ClientID: cmp.Or(settings.ClientID, v.ClientID), ClientSecret: settings.ClientSecret, RedirectURL: v.RedirectURL,
		Endpoint: provider.Endpoint(), Scopes: strings.Fields(settings.Scope),
	}
	if !slices.Contains(flow.Scopes, oidc.ScopeOpenID) {
		flow.Scopes = append(flow.Scopes, oidc.ScopeOpenID)
	}
	if flow.ClientSecret == "" {
		flow.Endpoint.AuthStyle = oauth2.AuthStyleInParams
	}
	return flow
}

// forAudience names the audience as a resource (RFC 8707). One that is no URI must come from a scope.
func forAudience(settings *config.OIDC) []oauth2.AuthCodeOption {
	if audience, err := url.Parse(settings.Audience); err != nil || !audience.IsAbs() {
		return nil
	}
	return []oauth2.AuthCodeOption{oauth2.SetAuthURLParam("resource", settings.Audience)}
}

// registration is the public client that this process has registered at the issuer (RFC 7591).
type registration struct {
	mu                    sync.Mutex
	provider              *oidc.Provider
	redirectURL, clientID string
	expires               time.Time
}

func (r *registration) id(ctx context.Context, provider *oidc.Provider, redirectURL string) (string, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.provider != provider || r.redirectURL != redirectURL || time.Now().After(r.expires) {
		clientID, err := register(ctx, provider, redirectURL)
		if err != nil {
			return "", err
		}
		r.provider, r.redirectURL, r.clientID, r.expires = provider, redirectURL, clientID, time.Now().Add(registrationLife)
	}
	return r.clientID, nil
}

func register(ctx context.Context, provider *oidc.Provider, redirectURL string) (clientID string, err error) {
	var metadata struct {
		Endpoint string `json:"registration_endpoint"`
	}
	if provider.Claims(&metadata) != nil || metadata.Endpoint == "" {
		return "", errors.New("it does not let clients register themselves")
	}
	body, _ := json.Marshal(map[string]any{ // plain data
		"client_name": "codemode", "redirect_uris": []string{redirectURL}, "token_endpoint_auth_method": "none",
		"grant_types": []string{"authorization_code"}, "response_types": []string{"code"},
	})
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, metadata.Endpoint, bytes.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header.Set("Content-Type", "application/json")
	resp, err := issuerClient.Do(request)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	var client struct {
		ID string `json:"client_id"`
	}
	if json.NewDecoder(io.LimitReader(resp.Body, 1<<20)).Decode(&client) != nil || client.ID == "" {
		return "", fmt.Errorf("it refused to register a client (HTTP %d)", resp.StatusCode)
	}
	return client.ID, nil
}
