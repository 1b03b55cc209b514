package proxy_test

import (
	"bytes"
	"context"
	"log/slog"
	"testing"

	"codemode/catalog"
	"codemode/internal/store"
	"codemode/internal/store/storetest"
	"codemode/internal/testkit"
	"codemode/proxy"
	"codemode/proxy/downstream"
)

func TestEverySpellingReachesItsOwnTool(t *testing.T) {
	view := open(t, proxy.Options{}, serving(remote("my-mock", testkit.NewMock(t).URL))).View(local)
	for spelling, tool := range map[string]string{
		"my_mock/get_user": "get_user", "my-mock/get-user": "get-user", "my_mock/get_sum": "get-sum",
		"my-mock/issues/create": "issues/create", "my_mock/issues_create": "issues/create", "my_mock/_2fa": "2fa",
	} {
		if got := text(t, view, spelling, ""); got != tool {
			t.Errorf("%s reached %s", spelling, got)
		}
	}
	fails[*proxy.UnknownName](t, view, callOf("my_mok/echo", ""), "my-mock")
	fails[*proxy.UnknownName](t, view, callOf("my_mock/ecko", ""), "echo")
}

func TestSharedSpellingReachesNeitherServer(t *testing.T) {
	var servers fleet
	view := open(t, servers.options(), serving(command("a-b"), command("a.b"))).View(local)
	fails[*proxy.UnknownName](t, view, callOf("a_b/echo", ""), "a-b", "a.b", "codemode.call")
}

func TestDisabledToolDoesNotExist(t *testing.T) {
	mock := testkit.NewMock(t)
	some, few, off := remote("some", mock.URL), remote("few", mock.URL), remote("off", mock.URL)
	some.DisabledTools, few.EnabledTools, off.Disabled = []string{"push", "get_*"}, []string{"echo"}, true
	view := open(t, proxy.Options{}, serving(some, few, off)).View(local)

	holds(t, ids(discovered(t, view).Tools()), "some/write", "few/echo", "!some/push", "!few/write", "!off/")
	fails[*proxy.UnknownName](t, view, callOf("some/push", `{"branch":"x"}`))
	fails[*proxy.UnknownName](t, view, callOf("some/pusch", ""), "!push")
	fails[*proxy.UnknownName](t, view, callOf("some/get_user", ""))
	fails[*proxy.UnknownName](t, view, callOf("few/write", `{"item":"x"}`))
	fails[*proxy.UnknownName](t, view, callOf("of/echo", ""), "!off")
	if calls := mock.Calls(); len(calls) > 0 {
		t.Errorf("sent %v", calls)
	}
}

func TestBadArgumentsAreNotSent(t *testing.T) {
	mock := testkit.NewMock(t)
	view := open(t, proxy.Options{}, serving(remote("mock", mock.URL))).View(local)
	fails[*proxy.BadArguments](t, view, callOf("mock/write", `{}`), "item is required", "item: string", "mock.write.unchecked(")
	fails[*proxy.BadArguments](t, view, callOf("mock/write", `{"item":{"a":1}}`), ".text(")
	fails[*proxy.BadArguments](t, view, callOf("mock/odd_schema", `{"slug":"-x"}`), "slug")
	if calls := mock.Calls(); len(calls) > 0 {
		t.Errorf("sent %v", calls)
	}
	if args := `{"id":18446744073709551615}`; text(t, view, "mock/echo", args) != args {
		t.Error("a large integer changed on its way")
	}
}

