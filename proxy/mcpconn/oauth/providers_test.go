package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"codemode/internal/testkit/expect"
	"codemode/proxy/downstream"
)

// provider is a server and its authorisation server on one origin, which $O stands for in its documents.
type provider struct {
	*httptest.Server
	mu        sync.Mutex
	documents map[string]string
	// forms are the requests for tokens, and for their end.
	forms []url.Values
}

const (
	resourcePath = "/.well-known/oauth-protected-resource/mcp"
	metadataPath = "/.well-known/oauth-authorization-server/as"
	endpoints    = `"authorization_endpoint":"$O/authorize","token_endpoint":"$O/token"`
)

func newProvider(t *testing.T, resource, metadata string) *provider {
	p := &provider{documents: map[string]string{
		resourcePath: `{"authorization_servers":["$O/as"],` + cmp.Or(resource, `"resource":"$O/mcp"`) + `}`,
		metadataPath: `{` + endpoints + `,` + cmp.Or(metadata, `"issuer":"$O/as"`) + `}`,
		"/token":     `{"access_token":"access-$N","refresh_token":"refresh-$N"}`,
	}}
	p.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.mu.Lock()
		defer p.mu.Unlock()
		if r.Method == http.MethodPost && r.ParseForm() == nil {
			p.forms = append(p.forms, r.PostForm)
		}
		w.Header().Set("Content-Type", "application/json")
		document := p.documents[r.URL.Path]
		if document == "" || strings.Contains(document, `"error"`) {
			w.WriteHeader(http.StatusBadRequest)
		}
		fmt.Fprint(w, strings.NewReplacer("$O", p.URL, "$N", fmt.Sprint(len(p.forms))).Replace(document))
	}))
	t.Cleanup(p.Close)
	return p
}

func (p *provider) publish(path, document string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.documents[path] = document
}

func (p *provider) client(t *testing.T, settings downstream.OAuth, vault downstream.Vault) *Client {
	server, _ := url.Parse(p.URL + "/mcp")
	settings.ClientID = "us"
	c := New(Options{Server: server, Settings: settings, Vault: vault})
	t.Cleanup(c.Close)
	return c
}

// signIn returns the query of the sign-in URL. The browser comes back with a code and the given query.
func signIn(t *testing.T, c *Client, back url.Values) (url.Values, error) {
	address, err := c.Start(t.Context(), "http://localhost/callback", "test")
	if err != nil {
		return nil, err
	}
	visited, _ := url.Parse(address)
	back.Set("state", visited.Query().Get("state"))
	if !back.Has("error") {
		back.Set("code", "granted")
	}
	return visited.Query(), c.Finish(t.Context(), back)
}

func unauthorized(t *testing.T, c *Client, sent string) (string, error) {
	return c.Refused(t.Context(), &http.Response{StatusCode: http.StatusUnauthorized}, sent, true)
}

func TestProvidersAsTheyAre(t *testing.T) {
	const entra = `"issuer":"$O/{tenantid}/v2.0","cloud_instance_name":"microsoftonline.com"`
	other := httptest.NewServer(http.NotFoundHandler())
	defer other.Close()
	for name, test := range map[string]struct {
		resource, metadata, iss string
		settings                downstream.OAuth
		// asked is the resource, the scope and the prompt of the sign-in URL.
		asked, failure string
	}{
		"Atlassian":                {metadata: `"issuer":"$O"`, iss: "$O", asked: "$O/mcp||"},
		"PagerDuty":                {metadata: `"issuer":"` + other.URL + `"`, failure: "oauth.issuer"},
		"PagerDuty with an issuer": {metadata: `"issuer":"` + other.URL + `"`, iss: other.URL, settings: downstream.OAuth{Issuer: other.URL}, asked: "$O/mcp||"},
		"a wrong issuer":           {settings: downstream.OAuth{Issuer: other.URL}, failure: "oauth.issuer"},
		"Entra":                    {metadata: entra, iss: "$O/7f3a/v2.0", asked: "$O/mcp|$O/mcp/.default offline_access|"},
		"Entra's double":           {metadata: entra, iss: other.URL + "/7f3a/v2.0", failure: "came from the issuer"},
		"Entra with no resource": {metadata: entra, resource: `"resource":"api://app"`,
			settings: downstream.OAuth{Resource: downstream.NoResource, Scopes: []string{"read"}}, asked: "|read offline_access|"},
		"a resource elsewhere":  {resource: `"resource":"api://app"`, failure: "oauth.resource"},
		"a configured resource": {resource: `"resource":"api://app"`, settings: downstream.OAuth{Resource: "api://app"}, asked: "api://app||"},
		"GitLab":                {resource: `"resource":["$O/other","$O/mcp"],"scopes_supported":["mcp"]`, asked: "$O/mcp|mcp|"},
		"OpenID Connect": {resource: `"scopes_supported":["a"]`, metadata: `"issuer":"$O/as","scopes_supported":["offline_access"]`,
			asked: "$O/mcp|a offline_access|consent"},
		"a parameter": {settings: downstream.OAuth{Parameters: map[string]string{"prompt": "login"}}, asked: "$O/mcp||login"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProvider(t, test.resource, test.metadata)
			c, back := p.client(t, test.settings, nil), url.Values{}
			if test.iss != "" {
				back.Set("iss", strings.ReplaceAll(test.iss, "$O", p.URL))
			}
			query, err := signIn(t, c, back)
			if test.failure != "" {
				expect.Contains(t, fmt.Sprint(err), test.failure)
				return
			}
			expect.NoError(t, err)
			expect.Equal(t, query.Get("resource")+"|"+query.Get("scope")+"|"+query.Get("prompt"), strings.ReplaceAll(test.asked, "$O", p.URL))
			token, err := unauthorized(t, c, "access-1")
			expect.NoError(t, err)
			expect.Equal(t, token, "access-2")
			for _, form := range p.forms {
				expect.Equal(t, fmt.Sprint(form["resource"]), fmt.Sprint(query["resource"]))
			}
		})
	}
}

