package proxy_test

import (
	"context"
	"log/slog"
	"strings"
	"testing"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
	"codemode/proxy"
	"codemode/proxy/downstream"
)

func listing(names ...string) *fleet {
	return &fleet{list: func(context.Context, downstream.Spec) (*downstream.Listing, error) { return listingOf(names...), nil }}
}

func TestARestrictionHoldsUnderEverySpelling(t *testing.T) {
	for spelling, tool := range map[string]string{
		"API-post-search": "API-post-search", "API_post_search": "API-post-search", "API_post_*": "API-post-search",
		"a_b-c": "a.b-c", "a_b_c": "a.b-c", "issues_create": "issues/create", "_2fa": "2fa",
	} {
		servers := listing(tool, "other")
		view := func(config proxy.Config, caller proxy.Caller) *proxy.View {
			hub := open(t, servers.options(), config)
			discovered(t, hub.View(caller))
			expect.Equal(t, strings.Join(hub.Unmatched(), "\n"), "")
			return hub.View(caller)
		}
		id := "my-srv/" + tool
		denying := command("my-srv")
		denying.DisabledTools = []string{spelling}
		expect.Equal(t, ids(discovered(t, view(serving(denying), local)).Tools()), "my-srv/other")

		config := serving(command("my-srv"))
		config.Tenants = map[string]proxy.Tenant{"a": {Tools: []string{id}}}
		config.Gates = []proxy.Gate{{Tools: []string{"my_srv/" + spelling}, Code: "shut"}}
		tenant := view(config, proxy.Caller{Tenant: "a"})
		tools := discovered(t, tenant)
		expect.Equal(t, ids(tools.Tools()), id)
		holds(t, tools.Signature(tools.Tools()[0]), "shut")
		fails[*proxy.Refusal](t, tenant, callOf(id, ""), "shut")
	}
}

func TestAnEntryAllowsOnlyWhatItPlainlyNames(t *testing.T) {
	servers := listing("get_sum", "get-secret", "a.b-c", "2fa")
	allowed := func(config proxy.Config, caller proxy.Caller) string {
		tools := discovered(t, open(t, servers.options(), config).View(caller)).Tools()
		return strings.ReplaceAll(ids(tools), "my-srv/", "")
	}
	ofTenant := func(glob string) string {
		config := serving(command("my-srv"))
		config.Tenants = map[string]proxy.Tenant{"a": {Tools: []string{glob}}}
		return allowed(config, proxy.Caller{Tenant: "a"})
	}
	for entry, want := range map[string]string{
		"get_*": "get_sum", "get-*": "get-secret", "get_secret": "get-secret", "a_b_c": "a.b-c", "_2fa": "2fa",
		"get-sum": "", "get.secret": "", "GET_SUM": "", "a_b-c": "", "*_secret": "",
	} {
		server := command("my-srv")
		server.EnabledTools = []string{entry}
		expect.Equal(t, allowed(serving(server), local), want)
		expect.Equal(t, ofTenant("my-srv/"+entry), want)
	}
	for glob, want := range map[string]string{
		"my_srv.get_secret": "get-secret", "*/get_secret": "", "my_*": "", "my_*/get_sum": "", "MY-*": "", "*get_*": "get_sum",
	} {
		expect.Equal(t, ofTenant(glob), want)
	}
}

func TestAGateFindsItsServerUnderEverySpelling(t *testing.T) {
	config := serving(command("my-srv"), command("console"), command("other"))
	hub := open(t, listing("get-sum", "read-me").options(), config)
	view := hub.View(local)
	for glob, server := range map[string]string{
		"my_srv.get_sum": "my-srv", "my_srv.*": "my-srv", "My_*/get_sum": "my-srv", "my_srv*": "my-srv", "console_/GET_SUM": "console",
	} {
		config.Gates = []proxy.Gate{{Tools: []string{glob}, After: []string{"other.read_me"}}}
		apply(t, hub, config)
		fails[*proxy.Refusal](t, view, callOf(server+"/get-sum", ""), "other.read_me")
		text(t, view, "other/get-sum", "")
		expect.NoError(t, view.Finished(t.Context(), "run", []string{"other/read-me"}))
		text(t, view, server+"/get-sum", "")
	}
}

func TestAnExactNameDoesNotReachItsLookalike(t *testing.T) {
	servers := listing("get_user", "get-user")
	off, on := command("a-b"), command("a_b")
	off.DisabledTools, on.EnabledTools = []string{"get_user"}, []string{"get_user"}
	config := serving(off, on)
	config.Tenants = map[string]proxy.Tenant{"one": {Tools: []string{"a_b/*"}}}
	hub := open(t, servers.options(), config)
	expect.Equal(t, ids(discovered(t, hub.View(local)).Tools()), "a-b/get-user a_b/get_user")
	expect.Equal(t, ids(discovered(t, hub.View(proxy.Caller{Tenant: "one"})).Tools()), "a_b/get_user")
}

// lines is a log that a test can wait on.
type lines chan string

func (l lines) Write(line []byte) (int, error) {
	l <- string(line)
	return len(line), nil
}

func TestASettingThatMatchesNoToolIsLoggedUnasked(t *testing.T) {
	log := make(lines, 100)
	options := listing("push").options()
	options.Logger = slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelWarn}))
	config := serving(command("git"))
	config.Gates = []proxy.Gate{{Tools: []string{"git/psuh"}}}
	hub := open(t, options, config)
	hub.Discover()
	logged := func() bool { return len(log) > 0 }
	testkit.Eventually(t, "the listing shows the slip", logged)
	holds(t, <-log, "git/psuh", "did you mean git/push?")

	config = serving(command("git"))
	config.Servers[0].DisabledTools = []string{"pusch"}
	apply(t, hub, config)
	testkit.Eventually(t, "the reload shows the slip", logged)
	holds(t, <-log, "pusch", "push is still enabled")
}
