package proxy_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	"codemode/internal/store"
	"codemode/internal/store/storetest"
	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
	"codemode/proxy"
	"codemode/proxy/downstream"
)

// asUser is a user of the tenant eng.
func asUser(hub *proxy.Hub, user string) *proxy.View {
	return hub.View(proxy.Caller{Tenant: "eng", ID: "user:" + user, User: user})
}

func forEng(servers ...proxy.Server) proxy.Config {
	return proxy.Config{Servers: servers, Tenants: tenants("eng", "other")}
}

// inFrontOf returns the URL of a gateway to a mock. It passes on the requests that admit allows.
func inFrontOf(t *testing.T, mock *testkit.Mock, admit func(http.ResponseWriter, *http.Request) bool) string {
	target, err := url.Parse(mock.URL)
	expect.NoError(t, err)
	gateway := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: target.Scheme, Host: target.Host})
	return testkit.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if admit(w, r) {
			gateway.ServeHTTP(w, r)
		}
	})) + target.Path
}

func TestEachUserGetsTheirOwnProcessUnlessTheTenantShares(t *testing.T) {
	team := child(t, "team")
	team.SharedInTenant = true
	hub := open(t, proxy.Options{}, forEng(child(t, "own"), team))
	pids, homes, temps := map[int]bool{}, map[string]bool{}, map[string]bool{}
	for _, view := range []*proxy.View{asUser(hub, "ada"), asUser(hub, "Ada"), asUser(hub, "../.."), as(hub, "eng")} {
		own := processOf(t, view, "own")
		pids[own.Pid], homes[strings.ToLower(own.Env["HOME"])] = true, true
		temps[own.Env["TMPDIR"]] = true
		expect.NoError(t, os.Remove(own.Env["TMPDIR"])) // it exists, and is empty
		holds(t, own.Cwd, "tenants")
		expect.Equal(t, processOf(t, view, "own").Pid, own.Pid)
		expect.Equal(t, processOf(t, view, "team").Pid, processOf(t, as(hub, "eng"), "team").Pid)
	}
	expect.Equal(t, [3]int{len(pids), len(homes), len(temps)}, [3]int{4, 4, 4})
	if processOf(t, as(hub, "other"), "team").Pid == processOf(t, as(hub, "eng"), "team").Pid {
		t.Error("two tenants have one process")
	}
}

func TestEachUserHasTheirOwnCookies(t *testing.T) {
	mock := testkit.NewMock(t)
	server := remote("s", inFrontOf(t, mock, func(w http.ResponseWriter, r *http.Request) bool {
		if r.Header.Get("Cookie") == "" {
			http.SetCookie(w, &http.Cookie{Name: "of", Value: r.Header.Get("X-User")})
		}
		return true
	}))
	server.Headers = map[string]string{"X-User": proxy.UserVariable}
	hub := open(t, proxy.Options{}, forEng(server))
	for i, user := range []string{"ada", "bob", "ada"} {
		text(t, asUser(hub, user), "s/echo", "")
		expect.Equal(t, mock.Calls()[i].Header.Get("Cookie"), "of="+user)
	}
	fails[*proxy.Failure](t, as(hub, "eng"), callOf("s/echo", ""), "this caller is no user", "--user")
	report := hub.Check(t.Context())
	holds(t, strings.Join(report.Warnings, "\n"), "s was not checked")
}

func TestATenantsSignInServesItsUsersOnlyWhenShared(t *testing.T) {
	server := remote("s", testkit.NewOAuthMock(t).URL)
	hub := open(t, proxy.Options{}, forEng(server))
	expect.NoError(t, hub.Login(t.Context(), "eng", "s", func(url string) { go testkit.Visit(t, url) }))
	text(t, as(hub, "eng"), "s/echo", "")
	if _, err := asUser(hub, "ada").Call(t.Context(), callOf("s/echo", "")); !errors.Is(err, downstream.ErrLogin) {
		t.Errorf("got %v", err)
	}
	expect.Equal(t, ids(discovered(t, asUser(hub, "ada")).Tools()), "")

	server.SharedInTenant = true
	apply(t, hub, forEng(server))
	text(t, asUser(hub, "ada"), "s/echo", "")
}

