package oauth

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

	"codemode/proxy/downstream"
	"codemode/proxy/internal/remote"

	"github.com/tidwall/gjson"
)

// resourceMetadata is what a server says about its own protection (RFC 9728).
type resourceMetadata struct {
	// Resources is one by the RFC, and a list at GitLab.
	Resources list `json:"resource"`
	Issuers   list `json:"authorization_servers"`
	Scopes    list `json:"scopes_supported"`
}

// list reads a list of strings, or a single one.
type list []string

func (l *list) UnmarshalJSON(data []byte) error {
	for _, item := range gjson.ParseBytes(data).Array() {
		if item.Str != "" {
			*l = append(*l, item.Str)
		}
	}
	return nil
}

// target is what a token is asked for, and from whom.
type target struct {
	// resource is empty when none is to be named.
	resource string
	// scopes are those that the server offers.
	scopes    []string
	authority *authority
}

// authority is an authorisation server's metadata (RFC 8414).
type authority struct {
	Issuer           string   `json:"issuer"`
	AuthorizeURL     string   `json:"authorization_endpoint"`
	TokenURL         string   `json:"token_endpoint"`
	RevokeURL        string   `json:"revocation_endpoint"`
	RegisterURL      string   `json:"registration_endpoint"`
	Scopes           []string `json:"scopes_supported"`
	AuthMethods      []string `json:"token_endpoint_auth_methods_supported"`
	ChallengeMethods []string `json:"code_challenge_methods_supported"`
	NamesItself      bool     `json:"authorization_response_iss_parameter_supported"`
	// Cloud is set by Microsoft Entra alone.
	Cloud string `json:"cloud_instance_name"`
	// guessed is set when there was no metadata, and the endpoints are the defaults of 2025-03-26.
	guessed bool
}

var errNoOAuth = errors.New("the server offers no OAuth sign-in; if it wants a key, put that in its headers, " +
	"and if you know its authorisation server, set oauth.issuer")

// discover finds the authorisation server. Advertised is the metadata URL from a challenge, if any.
func (c *Client) discover(ctx context.Context, advertised string) (*target, error) {
	const wellKnown = "/.well-known/oauth-protected-resource"
	origin, path := split(c.Server)
	metadata, err := firstDocument[resourceMetadata](ctx, c, advertised, origin+wellKnown+path, origin+wellKnown)
	if err != nil {
		return nil, err
	}
	metadata = cmp.Or(metadata, new(resourceMetadata))
	t := &target{scopes: metadata.Scopes}
	t.resource, err = c.chooseResource(metadata.Resources)
	if err != nil {
		return nil, err
	}
	switch {
	case c.Settings.Issuer != "":
		t.authority, err = c.configuredAuthority(ctx, metadata.Issuers)
	case len(metadata.Issuers) > 0:
		t.authority, err = c.advertisedAuthority(ctx, metadata.Issuers[0])
	default:
		// In 2025-03-26 a server was its own authorisation server, or published another one's metadata.
		t.authority, err = c.fetchAuthority(ctx, origin)
		t.authority = cmp.Or(t.authority, &authority{
			Issuer: origin, AuthorizeURL: origin + "/authorize", TokenURL: origin + "/token", RegisterURL: origin + "/register", guessed: true,
		})
	}
	return t, err
}

func (c *Client) chooseResource(named []string) (string, error) {
	switch {
	case c.Settings.Resource == downstream.NoResource:
		return "", nil
	case c.Settings.Resource != "":
		return c.Settings.Resource, nil
	case len(named) == 0:
		origin, path := split(c.Server)
		return origin + path, nil
	}
	var closest string
	for _, resource := range named {
		if u, err := url.Parse(resource); err == nil && covers(u, c.Server) && len(resource) > len(closest) {
			closest = resource
		}
	}
	if closest == "" {
		return "", fmt.Errorf("the server asks for a token that is meant for another service, %.200q; "+
			"if that is right, make it the server's oauth.resource", named[0])
	}
	return closest, nil
}

