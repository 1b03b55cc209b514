package oauth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"codemode/proxy/downstream"
)

func Example() {
	server, _ := url.Parse("https://tickets.example/mcp")
	client := New(Options{Server: server})
	defer client.Close()

	ctx := context.Background()
	sent := client.Token(ctx)
	_, err := client.Refused(ctx, &http.Response{StatusCode: http.StatusUnauthorized}, sent, true)
	fmt.Println(err, "-", client.Status())
	// Output: a sign-in is needed - missing
}

func TestParseChallenge(t *testing.T) {
	for header, want := range map[string]string{
		`Bearer`: `{ [] false}`,
		`bearer Scope = "a b",error=insufficient_scope`:                             `{ [a b] true}`,
		`Basic realm="x", scope="no", Bearer resource_metadata="https://h/m?a=1,2"`: `{https://h/m?a=1,2 [] false}`,
		`Bearer error_description="say \"scope=no\"", scope=yes, DPoP scope="no"`:   `{ [yes] false}`,
	} {
		if got := fmt.Sprint(parseChallenge(http.Header{"Www-Authenticate": {header}})); got != want {
			t.Errorf("%s: got %s, want %s", header, got, want)
		}
	}
}

func FuzzParseChallenge(f *testing.F) {
	f.Add(`Bearer realm="a\"b", scope="x y", Negotiate abc==`)
	f.Fuzz(func(t *testing.T, header string) {
		if slices.Contains(parseChallenge(http.Header{"Www-Authenticate": {header}}).Scopes, "") {
			t.Error("an empty scope")
		}
	})
}

func TestWhatAServerMayLeadTo(t *testing.T) {
	server, _ := url.Parse("https://Tickets.example/team/mcp?key=1")
	for resource, want := range map[string]bool{
		"https://tickets.example": true, "https://tickets.example:443/team/": true, "https://tickets.example/team/mcp": true,
		"https://tickets.example/tea": false, "https://billing.example/team/mcp": false, "http://tickets.example": false,
	} {
		if named, _ := url.Parse(resource); covers(named, server) != want {
			t.Errorf("covers(%s) is not %v", resource, want)
		}
	}
	c := New(Options{Server: server})
	for address, want := range map[string]bool{"https://id.example": true, "http://id.example": false, "javascript://x/%0a": false, "/token": false} {
		if (c.checkURL(address) == nil) != want {
			t.Errorf("checkURL(%s) is not %v", address, want)
		}
	}
}

func TestAnOutageDoesNotEndTheSignIn(t *testing.T) {
	var down atomic.Bool
	authority := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if down.Load() {
			http.Error(w, "cannot handle "+r.FormValue("refresh_token"), http.StatusServiceUnavailable)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"access_token":"new"}`)
	}))
	defer authority.Close()
	server, _ := url.Parse(authority.URL)
	c := New(Options{Server: server})
	defer c.Close()
	_, _ = c.update(t.Context(), func(r *record) error {
		// The claim is that of a process that died while renewing.
		r.Grant = &grant{ID: "1", Client: registration{ID: "us", TokenURL: authority.URL}, Access: "old", Refresh: "hush", Claimed: time.Now().Add(100 * time.Millisecond)}
		return nil
	})
	refusal := &http.Response{StatusCode: http.StatusUnauthorized}

	down.Store(true)
	if _, err := c.Refused(t.Context(), refusal, "old", true); err == nil || errors.Is(err, downstream.ErrLogin) || strings.Contains(err.Error(), "hush") {
		t.Fatalf("got %v", err)
	}
	down.Store(false)
	if token, err := c.Refused(t.Context(), refusal, "old", true); token != "new" || c.grant.Refresh != "hush" {
		t.Fatalf("got %q, %v", token, err)
	}
}
