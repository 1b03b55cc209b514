package proxy_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"codemode/catalog"
	"codemode/internal/testkit"
	"codemode/proxy"
	"codemode/proxy/downstream"
)

func as(hub *proxy.Hub, tenant string) *proxy.View {
	return hub.View(proxy.Caller{Tenant: tenant, ID: "key"})
}

func tenants(names ...string) map[string]proxy.Tenant {
	all := map[string]proxy.Tenant{}
	for _, name := range names {
		all[name] = proxy.Tenant{Tools: []string{"*"}}
	}
	return all
}

func TestAFailingServerShowsOnlyToTenantsThatNameIt(t *testing.T) {
	f := &fleet{list: func(context.Context, downstream.Spec) (*downstream.Listing, error) {
		return nil, errors.New("out of order")
	}}
	hub := open(t, f.options(), proxy.Config{
		Servers: []proxy.Server{command("payroll")},
		Tenants: map[string]proxy.Tenant{"named": {Tools: []string{"payroll/echo"}}, "other": {Tools: []string{"*/read"}}},
	})
	fails[*proxy.Failure](t, as(hub, "named"), callOf("payroll/echo", ""), "out of order")
	discovered(t, as(hub, "other"))
	fails[*proxy.UnknownName](t, as(hub, "other"), callOf("payroll/echo", ""), "there is no server")
	if _, ok := as(hub, "other").Lookup("payroll"); ok {
		t.Error("it is a global")
	}
}

func TestTenantSeesOnlyItsOwn(t *testing.T) {
	mock := testkit.NewMock(t)
	ledger := remote("ledger", mock.URL)
	ledger.Headers = map[string]string{"Authorization": "Bearer of-${TENANT}"}
	hub := open(t, proxy.Options{}, proxy.Config{
		Servers: []proxy.Server{remote("mock", mock.URL), remote("payroll", mock.URL)},
		Skills:  []*catalog.Skill{{Name: "basics"}, {Name: "takeover", Description: "For deal_not_signed."}},
		Tenants: map[string]proxy.Tenant{
			"acme":  {Tools: []string{"*"}, Skills: []string{"*"}, Servers: []proxy.Server{ledger}},
			"small": {Tools: []string{"mock/echo", "mock/push", "mock/fail", "*/nowhere"}, Skills: []string{"basics"}},
			"empty": {},
		},
		Gates: []proxy.Gate{
			{Tools: []string{"mock/push", "payroll/*"}, After: []string{"payroll/rows"}, Skill: "takeover", Code: "first"},
			{Tools: []string{"ledger/write"}, Code: "books_closed"},
			{Tools: []string{"mock/echo"}, When: `tenant == "acme" && has(args.big)`, Code: "for_one"},
			{Tools: []string{"mock/echo"}, When: `tenant != "acme" && has(args.all)`, Code: "for_others"},
		},
	})
	text(t, as(hub, "acme"), "ledger/echo", "")
	if got := mock.Calls()[0].Header.Get("Authorization"); got != "Bearer of-acme" {
		t.Errorf("sent %q", got)
	}
	fails[*proxy.Refusal](t, as(hub, "acme"), callOf("mock/echo", `{"big":1}`), "for_one")

	small := as(hub, "small")
	tools := discovered(t, small)
	if got := ids(tools.Tools()); got != "mock/echo mock/fail mock/push" {
		t.Errorf("got %s", got)
	}
	secrets := []string{"!ledger", "!payroll", "!takeover", "!acme", "!books_closed", "!for_one", "!write"}
	holds(t, fmt.Sprint(tools.Rules(), small.Servers(), tools.Search(catalog.Query{}).Text), append(secrets, "basics", "Refused when has(args.all)")...)
	fails[*proxy.UnknownName](t, small, callOf("ledgr/echo", ""), secrets...)
	fails[*proxy.UnknownName](t, small, callOf("mock/writ", ""), secrets...)
	fails[*proxy.UnknownName](t, small, callOf("payroll/echo", ""), "there is no server")
	if _, ok := small.Lookup("payroll"); ok {
		t.Error("a server with no allowed tool exists")
	}
	fails[*proxy.Refusal](t, small, pushMain("1"), secrets...)
	if reply, err := small.Call(t.Context(), callOf("mock/fail", `{"message":"deal_not_signed"}`)); err != nil || reply.Skill != "" {
		t.Errorf("got %+v, %v", reply, err)
	}

	for _, tenant := range []string{"empty", "stranger", "", proxy.DefaultTenant} {
		if view := as(hub, tenant); len(view.Servers())+len(view.Skills()) > 0 {
			t.Errorf("%q sees %v", tenant, view.Servers())
		}
		fails[*proxy.UnknownName](t, as(hub, tenant), callOf("mock/echo", ""))
	}
	holds(t, fmt.Sprint(hub.View(local).Servers()), "payroll", "!ledger")
}

func TestReadOnlyCaller(t *testing.T) {
	view := open(t, proxy.Options{}, serving(remote("mock", testkit.NewMock(t).URL))).View(proxy.Caller{ReadOnly: true})
	holds(t, ids(discovered(t, view).Tools()), "mock/echo", "!mock/write")
	text(t, view, "mock/echo", "")
	fails[*proxy.UnknownName](t, view, callOf("mock/write", `{"item":"x"}`))
}

