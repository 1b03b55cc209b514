package proxy_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"codemode/internal/store"
	"codemode/internal/store/storetest"
	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
	"codemode/proxy"
	"codemode/proxy/downstream"
)

func TestCachedCatalogServesSearchOnly(t *testing.T) {
	kept := storetest.Open(t, store.Options{})
	server := command("s")
	start := func(tools ...string) (*proxy.Hub, *fleet) {
		servers := &fleet{list: func(context.Context, downstream.Spec) (*downstream.Listing, error) { return listingOf(tools...), nil }}
		hub := open(t, proxy.Options{Store: kept, Dial: servers.dial}, serving(server))
		hub.Discover()
		return hub, servers
	}
	hub, _ := start("old")
	discovered(t, hub.View(local))
	_ = hub.Close()

	hub, servers := start("new")
	if got := ids(discovered(t, hub.View(local)).Tools()); got != "s/old" || servers.dialled.Load() != 0 || !hub.Inspect("")[0].Cached {
		t.Fatalf("got %q after %d starts", got, servers.dialled.Load())
	}
	fails[*proxy.UnknownName](t, hub.View(local), callOf("s/old", ""))
	holds(t, ids(discovered(t, hub.View(local)).Tools()), "s/new", "!s/old")
	_ = hub.Close()

	server.Env = map[string]string{"TOOLSET": "a-private-value"}
	hub, _ = start("other")
	holds(t, ids(discovered(t, hub.View(local)).Tools()), "s/other")
	_ = hub.Close()

	stored, err := kept.Listing(t.Context(), "", server.Identity())
	if err != nil || strings.Contains(fmt.Sprintf("%s", stored), "a-private-value") {
		t.Fatalf("got %s, %v", stored, err)
	}
	stored.Listed = time.Now().Add(-25 * time.Hour)
	expect.NoError(t, kept.SaveListing(t.Context(), "", server.Identity(), *stored))
	hub, _ = start("fresh")
	testkit.Eventually(t, "a day-old catalog is refreshed", func() bool { return ids(discovered(t, hub.View(local)).Tools()) == "s/fresh" })
}

func TestSilentServersHoldUpNothing(t *testing.T) {
	servers := fleet{list: func(ctx context.Context, spec downstream.Spec) (*downstream.Listing, error) {
		if strings.HasPrefix(spec.Name, "silent") {
			<-ctx.Done()
		}
		return listingOf("echo"), ctx.Err()
	}}
	config := serving(command("quick"))
	for _, name := range numbered("silent", 12) {
		config.Servers = append(config.Servers, command(name))
	}
	hub := open(t, servers.options(), config)
	hub.Discover()
	view := hub.View(local)
	testkit.Eventually(t, "the quick server is listed", func() bool { return ids(view.Catalog(t.Context(), 0).Tools()) == "quick/echo" })
	text(t, view, "quick/echo", "")

	const wait = 300 * time.Millisecond
	began := time.Now()
	first := view.Catalog(t.Context(), wait)
	if time.Since(began) < wait || first.Server("silent3").Unavailable != "still starting" {
		t.Errorf("after %s: %+v", time.Since(began), first.Server("silent3"))
	}
	began = time.Now()
	for range 100 {
		if view.Catalog(t.Context(), wait) != first {
			t.Fatal("the catalog was built again")
		}
	}
	if time.Since(began) > 50*wait {
		t.Error("later searches waited again")
	}
}

func TestABrokenServerIsWaitedForByOneProcess(t *testing.T) {
	kept := storetest.Open(t, store.Options{})
	start := func(servers ...proxy.Server) *proxy.View {
		slow := &fleet{list: func(ctx context.Context, spec downstream.Spec) (*downstream.Listing, error) {
			if spec.Name == "silent" && len(spec.Args) == 0 {
				<-ctx.Done()
			}
			time.Sleep(50 * time.Millisecond)
			return listingOf("echo"), ctx.Err()
		}}
		return open(t, proxy.Options{Store: kept, Dial: slow.dial}, serving(servers...)).View(local)
	}
	silent := command("silent")
	expect.Equal(t, ids(start(silent).ExpectedCatalog(100*time.Millisecond).Tools()), "")
	// Another wait for it would outlast the test.
	expect.Equal(t, ids(start(silent, command("new")).ExpectedCatalog(time.Hour).Tools()), "new/echo")
	silent.Args = []string{"--mended"}
	expect.Equal(t, ids(start(silent).ExpectedCatalog(time.Hour).Tools()), "silent/echo")
}