func TestBudgets(t *testing.T) {
	const heavy, none = proxy.Budget(10_000), proxy.NoBudget
	want := map[string]proxy.Budget{
		"read_file": heavy, "get_file_contents": heavy, "git_log": heavy, "getJobLogs": heavy, "show_commit_diff": heavy,
		"readJSONFile": heavy, "download_file": heavy, "directory_tree": heavy, "read_repository": heavy,
		"web_search": none, "brave_web_search": none, "fetch": none, "fetch_page": none, "deep_research": none, "ask_model": none,
		"login": 0, "catalog": 0, "log_in": 0, "get_blog": 0, "dialog": 0, "different": 0, "task": 0, "search_issues": 0,
		"fetch_issues": 0, "write_file": 0, "delete_logs": 0, "get_file_info": 0, "list_files": 0, "set_log_level": 0,
		"my_log": 300, "my_fetch_page": 300, "my_diff": none,
	}
	servers := fleet{list: func(context.Context, downstream.Spec) (*downstream.Listing, error) {
		listing := listingOf()
		for name := range want {
			listing.Tools = append(listing.Tools, listingOf(name).Tools...)
		}
		return listing, nil
	}}
	server := command("s")
	server.Budgets = map[string]proxy.Budget{"my_*": 300, "my_diff": none}
	config := serving(server)
	hub := open(t, servers.options(), config)
	check := func(want map[string]proxy.Budget) {
		t.Helper()
		for name, budget := range want {
			if reply, err := hub.View(local).Call(t.Context(), callOf("s/"+name, "")); err != nil || reply.Budget != budget {
				t.Errorf("%s: got %+v, %v; want %d", name, reply, err, budget)
			}
		}
	}
	check(want)
	config.DefaultBudgets = []proxy.BudgetPattern{{Glob: "*log*", Budget: 7}}
	apply(t, hub, config)
	check(map[string]proxy.Budget{"login": 7, "read_file": 0, "my_log": 300})
}

func TestErrorCodeNamesItsSkill(t *testing.T) {
	config := serving(remote("mock", testkit.NewMock(t).URL))
	config.Skills = []*catalog.Skill{{Name: "release", Description: "Use when a server answers change_not_approved."}}
	reply, err := open(t, proxy.Options{}, config).View(local).Call(t.Context(), callOf("mock/fail", `{"message":"409 change_not_approved"}`))
	if err != nil || !reply.Result.IsError || reply.Skill != "release" {
		t.Fatalf("got %+v, %v", reply, err)
	}
}

func TestShapesAreLearnedAndKeptPerTenant(t *testing.T) {
	config := serving(remote("mock", testkit.NewMock(t).URL))
	config.Tenants = map[string]proxy.Tenant{"a": {Tools: []string{"*"}}, "b": {Tools: []string{"*"}}}
	options := proxy.Options{Store: storetest.Open(t, store.Options{})}
	hub := open(t, options, config)
	text(t, hub.View(proxy.Caller{Tenant: "a"}), "mock/echo", `{"salary":98765}`)
	_ = hub.Close()

	hub = open(t, options, config)
	for tenant, word := range map[string]string{"a": "salary", "b": "!salary"} {
		tools := discovered(t, hub.View(proxy.Caller{Tenant: tenant}))
		holds(t, tools.Signature(tools.Tool("mock", "echo")), word, "!98765")
	}
}

func TestSecretsStayOutOfMessages(t *testing.T) {
	const secret = "s3cr<et>/token"
	var log bytes.Buffer
	absent := proxy.Server{Spec: downstream.Spec{Name: "absent", Command: "no-such-program-" + secret}}
	config := serving(remote("mock", testkit.NewMock(t).URL), absent)
	config.Secrets = []string{secret}
	hub := open(t, proxy.Options{Logger: slog.New(slog.NewTextHandler(&log, nil))}, config)
	view := hub.View(local)

	fails[*proxy.Failure](t, view, callOf("absent/x", ""), "no-such-program", "!s3cr")
	holds(t, text(t, view, "mock/fail", `{"message":"bad key `+secret+`"}`), "bad key", "!s3cr")
	holds(t, discovered(t, view).Server("absent").Unavailable, "no-such-program", "!s3cr")
	holds(t, hub.Inspect("")[0].Status.Error, "no-such-program", "!s3cr")
	_ = hub.Close()
	holds(t, log.String(), "no-such-program", "!s3cr")
}

func TestPinned(t *testing.T) {
	config := serving(remote("mock", testkit.NewMock(t).URL))
	config.Pinned = []string{"mock/echo", "mock/write", "mock/echo"}
	hub := open(t, proxy.Options{}, config)
	for readOnly, want := range map[bool]string{false: "mock/echo mock/write", true: "mock/echo"} {
		if got := ids(hub.View(proxy.Caller{ReadOnly: readOnly}).Pinned(t.Context())); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestDisabledToolsTakesAClientsSpelling(t *testing.T) {
	server := remote("mock", testkit.NewMock(t).URL)
	server.DisabledTools = []string{"Issues_Create"}
	fails[*proxy.UnknownName](t, open(t, proxy.Options{}, serving(server)).View(local), callOf("mock/issues/create", ""))
}
