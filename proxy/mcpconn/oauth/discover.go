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
)

// resourceMetadata is what a server says about its own protection (RFC 9728).
type resourceMetadata struct {
	Resource string   `json:"resource"`
	Issuers  []string `json:"authorization_servers"`
	Scopes   []string `json:"scopes_supported"`
}

// authority is an authorisation server's metadata (RFC 8414).
type authority struct {
	Issuer           string   `json:"issuer"`
	AuthorizeURL     string   `json:"authorization_endpoint"`
	TokenURL         string   `json:"token_endpoint"`
	RegisterURL      string   `json:"registration_endpoint"`
	Scopes           []string `json:"scopes_supported"`
	AuthMethods      []string `json:"token_endpoint_auth_methods_supported"`
	ChallengeMethods []string `json:"code_challenge_methods_supported"`
	NamesItself      bool     `json:"authorization_response_iss_parameter_supported"`
	// guessed is set when there was no metadata, and the endpoints are the defaults of 2025-03-26.
	guessed bool
}

var errNoOAuth = errors.New("the server offers no OAuth sign-in; if it wants a key, put that in its headers")

// discover finds the authorisation server. Advertised is the metadata URL from a challenge, if any.
func (c *Client) discover(ctx context.Context, advertised string) (*resourceMetadata, *authority, error) {
	const wellKnown = "/.well-known/oauth-protected-resource"
	origin, path := split(c.Server)
	resource, err := firstDocument[resourceMetadata](ctx, c, advertised, origin+wellKnown+path, origin+wellKnown)
	if err != nil {
		return nil, nil, err
	}
	resource = cmp.Or(resource, new(resourceMetadata))
	resource.Resource = cmp.Or(resource.Resource, origin+path)
	if named, err := url.Parse(resource.Resource); err != nil || !covers(named, c.Server) {
		return nil, nil, fmt.Errorf("the server asks for a token that is meant for another service, %.200q", resource.Resource)
	}
	if len(resource.Issuers) > 0 {
		server, err := c.findAuthority(ctx, resource.Issuers[0])
		if err == nil && server == nil {
			err = fmt.Errorf("the authorisation server %.200q publishes no metadata", resource.Issuers[0])
		}
		return resource, server, err
	}
	// In 2025-03-26 a server was its own authorisation server, or published another one's metadata.
	server, err := c.fetchAuthority(ctx, origin, "")
	if err == nil && server == nil {
		server = &authority{Issuer: origin, AuthorizeURL: origin + "/authorize", TokenURL: origin + "/token", RegisterURL: origin + "/register", guessed: true}
	}
	return resource, server, err
}

func (c *Client) findAuthority(ctx context.Context, issuer string) (*authority, error) {
	if err := c.checkURL(issuer); err != nil {
		return nil, err
	}
	parsed, _ := url.Parse(issuer)
	origin, path := split(parsed)
	server, err := c.fetchAuthority(ctx, origin, path)
	if server != nil && strings.TrimSuffix(server.Issuer, "/") != strings.TrimSuffix(issuer, "/") {
		return nil, fmt.Errorf("the metadata of the authorisation server %.200q names another one, %.200q", issuer, server.Issuer)
	}
	return server, err
}

func (c *Client) fetchAuthority(ctx context.Context, origin, path string) (*authority, error) {
	const oauth, openID = "/.well-known/oauth-authorization-server", "/.well-known/openid-configuration"
	server, err := firstDocument[authority](ctx, c, origin+oauth+path, origin+openID+path, origin+path+openID)
	if server == nil {
		return nil, err
	}
	if len(server.ChallengeMethods) > 0 && !slices.Contains(server.ChallengeMethods, "S256") {
		return nil, errors.New("the authorisation server does not support PKCE with S256, which MCP requires")
	}
	if err := cmp.Or(c.checkURL(server.AuthorizeURL), c.checkURL(server.TokenURL)); err != nil {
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
		return 0, nil, fmt.Errorf("cannot reach %s: %w", req.URL.Host, errors.Unwrap(err))
	}
	defer resp.Body.Close()
	answer, err = io.ReadAll(io.LimitReader(resp.Body, 1<<20))
	return resp.StatusCode, answer, err
}
