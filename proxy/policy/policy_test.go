package policy_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"codemode/catalog"
	"codemode/proxy/downstream"
	"codemode/proxy/policy"
)

func server(name string) policy.ServerConfig {
	return policy.ServerConfig{Spec: downstream.Spec{Name: name, Command: "server"}}
}

func Example() {
	p := policy.New(policy.Config{
		Servers: []policy.ServerConfig{server("git"), server("payroll")},
		Tenants: map[string]policy.TenantConfig{"acme": {Tools: []string{"git/show_*"}}},
	}, strings.Clone)
	for _, access := range p.RightsOf(policy.Caller{Tenant: "acme"}).Servers {
		for _, name := range []string{"show_diff", "push"} {
			fmt.Println(access.Name, name, access.Allows(&catalog.Tool{Server: access.Name, Name: name}))
		}
	}
	// Output:
	// git show_diff true
	// git push false
}

// Rights take short cuts, by server and through shared lists. They must agree with the plain rule.
func TestATenantHasExactlyTheToolsThatItsGlobsMatch(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	names := []string{"a", "b", "ab", "ba"}
	for range 300 {
		config := policy.Config{Tenants: map[string]policy.TenantConfig{}}
		for _, name := range names {
			config.Servers = append(config.Servers, server(name))
		}
		for _, name := range []string{"one", "two", "three"} {
			var globs []string
			for range random.IntN(3) {
				globs = append(globs, pick("a", "b", "ab", "*", "a*", "*a")+pick("/a", "/ba", "/*", "/b*", "/*b", "*"))
			}
			config.Tenants[name] = policy.TenantConfig{Tools: globs}
		}
		p := policy.New(config, strings.Clone)
		for tenant, allowed := range config.Tenants {
			caller := policy.Caller{Tenant: tenant, ReadOnly: random.IntN(2) == 0}
			tool := &catalog.Tool{Server: pick(names...), Name: pick(names...), ReadOnly: random.IntN(2) == 0}
			want := catalog.MatchAny(allowed.Tools, tool.ID()) && (tool.ReadOnly || !caller.ReadOnly)
			got := slices.ContainsFunc(p.RightsOf(caller).Servers, func(a *policy.Access) bool { return a.Name == tool.Server && a.Allows(tool) })
			if got != want {
				t.Fatalf("%+v with %q and %+v: got %v", caller, allowed.Tools, tool, got)
			}
		}
	}
}

func TestOnlyTenantsWithTheSameRulesShareACatalog(t *testing.T) {
	all := policy.TenantConfig{Tools: []string{"*"}}
	p := policy.New(policy.Config{
		Servers: []policy.ServerConfig{server("git")},
		Tenants: map[string]policy.TenantConfig{"a": all, "b": all, "staff": all, "own": {Tools: all.Tools, Servers: []policy.ServerConfig{server("x")}}},
		Gates:   []policy.GateConfig{{Tools: []string{"*"}, When: `tenant != "staff" && destructive`}},
	}, strings.Clone)
	key := func(tenant string) string { return p.RightsOf(policy.Caller{Tenant: tenant}).CatalogKey() }
	if key("a") != key("b") || key("a") == key("staff") || key("a") == key("own") || key("a") == key("stranger") {
		t.Error(key("a"), key("b"), key("staff"), key("own"), key("stranger"))
	}
}