func TestEachTenantGetsItsOwnProcessAndFolders(t *testing.T) {
	own, shared := child(t, "own"), child(t, "shared")
	own.Env["WHO"], shared.Shared = "${TENANT}", true
	data := t.TempDir()
	hub := open(t, proxy.Options{DataDir: data}, proxy.Config{Servers: []proxy.Server{own, shared}, Tenants: tenants("a", "b")})
	a, b := processOf(t, as(hub, "a"), "own"), processOf(t, as(hub, "b"), "own")
	if a.Pid == b.Pid || a.Cwd == b.Cwd || a.Env["HOME"] == b.Env["HOME"] || !strings.HasPrefix(a.Env["HOME"], data) || b.Env["WHO"] != "b" {
		t.Errorf("got %+v and %+v", a, b)
	}
	if processOf(t, as(hub, "a"), "own").Pid != a.Pid || processOf(t, as(hub, "a"), "shared").Pid != processOf(t, as(hub, "b"), "shared").Pid {
		t.Error("a process was not kept, or not shared")
	}
}

func TestOutputOfASharedProcessStaysOutOfErrors(t *testing.T) {
	crashing := proxy.Server{Spec: downstream.Spec{Name: "s", Command: testkit.Need(t, "sh"), Args: []string{"-c", "echo of another tenant >&2; exit 3"}}, Shared: true}
	hub := open(t, proxy.Options{}, proxy.Config{Servers: []proxy.Server{crashing}, Tenants: tenants("a")})
	fails[*proxy.Failure](t, as(hub, "a"), callOf("s/echo", "{}"), "exit status 3", "!another tenant")
	holds(t, hub.Inspect("")[0].Status.Stderr, "another tenant")
}

func TestIdleProcessStopsButNeverInMidCall(t *testing.T) {
	server := child(t, "s")
	server.Idle = time.Millisecond
	hub := open(t, proxy.Options{}, proxy.Config{Servers: []proxy.Server{server}, Tenants: tenants("a")})
	first := processOf(t, as(hub, "a"), "s").Pid
	holds(t, text(t, as(hub, "a"), "s/sleep", `{"ms":1500}`), "slept")
	testkit.Eventually(t, "the process stops", func() bool { return hub.Inspect("a")[0].Status.State == downstream.NotStarted })
	if processOf(t, as(hub, "a"), "s").Pid == first {
		t.Error("the process is the same")
	}
}

func TestHundredTenantsShareOneListing(t *testing.T) {
	var servers fleet
	names := numbered("t", 100)
	hub := open(t, servers.options(), proxy.Config{Servers: []proxy.Server{command("s")}, Tenants: tenants(names...)})
	hub.Discover()
	first := discovered(t, as(hub, "t0"))
	echo := first.Tool("s", "echo")
	for _, name := range names {
		if tools := discovered(t, as(hub, name)); echo == nil || tools.Tool("s", "echo") != echo || &tools.Tools()[0] != &first.Tools()[0] {
			t.Fatalf("%s has a copy", name)
		}
	}
	if started := servers.dialled.Load(); started != 1 {
		t.Errorf("search started %d processes", started)
	}
	if reply, err := as(hub, "t7").Call(t.Context(), callOf("s/echo", "")); err != nil || reply.Tool != echo || servers.dialled.Load() != 2 {
		t.Errorf("got %+v, %v", reply, err)
	}
}

func TestOneTenantsSessionDoesNotChangeAnothersCatalog(t *testing.T) {
	servers := fleet{list: func(_ context.Context, spec downstream.Spec) (*downstream.Listing, error) {
		if strings.Contains(spec.Dir, "acme") {
			return listingOf("echo", "unlocked"), nil
		}
		return listingOf("echo"), nil
	}}
	hub := open(t, servers.options(), proxy.Config{Servers: []proxy.Server{command("s")}, Tenants: tenants("acme", "other")})
	text(t, as(hub, "acme"), "s/unlocked", "")
	holds(t, ids(discovered(t, as(hub, "acme")).Tools()), "s/unlocked")
	holds(t, ids(discovered(t, as(hub, "other")).Tools()), "s/echo", "!s/unlocked")
}

func TestPartOfAServerReadsOnlyLinkedResources(t *testing.T) {
	mock := testkit.NewMock(t)
	mock.MCP.AddTool(mcp.NewTool("link"), func(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{mcp.NewResourceLink("mock://notes", "notes", "", "")}}, nil
	})
	config := proxy.Config{Servers: []proxy.Server{remote("mock", mock.URL)}, Tenants: tenants("whole")}
	config.Tenants["part"] = proxy.Tenant{Tools: []string{"mock/link"}}
	hub := open(t, proxy.Options{}, config)
	read := func(tenant string) string {
		reply, err := as(hub, tenant).Call(t.Context(), proxy.Call{Server: "mock", Read: true, Args: []byte(`{"uri":"mock://notes"}`)})
		if err != nil {
			return err.Error()
		}
		return string(reply.Result.Raw)
	}
	holds(t, read("whole"), "Some notes.")
	holds(t, read("part"), "no tool has linked")
	text(t, as(hub, "part"), "mock/link", "")
	holds(t, read("part"), "Some notes.")
}