func TestWhatOneUsersResultsTeachStaysTheirs(t *testing.T) {
	server := remote("s", testkit.NewMock(t).URL)
	server.Shared = true
	options := proxy.Options{Store: storetest.Open(t, store.Options{})}
	first := open(t, options, forEng(server))
	text(t, asUser(first, "ada"), "s/echo", `{"merger":1}`)
	shapeFor := func(view *proxy.View) string {
		known := discovered(t, view)
		return known.Signature(known.Tool("s", "echo"))
	}
	holds(t, shapeFor(asUser(first, "bob"))+shapeFor(as(first, "eng")), "!merger")
	expect.NoError(t, first.Close())

	second := open(t, options, forEng(server))
	testkit.Eventually(t, "the shape is read", func() bool { return strings.Contains(shapeFor(asUser(second, "ada")), "merger") })
	holds(t, shapeFor(asUser(second, "bob"))+shapeFor(as(second, "eng")), "!merger")
}

func TestAServersHealthIsThatOfItsUsersConnections(t *testing.T) {
	servers := fleet{list: func(_ context.Context, spec downstream.Spec) (*downstream.Listing, error) {
		if spec.Args[0] == "bob" {
			return nil, errors.New("it crashed")
		}
		return listingOf("echo"), nil
	}}
	server := command("s")
	server.Args = []string{proxy.UserVariable}
	hub := open(t, servers.options(), forEng(server))
	stateAfter := func(view *proxy.View) downstream.State {
		discovered(t, view)
		return slices.Collect(hub.Health([]string{"eng"}))[0].State
	}
	expect.Equal(t, stateAfter(as(hub, "eng")), downstream.NotStarted)
	expect.Equal(t, stateAfter(asUser(hub, "bob")), downstream.Failed)
	expect.Equal(t, stateAfter(asUser(hub, "ada")), downstream.Connected)
}

func TestAnOperatorSeesTheToolsThatOnlyAUserCanList(t *testing.T) {
	server := command("s")
	server.Args = []string{proxy.UserVariable}
	hub := open(t, new(fleet).options(), forEng(server))
	discovered(t, asUser(hub, "ada"))
	expect.Equal(t, [2]int{len(hub.Inspect("eng")[0].Tools), len(hub.Inspect("other")[0].Tools)}, [2]int{1, 0})
}

func TestUsersShareOneDiscoveryAndOneCatalog(t *testing.T) {
	// The tenant's own keys see a further tool, as they would in a session that has unlocked it.
	servers := fleet{list: func(_ context.Context, spec downstream.Spec) (*downstream.Listing, error) {
		if spec.Name == "named" && !strings.Contains(spec.Dir, "users") {
			return listingOf("echo", "unlocked"), nil
		}
		return listingOf("echo"), nil
	}}
	named := command("named")
	named.Args = []string{proxy.TenantVariable}
	hub := open(t, servers.options(), forEng(command("plain"), named))
	text(t, as(hub, "eng"), "named/unlocked", "")
	first := discovered(t, asUser(hub, "first"))
	expect.Equal(t, ids(first.Tools()), "named/echo plain/echo")
	for _, user := range numbered("u", 500) {
		if tools := discovered(t, asUser(hub, user)).Tools(); &tools[0] != &first.Tools()[0] {
			t.Fatalf("%s has a copy", user)
		}
	}
	expect.Equal(t, servers.dialled.Load(), 3)
}

