package oauth

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"codemode/proxy/internal/remote"

	"golang.org/x/oauth2"
)

const (
	// Patience is how long a user has to finish a sign-in.
	Patience   = 10 * time.Minute
	maxPending = 8

	// offlineAccess is the scope without which some servers give no refresh token.
	offlineAccess = "offline_access"
)

// ErrUnknownState is Finish's answer to a callback that belongs to no sign-in under way.
var ErrUnknownState = errors.New("this sign-in is unknown, has expired or was already used; start it again")

// Start begins a sign-in, and returns the URL for the user to visit. Its state parameter is label,
// a dot and a random text.
func (c *Client) Start(ctx context.Context, redirect, label string) (string, error) {
	if c.Settings.ClientCredentials {
		return "", errors.New("nobody needs to sign in, since the server's oauth.grant is client_credentials")
	}
	stored, _, err := c.load(ctx)
	if err != nil {
		return "", err
	}
	t, err := c.discover(ctx, stored.Challenge.Metadata)
	if err != nil {
		return "", err
	}
	server := t.authority
	if len(server.ChallengeMethods) > 0 && !slices.Contains(server.ChallengeMethods, "S256") {
		return "", errors.New("the authorisation server does not support PKCE with S256, which MCP requires")
	}
	if err := c.checkURL(server.AuthorizeURL); err != nil {
		return "", fmt.Errorf("%w; if no person can sign in there, set the server's oauth.grant to client_credentials", err)
	}
	attempt := pending{
		State: label + "." + rand.Text(), Verifier: oauth2.GenerateVerifier(), Redirect: redirect,
		Scopes: c.signInScopes(stored, t), NamesItself: server.NamesItself, Expires: time.Now().Add(Patience),
	}
	attempt.Client, err = c.identify(ctx, server, stored.Grant, attempt)
	if err != nil {
		return "", err
	}
	attempt.Client.Issuer, attempt.Client.TokenURL, attempt.Client.Resource = server.Issuer, server.TokenURL, t.resource
	attempt.Client.RevokeURL = server.RevokeURL
	if _, err := c.update(ctx, func(r *record) error {
		r.Pending = append(r.Pending[max(0, len(r.Pending)-maxPending+1):], attempt)
		return nil
	}); err != nil {
		return "", err
	}
	return c.signInURL(server, attempt), nil
}

func (c *Client) signInURL(server *authority, attempt pending) string {
	parameters := server.parameters(attempt.Scopes)
	maps.Copy(parameters, c.Settings.Parameters)
	parameters["resource"] = attempt.Client.Resource
	options := []oauth2.AuthCodeOption{oauth2.S256ChallengeOption(attempt.Verifier)}
	for name, value := range parameters {
		if value != "" {
			options = append(options, oauth2.SetAuthURLParam(name, value))
		}
	}
	flow := oauth2.Config{
		ClientID: attempt.Client.ID, RedirectURL: attempt.Redirect, Scopes: attempt.Scopes,
		Endpoint: oauth2.Endpoint{AuthURL: server.AuthorizeURL},
	}
	return flow.AuthCodeURL(attempt.State, options...)
}

// scopes asks for what is configured, or else demanded, or else offered. A demand for more keeps
// what was granted before.
func (c *Client) scopes(t *target, demand challenge, last *grant) []string {
	scopes := c.Settings.Scopes
	for _, fallback := range [][]string{demand.Scopes, t.scopes} {
		if len(scopes) == 0 {
			scopes = fallback
		}
	}
	if demand.StepUp && last != nil {
		scopes = union(last.Scopes, scopes, demand.Scopes)
	}
	if len(scopes) == 0 && t.authority.isEntra() && t.resource != "" {
		return []string{t.resource + "/.default"} // Entra refuses a request with no scope
	}
	return scopes
}

// signInScopes also asks for a refresh token. Configured scopes stay as they are, since a client
// may not be allowed that scope; at Entra every client is.
func (c *Client) signInScopes(stored *record, t *target) []string {
	scopes := c.scopes(t, stored.Challenge, stored.Grant)
	offered := len(c.Settings.Scopes) == 0 && slices.Contains(t.authority.Scopes, offlineAccess)
	if len(scopes) > 0 && (offered || t.authority.isEntra()) {
		return union(scopes, []string{offlineAccess})
	}
	return scopes
}

// supports reports whether a client may prove itself to the token endpoint in this way.
func (a *authority) supports(method string) bool {
	return len(a.AuthMethods) == 0 || slices.Contains(a.AuthMethods, method)
}

// checkSecretsOwner keeps the configured secret from an issuer other than the one that has had it.
func (c *Client) checkSecretsOwner(last registration, server *authority) error {
	if c.Settings.ClientSecret == "" || c.Settings.Issuer != "" || last.ID != c.Settings.ClientID || last.Issuer == server.Issuer {
		return nil
	}
	return fmt.Errorf("the configured OAuth client belongs to %.200q, but the server now names %.200q; "+
		"register a client there, or set the server's oauth.issuer to the one that is right", last.Issuer, server.Issuer)
}

