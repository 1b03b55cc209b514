package oauth

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/oauth2"
)

const (
	// Patience is how long a user has to finish a sign-in.
	Patience   = 10 * time.Minute
	maxPending = 8
)

// ErrUnknownState is Finish's answer to a callback that belongs to no sign-in under way.
var ErrUnknownState = errors.New("this sign-in is unknown, has expired or was already used; start it again")

// Start begins a sign-in, and returns the URL for the user to visit. Its state parameter is label,
// a dot and a random text.
func (c *Client) Start(ctx context.Context, redirect, label string) (string, error) {
	stored, _, err := c.load(ctx)
	if err != nil {
		return "", err
	}
	resource, server, err := c.discover(ctx, stored.Challenge.Metadata)
	if err != nil {
		return "", err
	}
	attempt := pending{
		State: label + "." + rand.Text(), Verifier: oauth2.GenerateVerifier(), Redirect: redirect,
		Scopes: c.scopes(stored, resource, server), NamesItself: server.NamesItself, Expires: time.Now().Add(Patience),
	}
	attempt.Client, err = c.identify(ctx, server, stored.Grant, attempt)
	if err != nil {
		return "", err
	}
	attempt.Client.Issuer, attempt.Client.TokenURL, attempt.Client.Resource = server.Issuer, server.TokenURL, resource.Resource
	if _, err := c.update(ctx, func(r *record) error {
		r.Pending = append(r.Pending[max(0, len(r.Pending)-maxPending+1):], attempt)
		return nil
	}); err != nil {
		return "", err
	}
	flow := oauth2.Config{
		ClientID: attempt.Client.ID, RedirectURL: redirect, Scopes: attempt.Scopes,
		Endpoint: oauth2.Endpoint{AuthURL: server.AuthorizeURL},
	}
	return flow.AuthCodeURL(attempt.State, oauth2.S256ChallengeOption(attempt.Verifier),
		oauth2.SetAuthURLParam("resource", resource.Resource)), nil
}

// scopes asks for what is configured, or else demanded, or else offered. A demand for more keeps
// what was granted before.
func (c *Client) scopes(stored *record, resource *resourceMetadata, server *authority) []string {
	scopes := c.Settings.Scopes
	for _, fallback := range [][]string{stored.Challenge.Scopes, resource.Scopes} {
		if len(scopes) == 0 {
			scopes = fallback
		}
	}
	if stored.Challenge.StepUp && stored.Grant != nil {
		scopes = union(stored.Grant.Scopes, scopes, stored.Challenge.Scopes)
	}
	if len(scopes) > 0 && len(c.Settings.Scopes) == 0 && slices.Contains(server.Scopes, "offline_access") {
		scopes = union(scopes, []string{"offline_access"}) // without it, such servers give no refresh token
	}
	return scopes
}

// identify uses the configured client, or registers one. It registers for each sign-in: a client
// that the authorisation server has forgotten fails in the browser, where we never hear of it.
func (c *Client) identify(ctx context.Context, server *authority, last *grant, attempt pending) (registration, error) {
	supports := func(method string) bool {
		return len(server.AuthMethods) == 0 || slices.Contains(server.AuthMethods, method)
	}
	if id := c.Settings.ClientID; id != "" {
		if last != nil && last.Client.ID == id && last.Client.Issuer != server.Issuer && c.Settings.ClientSecret != "" {
			return registration{}, fmt.Errorf("the configured OAuth client belongs to %.200q, but the server now names %.200q; "+
				"register a client there", last.Client.Issuer, server.Issuer)
		}
		return registration{ID: id, Basic: supports("client_secret_basic")}, nil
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
	if u, err := url.Parse(redirect); err == nil && (u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback()) {
		return "native"
	}
	return "web"
}

// Finish completes the sign-in that the callback's query belongs to. Each can be finished once.
func (c *Client) Finish(ctx context.Context, query url.Values) error {
	var attempt pending
	stored, err := c.update(ctx, func(r *record) error {
		at := slices.IndexFunc(r.Pending, func(p pending) bool {
			return subtle.ConstantTimeCompare([]byte(p.State), []byte(query.Get("state"))) == 1 && time.Now().Before(p.Expires)
		})
		if at < 0 {
			return ErrUnknownState
		}
		attempt = r.Pending[at]
		r.Pending = slices.Delete(r.Pending, at, at+1)
		return nil
	})
	if err != nil {
		return err
	}
	c.adopt(stored.Grant)
	// The issuer comes first (RFC 9207): not even an error from another server is to be believed.
	if (query.Has("iss") || attempt.NamesItself) && query.Get("iss") != attempt.Client.Issuer {
		return fmt.Errorf("the answer came from the issuer %.200q, not from %.200q", query.Get("iss"), attempt.Client.Issuer)
	}
	if query.Get("code") == "" {
		return fmt.Errorf("%w: %s", errDenied, describe(cmp.Or(query.Get("error"), "no code"), query.Get("error_description")))
	}
	g := &grant{ID: rand.Text(), Client: attempt.Client, Scopes: attempt.Scopes}
	if err := c.redeem(ctx, g, url.Values{
		"grant_type": {"authorization_code"}, "code": {query.Get("code")},
		"code_verifier": {attempt.Verifier}, "redirect_uri": {attempt.Redirect},
	}); err != nil {
		return err
	}
	if _, err := c.update(ctx, func(r *record) error {
		r.Grant = g
		return nil
	}); err != nil {
		return err
	}
	c.adopt(g)
	return nil
}
