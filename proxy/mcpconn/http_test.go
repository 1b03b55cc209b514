package mcpconn

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
	"codemode/proxy/downstream"
)

func TestAnExpiredSessionIsRenewedOnceForAll(t *testing.T) {
	for _, test := range [][2]string{{"json", ""}, {"stream", "expires-with-400"}, {"sse", ""}} {
		t.Run(test[0], func(t *testing.T) {
			server := newFake(test[1])
			var changed atomic.Bool
			c := dial(t, downstream.Spec{URL: testkit.Serve(t, server) + "/" + test[0]}, downstream.Host{Changed: func() { changed.Store(true) }})
			list(t, c)
			server.locked(func() { clear(server.sessions) })
			var group sync.WaitGroup
			for range 20 {
				group.Go(func() {
					_, err := try(t, c, "echo", "")
					expect.Equal(t, err, nil)
				})
			}
			group.Wait()
			expect.Equal(t, strings.Count(server.history(), "initialize "), 2)
			expect.Equal(t, strings.Count(server.history(), "echo"), 20)
			expect.Equal(t, changed.Load(), true)
			_ = c.Close()
			if test[0] != "sse" {
				server.locked(func() { expect.Equal(t, len(server.sessions), 0) })
			}
		})
	}
}

func TestACallOnABrokenConnectionIsNotRepeated(t *testing.T) {
	spec := fakeOn(t, "json", "")
	spec.Headers = map[string]string{"Idempotency-Key": "invites net/http to retry"}
	c := dial(t, spec, downstream.Host{})
	list(t, c) // leaves a connection to reuse
	_, err := try(t, c, "crash", "")
	expectFailure(t, err, true, "broke")
	expect.Equal(t, strings.Count(call(t, c, "history", ""), "crash"), 1)
}

func TestConnectionsAreReused(t *testing.T) {
	for _, path := range []string{"/json", "/stream"} {
		var peers sync.Map
		server := newFake("")
		origin := testkit.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			peers.Store(r.RemoteAddr, true)
			server.ServeHTTP(w, r)
		}))
		c := dial(t, downstream.Spec{URL: origin + path}, downstream.Host{})
		for range 200 {
			call(t, c, "echo", "")
		}
		count := 0
		for range peers.Range {
			count++
		}
		if count > 50 {
			t.Errorf("%s: 200 calls took %d connections", path, count)
		}
	}
}

func TestStatusesSayWhetherACallWasSent(t *testing.T) {
	var status atomic.Int32
	server := newFake("")
	origin := testkit.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if code := int(status.Load()); code != 0 {
			http.Error(w, "the gateway's words", code)
		} else {
			server.ServeHTTP(w, r)
		}
	}))
	c := dial(t, downstream.Spec{URL: origin + "/json?key=hush", Headers: map[string]string{"authorization": "Bearer hush"}}, downstream.Host{})
	for code, sent := range map[int32]bool{401: false, 403: false, 413: false, 429: false, 500: true, 502: true, 504: true} {
		status.Store(0)
		call(t, c, "echo", "")
		expect.Equal(t, c.Status().State, downstream.Connected)
		status.Store(code)
		_, err := try(t, c, "echo", "")
		expectFailure(t, err, sent, fmt.Sprint(code), "the gateway's words")
		expect.Equal(t, strings.Contains(err.Error(), "hush") || errors.Is(err, downstream.ErrLogin), false)
		expect.Equal(t, c.Status().Authorization == downstream.AuthMissing, code == 401)
	}
}

func TestBadURLsAreExplained(t *testing.T) {
	page := testkit.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>Welcome") }))
	silent := testkit.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		events(w)
		<-r.Context().Done()
	}))
	for address, words := range map[string]string{
		"tickets.example/mcp":                           "must look like",
		"http://" + testkit.FreeAddress(t) + "/?hush=1": "cannot reach",
		testkit.Serve(t, http.NotFoundHandler()):        "404",
		page:                                            "text/html",
		silent:                                          "did not answer",
	} {
		c := dial(t, downstream.Spec{URL: address}, downstream.Host{})
		if address == silent {
			c.timing.probe, c.timing.reach = 50*time.Millisecond, 100*time.Millisecond
		}
		_, err := try(t, c, "echo", "")
		expectFailure(t, err, false, words)
		expect.Equal(t, strings.Contains(err.Error(), "hush"), false)
		expect.Equal(t, c.Status().State, downstream.Failed)
	}
}

func TestNothingGoesToAnotherHost(t *testing.T) {
	other := testkit.Serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the other host was asked") }))
	routes := http.NewServeMux()
	routes.Handle("/json", newFake(""))
	routes.Handle("/moved", http.RedirectHandler("/json", http.StatusTemporaryRedirect))
	routes.Handle("/away", http.RedirectHandler(other+"/mcp", http.StatusTemporaryRedirect))
	routes.HandleFunc("/sse", func(w http.ResponseWriter, _ *http.Request) {
		events(w)
		fmt.Fprintf(w, "event: endpoint\ndata: %s/messages\n\n", other)
	})
	origin := testkit.Serve(t, routes)
	at := func(path string) *Conn {
		return dial(t, downstream.Spec{URL: origin + path, Headers: map[string]string{"X-Api-Key": "hush"}}, downstream.Host{})
	}
	expect.Equal(t, call(t, at("/moved"), "echo", ""), "{}")
	_, err := try(t, at("/away"), "echo", "")
	expectFailure(t, err, false, "redirect", other)
	_, err = try(t, at("/sse"), "echo", "")
	expectFailure(t, err, false, "another host")
}
