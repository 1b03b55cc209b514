package proxy_test

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"codemode/internal/testkit/expect"
	"codemode/proxy"
	"codemode/proxy/downstream"
)

func TestLookingStartsNoServer(t *testing.T) {
	var servers fleet
	config := proxy.Config{Servers: []proxy.Server{command("s")}, Tenants: map[string]proxy.Tenant{"a": {Tools: []string{"s/echo"}}}}
	hub := open(t, servers.options(), config)
	view := as(hub, "a")
	_, found := view.Lookup("s")
	holds(t, fmt.Sprint(found, view.Servers(), hub.Inspect("a")[0].Status.State, slices.Collect(hub.Health([]string{"a"}))), "true [s]", "not_started")
	fails[*proxy.UnknownName](t, view, callOf("t/echo", ""))
	_ = hub.Close()
	expect.Equal(t, servers.dialled.Load(), 0)
}

func TestHealthAgreesWithInspect(t *testing.T) {
	servers := fleet{list: func(_ context.Context, spec downstream.Spec) (*downstream.Listing, error) {
		if spec.Name == "down" {
			return nil, downstream.ErrNotSent
		}
		return listingOf("echo", "other"), nil
	}}
	shared, off := command("shared"), command("off")
	shared.Shared, off.Disabled = true, true
	config := proxy.Config{Servers: []proxy.Server{command("own"), command("down"), shared, off}, Tenants: tenants("a", "b")}
	config.Tenants["part"] = proxy.Tenant{Tools: []string{"*/echo"}}
	hub := open(t, servers.options(), config)
	discovered(t, as(hub, "a"))
	text(t, as(hub, "a"), "own/echo", "")

	names := []string{"a", "b", "part"}
	var want []proxy.Health
	for _, tenant := range names {
		for _, s := range hub.Inspect(tenant) {
			want = append(want, proxy.Health{Tenant: tenant, Server: s.Name, Disabled: s.Disabled, State: s.Status.State, Tools: len(s.Tools)})
		}
	}
	got := fmt.Sprint(slices.Collect(hub.Health(names)))
	expect.Equal(t, got, fmt.Sprint(want))
	holds(t, got, "{a own false connected 2}", "{b own false not_started 2}", "{b down false failed 0}", "{part shared false connected 1}")
}

// BenchmarkHealth times the hub's part of a scrape, with 1,000 tenants and 100 servers of 20 tools.
func BenchmarkHealth(b *testing.B) {
	servers := fleet{list: func(context.Context, downstream.Spec) (*downstream.Listing, error) {
		return listingOf(numbered("tool", 20)...), nil
	}}
	names := numbered("t", 1000)
	config := proxy.Config{Tenants: tenants(names...)}
	for _, name := range numbered("s", 100) {
		config.Servers = append(config.Servers, command(name))
	}
	hub := open(b, servers.options(), config)
	discovered(b, as(hub, "t0"))
	b.ReportAllocs()
	for b.Loop() {
		tools := 0
		for health := range hub.Health(names) {
			tools += health.Tools
		}
		expect.Equal(b, tools, 1000*100*20)
	}
}