func TestGoogleIsAskedForARefreshToken(t *testing.T) {
	google := &authority{AuthorizeURL: "https://accounts.google.com/o/oauth2/v2/auth"}
	expect.Contains(t, New(Options{}).signInURL(google, pending{}), "access_type=offline", "prompt=consent")
}

func TestErrorsNameTheSettingThatWouldHelp(t *testing.T) {
	p := newProvider(t, "", "")
	c := p.client(t, downstream.OAuth{}, nil)
	for description, setting := range map[string]string{
		"AADSTS9010010: The resource parameter provided in the request doesn't match with the requested scopes.": "oauth.resource",
		"AADSTS900144: The request body must contain the following parameter: 'scope'.":                          "oauth.scopes",
		"bad_redirect_uri": "oauth.redirectUrl",
	} {
		_, err := signIn(t, c, url.Values{"error": {"invalid_request"}, "error_description": {description}})
		expect.Contains(t, fmt.Sprint(err), setting)
	}

	_, err := signIn(t, c, url.Values{})
	expect.NoError(t, err)
	p.publish("/token", `{"error":"invalid_client"}`)
	_, err = unauthorized(t, c, "access-1")
	expect.Contains(t, fmt.Sprint(err), "sign-in is needed", "oauth.clientSecret")

	p.publish("/token", `{"access_token":"only"}`)
	_, err = signIn(t, c, url.Values{})
	expect.NoError(t, err)
	_, err = unauthorized(t, c, "only")
	expect.Contains(t, fmt.Sprint(err), "no refresh token", "access_type: offline", "oauth.parameters")
}

func TestClientCredentials(t *testing.T) {
	p, vault := newProvider(t, "", ""), new(MemoryVault)
	settings := downstream.OAuth{ClientCredentials: true, ClientSecret: "hush", Scopes: []string{"a"}, Parameters: map[string]string{"audience": "api"}}
	c := p.client(t, settings, vault)
	var group sync.WaitGroup
	for range 10 {
		group.Go(func() { expect.Equal(t, c.Token(t.Context()), "access-1") })
	}
	group.Wait()
	expect.Contains(t, p.forms[0].Encode(), "audience=api", "grant_type=client_credentials", "scope=a")
	token, err := unauthorized(t, c, "access-1")
	expect.NoError(t, err)
	expect.Equal(t, token, "access-2")

	p.publish(metadataPath, `{"issuer":"$O/another",`+endpoints+`}`)
	_, err = unauthorized(t, p.client(t, settings, vault), "")
	expect.Contains(t, fmt.Sprint(err), "belongs to", "oauth.issuer")
	expect.Equal(t, len(p.forms), 2)
}

// failingVault fails so many of the writes that hold a renewed token.
type failingVault struct {
	MemoryVault
	failures atomic.Int32
}

func (v *failingVault) Swap(ctx context.Context, old, secret []byte) (bool, error) {
	if strings.Contains(string(secret), "refresh-2") && v.failures.Add(-1) >= 0 {
		return false, errors.New("the disk is full")
	}
	return v.MemoryVault.Swap(ctx, old, secret)
}

func TestFailedWritesDuringARefreshLoseNoSignIn(t *testing.T) {
	for _, failures := range []int32{1, 1000} {
		p, vault := newProvider(t, "", ""), new(failingVault)
		c := p.client(t, downstream.OAuth{}, vault)
		_, err := signIn(t, c, url.Values{})
		expect.NoError(t, err)
		vault.failures.Store(failures)
		for range 2 {
			token, _ := unauthorized(t, c, "access-1")
			expect.Equal(t, cmp.Or(token, c.Token(t.Context())), "access-2")
		}
		vault.failures.Store(0)
		c.Close()

		token, err := unauthorized(t, p.client(t, downstream.OAuth{}, vault), "access-2")
		expect.NoError(t, err)
		expect.Equal(t, token, "access-3")
		expect.Equal(t, p.forms[2].Get("refresh_token"), "refresh-2")
	}
}

func TestSigningOutEndsTheRefreshTokenAtTheProvider(t *testing.T) {
	for answer, refused := range map[string]bool{"{}": false, `{"error":"invalid_client"}`: true} {
		p := newProvider(t, "", `"issuer":"$O/as","revocation_endpoint":"$O/revoke"`)
		p.publish("/revoke", answer)
		vault := new(MemoryVault)
		c := p.client(t, downstream.OAuth{}, vault)
		_, err := signIn(t, c, url.Values{})
		expect.NoError(t, err)

		expect.Equal(t, c.SignOut(t.Context()) != nil, refused)
		expect.Equal(t, p.forms[1].Encode(), "client_id=us&token=refresh-1")
		expect.Equal(t, c.Token(t.Context())+p.client(t, downstream.OAuth{}, vault).Token(t.Context()), "")
	}
}