func TestSixHundredServers(t *testing.T) {
	var servers fleet
	var config proxy.Config
	for _, name := range numbered("s", 600) {
		config.Servers = append(config.Servers, command(name))
	}
	view := open(t, servers.options(), config).View(local)
	if got := len(discovered(t, view).Tools()); got != 600 {
		t.Errorf("found %d tools", got)
	}
	testkit.Eventually(t, "most processes end after discovery", func() bool { return servers.open.Load() <= 32 })
	text(t, view, "s599/echo", "")
}

func TestFailedDiscoveryIsRetriedAndAnnounced(t *testing.T) {
	var servers fleet
	servers.list = func(context.Context, downstream.Spec) (*downstream.Listing, error) {
		if servers.listed.Load() == 1 {
			return nil, errors.New("not up yet")
		}
		return listingOf("echo"), nil
	}
	hub := open(t, servers.options(), serving(command("s")))
	var announced atomic.Value
	hub.OnChange(func() { announced.Store(ids(hub.View(local).Catalog(t.Context(), 0).Tools())) })
	hub.Discover()
	testkit.Eventually(t, "the tools are announced", func() bool { return announced.Load() == "s/echo" })
}

func TestAnnouncedChangeIsFollowed(t *testing.T) {
	mock := testkit.NewMock(t)
	view := open(t, proxy.Options{}, serving(remote("mock", mock.URL))).View(local)
	echo := discovered(t, view).Tool("mock", "echo")
	testkit.Eventually(t, "the new tool is found", func() bool {
		mock.MCP.AddTool(mcp.NewTool("late"), func(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return mcp.NewToolResultText("here"), nil
		})
		return discovered(t, view).Tool("mock", "late") != nil
	})
	if text(t, view, "mock/late", "") != "here" || discovered(t, view).Tool("mock", "echo") != echo {
		t.Error("the new tool does not work, or an unchanged one was replaced")
	}
}

func TestCallAfterAnAnnouncementSeesTheNewList(t *testing.T) {
	var version atomic.Int32
	servers := fleet{list: func(context.Context, downstream.Spec) (*downstream.Listing, error) {
		return listingOf(fmt.Sprint("v", version.Load())), nil
	}}
	view := open(t, servers.options(), serving(command("s"))).View(local)
	for i := range 20 {
		text(t, view, fmt.Sprint("s/v", i), "")
		version.Add(1)
		host, _ := servers.hosts.Load("s")
		host.(downstream.Host).Changed()
	}
}

func TestReloadKeepsUnchangedProcesses(t *testing.T) {
	same, edited := child(t, "same"), child(t, "edited")
	hub := open(t, proxy.Options{}, serving(same, edited))
	view := hub.View(local)
	kept, replaced := processOf(t, view, "same").Pid, processOf(t, view, "edited").Pid

	same.DisabledTools, edited.Args = []string{"echo"}, []string{"--new"}
	apply(t, hub, serving(same, edited))
	fails[*proxy.UnknownName](t, view, callOf("same/echo", ""))
	if processOf(t, view, "same").Pid != kept || processOf(t, view, "edited").Pid == replaced {
		t.Error("the wrong process was replaced")
	}
}

func TestRemovedServerFinishesItsCall(t *testing.T) {
	entered, proceed := make(chan struct{}), make(chan struct{})
	servers := fleet{call: func(context.Context) error { close(entered); <-proceed; return nil }}
	hub := open(t, servers.options(), serving(command("s")))
	done := make(chan error)
	go func() {
		_, err := hub.View(local).Call(t.Context(), callOf("s/echo", ""))
		done <- err
	}()
	<-entered
	apply(t, hub, serving())
	fails[*proxy.UnknownName](t, hub.View(local), callOf("s/echo", ""))
	if servers.open.Load() != 1 {
		t.Error("closed in mid-call")
	}
	close(proceed)
	expect.NoError(t, <-done)
	testkit.Eventually(t, "the connection ends", func() bool { return servers.open.Load() == 0 })
}

