package server_test

import (
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
	"codemode/proxy"
)

// signInFixture has a user whose server wants a sign-in, and a browser.
type signInFixture struct {
	*fixture
	wiki *testkit.OAuthMock
	user testkit.Agent
}

func newSignInFixture(t *testing.T, entry string) *signInFixture {
	f := &signInFixture{wiki: testkit.NewOAuthMock(t)}
	f.fixture = serve(t, fmt.Sprintf("mcpServers: {wiki: {url: %q, %s}}\ntenants: {acme: {tools: ['*']}}", f.wiki.URL, entry), nil)
	f.user = f.agent(firstUser)
	jar, _ := cookiejar.New(nil)
	f.user.Client = &http.Client{Jar: jar}
	return f
}

// link is the path of the link that a call gives, or empty.
func (f *signInFixture) link() string {
	return regexp.MustCompile(`/signin/\w+`).FindString(f.user.Execute(f.t, "return wiki.echo({})").Text())
}

func (f *signInFixture) open(link string) string {
	return f.http(f.user, http.MethodGet, link, nil, nil).Body
}

func TestALinkOutlastsADenialAndComesAgainWhenTheSignInEnds(t *testing.T) {
	f := newSignInFixture(t, "")
	link := f.link()
	f.wiki.Deny(true)
	expect.Contains(t, f.open(link), "The sign-in failed", "access_denied")
	f.wiki.Deny(false)
	expect.Contains(t, f.open(link), "Signed in to wiki")
	expect.Equal(t, f.link(), "")
	expect.Equal(t, len(f.wiki.Called("echo")), 1)

	f.wiki.Revoke()
	expect.Contains(t, f.open(f.link()), "Signed in to wiki")
	expect.Equal(t, f.link(), "")

	revoked, err := f.app.RevokeSignIns(t.Context(), "test", func(proxy.SignIn) bool { return true })
	expect.NoError(t, err)
	expect.Equal(t, revoked[0].User+" "+revoked[0].Server, firstUser.User+" wiki")
	expect.Contains(t, f.link(), "/signin/")
	expect.Equal(t, len(f.wiki.Called("echo")), 2)
}

func TestOnlyAUsersOwnConnectionGivesALink(t *testing.T) {
	f := newSignInFixture(t, "")
	expect.Contains(t, f.agent(acme).Execute(t, "return wiki.echo({})").Text(), "codemode login wiki --tenant acme")

	link := f.link()
	f.configure(fmt.Sprintf("mcpServers: {wiki: {url: %q, shared: tenant}}\ntenants: {acme: {tools: ['*']}}", f.wiki.URL))
	expect.NoError(t, f.app.Reload())
	expect.Contains(t, f.open(link), "wiki is shared")
}

func TestAUsersSignInComesBackToUsAlone(t *testing.T) {
	f := newSignInFixture(t, "oauth: {redirectUrl: 'http://localhost:3118/callback'}")
	expect.Contains(t, f.open(f.link()), "must come back to "+f.local.URL+"/oauth/callback")
}

func TestAnotherSiteCannotEnterAKey(t *testing.T) {
	f := newSignInFixture(t, "")
	for name, value := range map[string]string{"Origin": "https://other.example", "Sec-Fetch-Site": "cross-site"} {
		request, _ := http.NewRequest(http.MethodPost, f.local.URL+f.link(), strings.NewReader(url.Values{"key": {f.user.Key}}.Encode()))
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		request.Header.Set(name, value)
		resp, err := f.user.Client.Do(request)
		expect.NoError(t, err)
		expect.NoError(t, resp.Body.Close())
		expect.Equal(t, resp.StatusCode, http.StatusForbidden)
	}
}