// identify uses the configured client, or registers one. It registers for each sign-in: a client
// that the authorisation server has forgotten fails in the browser, where we never hear of it.
func (c *Client) identify(ctx context.Context, server *authority, last *grant, attempt pending) (registration, error) {
	supports := server.supports
	if id := c.Settings.ClientID; id != "" {
		var err error
		if last != nil {
			err = c.checkSecretsOwner(last.Client, server)
		}
		return registration{ID: id, Basic: supports("client_secret_basic")}, err
	}
	byHand := fmt.Sprintf("register a client with the redirect URL %s, and set the server's oauth.clientId", attempt.Redirect)
	if server.RegisterURL == "" {
		return registration{}, errors.New("the authorisation server does not let clients register themselves; " + byHand)
	}
	methods := []string{"none", "client_secret_basic", "client_secret_post"}
	method := methods[max(0, slices.IndexFunc(methods, supports))]
	request, _ := json.Marshal(struct {
		Name      string   `json:"client_name"`
		Type      string   `json:"application_type"`
		Redirects []string `json:"redirect_uris"`
		Grants    []string `json:"grant_types"`
		Responses []string `json:"response_types"`
		Method    string   `json:"token_endpoint_auth_method"`
		Scope     string   `json:"scope,omitempty"`
	}{
		"codemode", applicationType(attempt.Redirect), []string{attempt.Redirect},
		[]string{"authorization_code", "refresh_token"}, []string{"code"}, method, strings.Join(attempt.Scopes, " "),
	})
	status, body, err := c.fetch(ctx, http.MethodPost, server.RegisterURL, request)
	if err != nil {
		return registration{}, err
	}
	var answer struct {
		ID          string `json:"client_id"`
		Secret      string `json:"client_secret"`
		Method      string `json:"token_endpoint_auth_method"`
		Error       string `json:"error"`
		Description string `json:"error_description"`
	}
	if json.Unmarshal(body, &answer) != nil || status/100 != 2 || answer.ID == "" {
		if server.guessed {
			return registration{}, errNoOAuth
		}
		return registration{}, fmt.Errorf("the authorisation server refused to register codemode (%s); %s",
			describe(cmp.Or(answer.Error, http.StatusText(status)), answer.Description), byHand)
	}
	if answer.Method == "none" {
		answer.Secret = ""
	}
	basic := answer.Method == "client_secret_basic" || answer.Method == "" && supports("client_secret_basic")
	return registration{ID: answer.ID, Secret: answer.Secret, Basic: basic}, nil
}

func applicationType(redirect string) string {
	if u, err := url.Parse(redirect); err == nil && remote.IsLoopback(u) {
		return "native"
	}
	return "web"
}

// claim takes a sign-in from those under way.
func (c *Client) claim(ctx context.Context, state string) (attempt pending, _ error) {
	stored, err := c.update(ctx, func(r *record) error {
		at := slices.IndexFunc(r.Pending, func(p pending) bool {
			return subtle.ConstantTimeCompare([]byte(p.State), []byte(state)) == 1 && time.Now().Before(p.Expires)
		})
		if at < 0 {
			return ErrUnknownState
		}
		attempt = r.Pending[at]
		r.Pending = slices.Delete(r.Pending, at, at+1)
		return nil
	})
	if err != nil {
		return attempt, err
	}
	c.adopt(stored.Grant)
	return attempt, nil
}

// grantOf redeems the code in a callback's query.
func (c *Client) grantOf(ctx context.Context, attempt pending, query url.Values) (*grant, error) {
	// The issuer comes first (RFC 9207): not even an error from another server is to be believed.
	iss := query.Get("iss")
	trusted := issuedBy(iss, attempt.Client.Issuer) || iss != "" && iss == c.Settings.Issuer
	if (query.Has("iss") || attempt.NamesItself) && !trusted {
		return nil, fmt.Errorf("the answer came from the issuer %.200q, not from %.200q; if you trust it, make it the server's oauth.issuer",
			iss, attempt.Client.Issuer)
	}
	if query.Get("code") == "" {
		return nil, fmt.Errorf("%w: %s", errDenied, describe(cmp.Or(query.Get("error"), "no code"), query.Get("error_description")))
	}
	g := &grant{ID: rand.Text(), Since: time.Now(), Client: attempt.Client, Scopes: attempt.Scopes}
	return g, c.redeem(ctx, g, url.Values{
		"grant_type": {"authorization_code"}, "code": {query.Get("code")},
		"code_verifier": {attempt.Verifier}, "redirect_uri": {attempt.Redirect},
	})
}
