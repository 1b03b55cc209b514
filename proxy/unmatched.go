package proxy

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"codemode/catalog"
	"codemode/catalog/texts"
	"codemode/proxy/policy"
	"codemode/proxy/pool"
)

// Unmatched describes the settings that have no effect, such as a gate that matches no tool. It goes
// by the tools that are known so far, and starts nothing.
func (h *Hub) Unmatched() []string {
	g := h.generation()
	return unmatchedIn(g.policy, h.listings(ownedServers(g.policy)))
}

func unmatchedIn(p *policy.Policy, servers []listedServer) []string {
	var report Report
	report.checkSettings(p, servers)
	return append(report.Problems, report.Warnings...)
}

// logUnmatched logs each such setting once for each configuration, as soon as a listing shows it.
func (h *Hub) logUnmatched() {
	const gather = 100 * time.Millisecond
	var last *generation
	var lastServers []listedServer
	var logged []string
	h.changes.Follow(h.ctx, 0, gather, func() {
		g := h.generation()
		servers := h.listings(ownedServers(g.policy))
		if g != last {
			logged = nil
		} else if slices.Equal(servers, lastServers) {
			return
		}
		found := unmatchedIn(g.policy, servers)
		for _, text := range found {
			if !slices.Contains(logged, text) {
				h.log.Warn("a setting has no effect", "problem", text)
			}
		}
		last, lastServers, logged = g, servers, found
	})
}

// listedServer is a server of the top level, or a tenant's if it differs by tenant.
type listedServer struct {
	*policy.Access
	tenant string
	// listing is nil while its tools are not known.
	listing *pool.Listing
}

func ownedServers(p *policy.Policy) (servers []listedServer) {
	for _, tenant := range append([]string{TopLevel}, p.TenantNames()...) {
		for _, server := range p.ServersOf(tenant) {
			if (server.Sharing == policy.ByTenant) == (tenant != TopLevel) {
				servers = append(servers, listedServer{Access: server, tenant: tenant})
			}
		}
	}
	return servers
}

// listings fills in what is known of the servers' tools.
func (h *Hub) listings(servers []listedServer) []listedServer {
	for i, server := range servers {
		servers[i].listing = h.pool.Known(server.Server, Owner{Tenant: server.tenant}).Listing
	}
	return servers
}

func (r *Report) checkSettings(p *policy.Policy, servers []listedServer) {
	for _, server := range servers {
		if server.listing != nil && !server.Disabled {
			r.checkLists(server)
		}
	}
	for i, g := range p.Gates {
		where := fmt.Sprintf("gates[%d] (%s)", i, g.Code)
		r.Problems = append(r.Problems, newGlobCheck(servers, policy.Forbidding, true).faults(where+" tools", g.Tools)...)
		r.Problems = append(r.Problems, newGlobCheck(servers, policy.Allowing, false).faults(where+" after", g.After)...)
		if g.Skill != "" && !slices.ContainsFunc(p.Config.Skills, func(skill *catalog.Skill) bool { return skill.Name == g.Skill }) {
			r.warn("%s: there is no skill %q", where, g.Skill)
		}
	}
	allowed := newGlobCheck(servers, policy.Allowing, true)
	r.Problems = append(r.Problems, allowed.faults("pinned", p.Config.Pinned)...)
	for _, name := range p.TenantNames() {
		tenant := p.Config.Tenants[name]
		r.Warnings = append(r.Warnings, allowed.faults("tenants."+name+".tools", tenant.Tools)...)
		if len(tenant.Tools) == 0 {
			r.warn("tenants.%s.tools is empty, which allows nothing", name)
			continue
		}
		for _, server := range tenant.Servers {
			if len(policy.Reaching(tenant.Tools, server.Name)) == 0 {
				r.warn("tenants.%s cannot use its own server %q; add %q to its tools", name, server.Name, server.Name+"/*")
			}
		}
	}
}

func (r *Report) checkLists(server listedServer) {
	for _, name := range server.Unlisted(server.listing.Tools) {
		names := server.listing.All.Names()
		// A name that is simply gone is harmless, but a slip leaves on what was meant to be off.
		meant := texts.Nearest(name, names)
		if !slices.Contains(server.DisabledTools, name) || len(meant) == 0 || !server.Enables(server.listing.All.Tool(meant[0])) {
			r.warn("%s: its settings name %q, which matches none of its tools%s", server.Name, name, policy.Suggestion(name, names))
			continue
		}
		problem := fmt.Sprintf("%s: disabledTools has %q, which matches no tool, and %s is still enabled; correct or remove it", server.Name, name, meant[0])
		if !slices.Contains(r.Problems, problem) {
			r.Problems = append(r.Problems, problem)
		}
	}
}

// globCheck finds the globs of one kind of setting that match no tool.
type globCheck struct {
	servers []listedServer
	reading policy.Reading
	// orDisabled lets a disabled tool count.
	orDisabled bool
	// verdicts holds the fault of each glob so far, or "", since many tenants have the same.
	verdicts map[string]string
}

func newGlobCheck(servers []listedServer, reading policy.Reading, orDisabled bool) globCheck {
	return globCheck{servers, reading, orDisabled, map[string]string{}}
}

func (c globCheck) faults(where string, globs []string) (faults []string) {
	for _, glob := range globs {
		if _, known := c.verdicts[glob]; !known {
			c.verdicts[glob] = c.fault(glob)
		}
		if fault := c.verdicts[glob]; fault != "" {
			faults = append(faults, where+": "+fault)
		}
	}
	return faults
}

// fault gives a server that has not answered the benefit of the doubt.
func (c globCheck) fault(glob string) string {
	var ids []string
	for _, server := range c.servers {
		if !policy.Reaches(glob, server.Name) {
			continue
		}
		if server.listing == nil || strings.Contains(glob, "resources/") && catalog.Match(glob, server.Name+"/"+ReadTool) {
			return ""
		}
		for _, tool := range server.listing.Tools {
			if !c.orDisabled && (server.Disabled || !server.Enables(tool)) {
				continue
			}
			if c.reading.Matches(glob, tool) {
				return ""
			}
			ids = append(ids, tool.ID())
		}
	}
	return fmt.Sprintf("%q matches no tool%s", glob, policy.Suggestion(glob, ids))
}