func TestToolDisabledWhileItsServerStartsIsNotCalled(t *testing.T) {
	var hub *proxy.Hub
	off := command("s")
	off.DisabledTools = []string{"echo"}
	servers := fleet{list: func(context.Context, downstream.Spec) (*downstream.Listing, error) {
		return listingOf("echo", "other"), hub.Apply(serving(off))
	}}
	hub = open(t, servers.options(), serving(command("s")))
	fails[*proxy.UnknownName](t, hub.View(local), callOf("s/echo", ""))
}

func TestReloadsDropNoCallAndLeakNoConnection(t *testing.T) {
	var servers fleet
	version := func(n int) proxy.Config {
		server := command("s")
		server.Args = []string{fmt.Sprint(n % 3)}
		return serving(server)
	}
	hub := open(t, servers.options(), version(0))
	hub.Discover()
	var callers sync.WaitGroup
	var calls atomic.Int32
	for range 4 {
		callers.Go(func() {
			for calls.Add(1) < 4000 {
				if _, err := hub.View(local).Call(t.Context(), callOf("s/echo", "")); err != nil {
					t.Error(err)
				}
				hub.View(local).Servers()
			}
		})
	}
	for n := 0; n < 300 && calls.Load() < 4000; n++ {
		apply(t, hub, version(n))
		time.Sleep(100 * time.Microsecond)
	}
	callers.Wait()
	_ = hub.Close()
	if left := servers.open.Load(); left != 0 {
		t.Errorf("%d connections are still open", left)
	}
}

func TestEditedDocumentReplacesItsCachedCatalog(t *testing.T) {
	dir := t.TempDir()
	write := func(operation string) {
		testkit.WriteFiles(t, dir, map[string]string{"api.json": `{"openapi":"3.0.3","info":{"title":"Shop","version":"1"},
			"paths":{"/items":{"get":{"operationId":"` + operation + `","responses":{"200":{"description":"OK"}}}}}}`})
	}
	options := proxy.Options{Store: storetest.Open(t, store.Options{})}
	config := serving(proxy.Server{Spec: downstream.Spec{Name: "shop", OpenAPI: filepath.Join(dir, "api.json"), BaseURL: "https://shop.example"}})
	write("first")
	hub := open(t, options, config)
	discovered(t, hub.View(local))
	_ = hub.Close()

	hub = open(t, options, config)
	view := hub.View(local)
	holds(t, ids(discovered(t, view).Tools()), "shop/first")
	expect.Equal(t, fmt.Sprint(config.Documents()), "["+filepath.Join(dir, "api.json")+"]")
	write("afterwards")
	apply(t, hub, config)
	testkit.Eventually(t, "the edit shows", func() bool { return ids(discovered(t, view).Tools()) == "shop/afterwards" })
}

func TestAProbeIsNotRestartedForAChangeThatItAnnouncesAtEachStart(t *testing.T) {
	var servers fleet
	var announcedAt atomic.Int32
	servers.list = func(context.Context, downstream.Spec) (*downstream.Listing, error) {
		if start := servers.dialled.Load(); announcedAt.Swap(start) != start {
			host, _ := servers.hosts.Load("s")
			host.(downstream.Host).Changed()
		}
		return listingOf("echo"), nil
	}
	config := serving(command("s"))
	config.Tenants = map[string]proxy.Tenant{}
	open(t, servers.options(), config).Discover()
	testkit.Eventually(t, "the probe lists again and ends", func() bool { return servers.listed.Load() >= 2 && servers.open.Load() == 0 })
	if starts := servers.dialled.Load(); starts != 1 {
		t.Errorf("the server was started %d times", starts)
	}
}