func TestIdleProcessesMakeRoomAndBusyOnesDoNot(t *testing.T) {
	type busy struct{}
	entered, release := make(chan struct{}), make(chan struct{})
	servers := fleet{call: func(ctx context.Context) error {
		if ctx.Value(busy{}) != nil {
			entered <- struct{}{}
			<-release
		}
		return nil
	}}
	config := forEng(command("s"))
	config.Processes = 3
	hub := open(t, servers.options(), config)
	var calls sync.WaitGroup
	keepBusy := func(user string) {
		calls.Go(func() {
			if _, err := asUser(hub, user).Call(context.WithValue(t.Context(), busy{}, true), callOf("s/echo", "")); err != nil {
				t.Error(err)
			}
		})
		<-entered
	}
	keepBusy("busy")
	text(t, asUser(hub, "older"), "s/echo", "")
	text(t, asUser(hub, "newer"), "s/echo", "")
	keepBusy("late")
	keepBusy("newer")
	expect.Equal(t, [2]int32{servers.dialled.Load(), servers.open.Load()}, [2]int32{4, 3})

	fails[*proxy.Failure](t, asUser(hub, "older"), callOf("s/echo", ""), "all 3 are busy", "capacity.processes")
	close(release)
	calls.Wait()
	text(t, asUser(hub, "older"), "s/echo", "")
	expect.Equal(t, servers.open.Load(), 3)
}

func TestACrowdNeverPassesTheLimitOfProcesses(t *testing.T) {
	var servers fleet
	servers.call = func(context.Context) error {
		if open := servers.open.Load(); open > 10 {
			t.Errorf("%d processes run", open)
		}
		return nil
	}
	config := forEng(command("s"))
	config.Processes = 10
	hub := open(t, servers.options(), config)
	var calls sync.WaitGroup
	for _, user := range numbered("u", 30) {
		for range 4 {
			calls.Go(func() {
				// On a slow machine a call may wait too long for a place, and is then told so.
				if _, err := asUser(hub, user).Call(t.Context(), callOf("s/echo", "")); err != nil {
					holds(t, err.Error(), "capacity.processes")
				}
			})
		}
	}
	calls.Wait()
}

func TestAUserCanSignInToAServerThatOnlyAGlobReaches(t *testing.T) {
	config := forEng(remote("wiki", testkit.NewOAuthMock(t).URL))
	config.Tenants = map[string]proxy.Tenant{"eng": {Tools: []string{"*/echo"}}}
	hub := open(t, proxy.Options{}, config)
	expect.Equal(t, failure[*proxy.Failure](t, asUser(hub, "ada"), callOf("wiki/echo", "")).SignIn, "wiki")
	bob := asUser(hub, "bob")
	testkit.Eventually(t, "a search offers the sign-in", func() bool { return discovered(t, bob).Server("wiki") != nil })
	_, found := bob.Lookup("wiki")
	expect.Equal(t, found, true)
	expect.Equal(t, strings.Join(bob.AwaitingSignIn(), " "), "wiki")
	fails[*proxy.UnknownName](t, as(hub, "eng"), callOf("wiki/echo", ""))
}

func TestUsersWhoStayAwayAreForgotten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var servers fleet
		lasting := command("lasting")
		lasting.Idle = 1000 * time.Hour
		// A connection's logger lives for as long as the pool remembers its user.
		var loggers sync.Map
		hub := open(t, proxy.Options{DataDir: t.TempDir(), Dial: func(spec downstream.Spec, host downstream.Host) downstream.Conn {
			loggers.LoadOrStore(host.User, weak.Make(host.Logger))
			return servers.dial(spec, host)
		}}, forEng(command("s"), lasting))
		hub.Discover()
		for _, user := range []string{"gone", "here"} {
			text(t, asUser(hub, user), "s/echo", "")
		}
		text(t, asUser(hub, "keeping"), "lasting/echo", "")
		for range 9 {
			time.Sleep(24 * time.Hour)
			text(t, asUser(hub, "here"), "s/echo", "")
		}
		runtime.GC()
		for user, remembered := range map[string]bool{"gone": false, "here": true, "keeping": true} {
			logger, _ := loggers.Load(user)
			expect.Equal(t, fmt.Sprint(user, logger.(weak.Pointer[slog.Logger]).Value() != nil), fmt.Sprint(user, remembered))
		}
		text(t, asUser(hub, "gone"), "s/echo", "")
	})
}
