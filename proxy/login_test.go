package proxy_test

import (
	"errors"
	"fmt"
	"net/http"
	"testing"

	"codemode/internal/store"
	"codemode/internal/store/storetest"
	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
	"codemode/proxy"
	"codemode/proxy/downstream"
)

func TestSignInBelongsToOneTenantInEveryProcess(t *testing.T) {
	config := proxy.Config{Servers: []proxy.Server{remote("s", testkit.NewOAuthMock(t).URL)}, Tenants: tenants("a", "b")}
	options := proxy.Options{Store: storetest.Open(t, store.Options{})}
	serving, signing := open(t, options, config), open(t, options, config)
	holds(t, discovered(t, as(serving, "a")).Server("s").Unavailable, "--tenant a")
	if status := serving.Inspect("a")[0].Status; status.Authorization != downstream.AuthMissing {
		t.Errorf("got %+v", status)
	}

	expect.NoError(t, signing.Login(t.Context(), "a", "s", func(url string) { go testkit.Visit(t, url) }))
	testkit.Eventually(t, "the other process lists the tools", func() bool { return discovered(t, as(serving, "a")).Tool("s", "echo") != nil })
	text(t, as(serving, "a"), "s/echo", "")
	if err := failure[*proxy.Failure](t, as(serving, "b"), callOf("s/echo", "")); !errors.Is(err, downstream.ErrLogin) {
		t.Errorf("got %v", err)
	}
	if got := discovered(t, as(serving, "b")).Tools(); len(got) > 0 {
		t.Errorf("another tenant sees %s", ids(got))
	}
}

func TestCallbackFinishesInAnotherProcess(t *testing.T) {
	config := serving(remote("s", testkit.NewOAuthMock(t).URL), command("child"))
	options := proxy.Options{Store: storetest.Open(t, store.Options{})}
	starting, finishing := open(t, options, config), open(t, options, config)
	callback := testkit.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, finishing.FinishLogin(r.Context(), r.URL.Query()))
	}))
	visit, err := starting.StartLogin(t.Context(), "", "s", callback+"/callback")
	expect.NoError(t, err)
	holds(t, testkit.Visit(t, visit), "<nil>")
	text(t, finishing.View(local), "s/echo", "")

	_, err = starting.StartLogin(t.Context(), "", "child", callback)
	holds(t, fmt.Sprint(err, starting.FinishLogin(t.Context(), nil)), "only an MCP server with a url", "no configured server")
}
