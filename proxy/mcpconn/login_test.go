package mcpconn

import (
	"errors"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
	"codemode/proxy/downstream"
	"codemode/proxy/mcpconn/oauth"
)

// replica is one process's connection to a protected server.
func replica(t *testing.T, mock *testkit.OAuthMock, vault downstream.Vault) *Conn {
	return dial(t, downstream.Spec{Name: "tickets", URL: mock.URL}, downstream.Host{Vault: vault})
}

func login(t *testing.T, c *Conn) error {
	return c.Login(t.Context(), func(address string) {
		if visited, _ := url.Parse(address); visited != nil {
			testkit.Visit(t, visited.Query().Get("redirect_uri")+"?state=stray") // must not end the wait
		}
		testkit.Visit(t, address)
	})
}

func TestASignInElsewhereIsPickedUp(t *testing.T) {
	mock, vault := testkit.NewOAuthMock(t), new(oauth.MemoryVault)
	var changed atomic.Bool
	c := dial(t, downstream.Spec{Name: "My Tickets", URL: mock.URL}, downstream.Host{Vault: vault, Tenant: "acme", Changed: func() { changed.Store(true) }})
	_, err := try(t, c, "echo", "")
	expectFailure(t, err, false, "codemode login 'My Tickets' --tenant acme")
	expect.Equal(t, errors.Is(err, downstream.ErrLogin), true)
	expect.Equal(t, c.Status().Authorization, downstream.AuthMissing)

	expect.Equal(t, login(t, replica(t, mock, vault)), nil)
	testkit.Eventually(t, "the sign-in is noticed", changed.Load)
	expect.Equal(t, c.Status().Authorization, downstream.AuthSignedIn)
	expect.Equal(t, c.Status().Error, "")
	expect.Equal(t, call(t, c, "echo", ""), "{}")

	_, err = try(t, replica(t, mock, new(oauth.MemoryVault)), "echo", "")
	expect.Equal(t, errors.Is(err, downstream.ErrLogin), true) // another tenant
}

func TestAnotherReplicaFinishesASignInOnce(t *testing.T) {
	mock, vault := testkit.NewOAuthMock(t), new(oauth.MemoryVault)
	first, second := replica(t, mock, vault), replica(t, mock, vault)
	queries := make(chan url.Values, 1)
	console := testkit.Serve(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { queries <- r.URL.Query() }))
	approved := func() url.Values {
		address, err := first.StartLogin(t.Context(), console+"/done", "label")
		expect.NoError(t, err)
		testkit.Visit(t, address)
		return <-queries
	}
	mixedUp := approved()
	mixedUp.Set("iss", console)
	expectFailure(t, second.FinishLogin(t.Context(), mixedUp), true, "issuer")

	query := approved()
	expect.Equal(t, strings.HasPrefix(query.Get("state"), "label."), true)
	expect.Equal(t, second.FinishLogin(t.Context(), query), nil)
	expect.Equal(t, first.FinishLogin(t.Context(), query), oauth.ErrUnknownState)
	expect.Equal(t, call(t, first, "echo", ""), "{}")
}

func TestParallelCallsInSeveralProcessesShareOneRefresh(t *testing.T) {
	mock, vault := testkit.NewOAuthMock(t), new(oauth.MemoryVault)
	conns := []*Conn{replica(t, mock, vault), replica(t, mock, vault), replica(t, mock, vault)}
	expect.Equal(t, login(t, conns[0]), nil)
	for round := 1; round <= 3; round++ {
		mock.ExpireTokens()
		var group sync.WaitGroup
		for i := range 30 {
			group.Go(func() {
				_, err := try(t, conns[i%3], "write", `{"item":"x"}`)
				expect.Equal(t, err, nil)
			})
		}
		group.Wait()
		expect.Equal(t, mock.Refreshes(), round)
		expect.Equal(t, len(mock.Called("write")), 30*round)
	}
}

func TestATokenIsRenewedBeforeItExpires(t *testing.T) {
	mock := testkit.NewOAuthMock(t)
	mock.SetLifetime(1)
	c := replica(t, mock, nil)
	expect.Equal(t, login(t, c), nil)
	mock.SetLifetime(3600)
	time.Sleep(time.Second)
	call(t, c, "echo", "")
	expect.Equal(t, mock.Refreshes(), 1)
}

func TestARevokedSignInIsReportedAndCanBeMadeAgain(t *testing.T) {
	mock := testkit.NewOAuthMock(t)
	c := replica(t, mock, nil)
	expect.Equal(t, login(t, c), nil)
	call(t, c, "echo", "")
	mock.Revoke()
	for range 3 {
		_, err := try(t, c, "echo", "")
		expectFailure(t, err, false, "codemode login tickets")
	}
	expect.Equal(t, mock.Refreshes(), 1)
	expect.Equal(t, c.Status().Authorization, downstream.AuthMissing)

	mock.Deny(true)
	expectFailure(t, login(t, c), true, "access_denied")
	mock.Deny(false)
	expect.Equal(t, login(t, c), nil)
	expect.Equal(t, call(t, c, "echo", ""), "{}")
}

func TestATokenThatTheServerEchoesStaysOutOfErrors(t *testing.T) {
	mock, vault := testkit.NewOAuthMock(t), new(oauth.MemoryVault)
	expect.Equal(t, login(t, replica(t, mock, vault)), nil)
	echo := testkit.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "not "+r.Header.Get("Authorization"), http.StatusForbidden)
	}))
	_, err := try(t, dial(t, downstream.Spec{URL: echo}, downstream.Host{Vault: vault}), "echo", "")
	expectFailure(t, err, false, "not Bearer [token]")
}

func TestServersWithNoSignInSaySo(t *testing.T) {
	locked := testkit.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }))
	for words, spec := range map[string]downstream.Spec{
		"credentials in env": fakeChild(""),
		"own Authorization":  {URL: locked, Headers: map[string]string{"Authorization": "Bearer old"}},
		"offers no OAuth":    {URL: locked},
	} {
		expectFailure(t, login(t, dial(t, spec, downstream.Host{})), true, words)
	}
}

func TestTheBrowserComesBackToTheConfiguredAddress(t *testing.T) {
	mock := testkit.NewOAuthMock(t)
	redirect := "http://" + strings.Replace(testkit.FreeAddress(t), "127.0.0.1", "localhost", 1) + "/done"
	c := dial(t, downstream.Spec{URL: mock.URL, OAuth: downstream.OAuth{RedirectURL: redirect}}, downstream.Host{})
	expect.NoError(t, login(t, c))

	var address string
	for range 2 { // the console's button, pressed twice
		var err error
		address, err = c.StartLogin(t.Context(), "http://127.0.0.1:1/oauth/callback", "label")
		expect.NoError(t, err)
	}
	expect.Contains(t, address, url.QueryEscape(redirect))
	expect.Contains(t, testkit.Visit(t, address), "Signed in")

	elsewhere := downstream.OAuth{RedirectURL: "https://console.example/oauth/callback"}
	expectFailure(t, login(t, dial(t, downstream.Spec{URL: mock.URL, OAuth: elsewhere}, downstream.Host{})), true, "oauth.redirectUrl")
}