// advertisedAuthority accepts metadata that names another issuer only on the same origin, as that
// of Atlassian and of Entra's /organizations does. An origin may speak for itself, but not for another.
func (c *Client) advertisedAuthority(ctx context.Context, issuer string) (*authority, error) {
	server, err := c.fetchAuthority(ctx, issuer)
	switch {
	case err != nil:
		return nil, err
	case server == nil:
		return nil, fmt.Errorf("the authorisation server %.200q publishes no metadata; set the server's oauth.issuer to one that does", issuer)
	case originOf(server.Issuer) != originOf(issuer):
		return nil, fmt.Errorf("the metadata of the authorisation server %.200q names another one, %.200q; "+
			"if you trust that one, make it the server's oauth.issuer", issuer, server.Issuer)
	}
	return server, nil
}

// configuredAuthority finds metadata for the configured issuer: among that of the advertised
// servers, which may be a front for it, or at the issuer itself.
func (c *Client) configuredAuthority(ctx context.Context, advertised []string) (*authority, error) {
	issuer := c.Settings.Issuer
	origin, _ := split(c.Server)
	places := slices.Concat(advertised[:min(len(advertised), 3)], []string{origin, issuer})
	if c.Settings.ClientSecret != "" {
		places = slices.Insert(places, 0, issuer) // it alone should say where its secret goes
	}
	var failure error
	for _, place := range union(places) {
		server, err := c.fetchAuthority(ctx, place)
		if place == issuer {
			failure = err
		}
		if server != nil && (sameIssuer(server.Issuer, issuer) || place == issuer) {
			return server, nil
		}
	}
	return nil, cmp.Or(failure, fmt.Errorf("the server's oauth.issuer, %.200q, publishes no metadata; check its spelling", issuer))
}

func sameIssuer(a, b string) bool { return strings.TrimSuffix(a, "/") == strings.TrimSuffix(b, "/") }

func originOf(address string) (origin string) {
	if u, err := url.Parse(address); err == nil {
		origin, _ = split(u)
	}
	return origin
}

// fetchAuthority returns nil if an issuer publishes no metadata.
func (c *Client) fetchAuthority(ctx context.Context, issuer string) (*authority, error) {
	if err := c.checkURL(issuer); err != nil {
		return nil, err
	}
	parsed, _ := url.Parse(issuer)
	origin, path := split(parsed)
	const oauth, openID = "/.well-known/oauth-authorization-server", "/.well-known/openid-configuration"
	server, err := firstDocument[authority](ctx, c, origin+oauth+path, origin+openID+path, origin+path+openID)
	if server == nil {
		return nil, err
	}
	if err := c.checkURL(server.TokenURL); err != nil {
		return nil, err
	}
	return server, nil
}

// split leaves out the user, the query and a final slash.
func split(u *url.URL) (origin, path string) {
	host := strings.TrimSuffix(strings.ToLower(u.Host), map[string]string{"http": ":80", "https": ":443"}[u.Scheme])
	return u.Scheme + "://" + host, strings.TrimSuffix(u.EscapedPath(), "/")
}

// covers reports whether the server lies within the resource. Without this check, a server could
// have us fetch it a token for somebody else's API.
func covers(resource, server *url.URL) bool {
	resourceOrigin, resourcePath := split(resource)
	origin, path := split(server)
	return resourceOrigin == origin && strings.HasPrefix(path+"/", resourcePath+"/")
}

// checkURL allows plain http only for a server that is itself reached that way.
func (c *Client) checkURL(address string) error {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != c.Server.Scheme {
		return fmt.Errorf("the sign-in leads to %.200q, which is not an https URL", address)
	}
	return nil
}

// firstDocument returns the first JSON document that is found, or nil.
func firstDocument[T any](ctx context.Context, c *Client, addresses ...string) (*T, error) {
	for _, address := range slices.Compact(addresses) {
		if address == "" {
			continue
		}
		status, body, err := c.fetch(ctx, http.MethodGet, address, nil)
		if err != nil {
			return nil, err
		}
		if document := new(T); status == http.StatusOK && json.Unmarshal(body, document) == nil {
			return document, nil
		}
	}
	return nil, nil
}

func (c *Client) fetch(ctx context.Context, method, address string, body []byte) (status int, answer []byte, err error) {
	if err := c.checkURL(address); err != nil {
		return 0, nil, err
	}
	req, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	req.Header.Set("Accept", "application/json")
	if body != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	resp, err := c.httpClient().Do(req)
	if err != nil {
		return 0, nil, fmt.Errorf("cannot reach %s: %w", req.URL.Host, remote.Explain(err))
	}
	defer resp.Body.Close()
	answer, err = io.ReadAll(io.LimitReader(resp.Body, 1<<20))
	return resp.StatusCode, answer, err
}
