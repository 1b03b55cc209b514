package proxy

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"codemode/catalog"
	"codemode/catalog/texts"
	"codemode/proxy/downstream"
	"codemode/proxy/policy"
	"codemode/proxy/pool"
)

// Report is what Check found.
type Report struct {
	// Servers holds the top level's servers, then those that differ by tenant. A server that does
	// not work has Status.Error.
	Servers []ServerState
	// Problems are faults of the policy, such as a gate that matches no tool.
	Problems []string
	// Warnings are settings with no effect, and tools that were left out.
	Warnings []string
}

// Check connects to each enabled server and says what is wrong. A server that has not answered when
// ctx ends counts as failed.
func (h *Hub) Check(ctx context.Context) Report {
	g := h.generation()
	var report Report
	var servers []*policy.Access
	for _, tenant := range append([]string{TopLevel}, g.policy.TenantNames()...) {
		for _, server := range g.policy.ServersOf(tenant) {
			if (server.Sharing == policy.ByTenant) == (tenant != TopLevel) {
				servers = append(servers, server)
				report.Servers = append(report.Servers, ServerState{Tenant: tenant})
			}
		}
	}
	var checks sync.WaitGroup
	for i, server := range servers {
		checks.Go(func() { report.Servers[i] = h.checkServer(ctx, g, server, report.Servers[i].Tenant) })
	}
	checks.Wait()
	for i, server := range servers {
		report.checkTools(report.Servers[i], server.Server)
	}
	report.checkPolicy(g.policy)
	return report
}

func (h *Hub) checkServer(ctx context.Context, g *generation, server *policy.Access, tenant string) ServerState {
	var err error
	if !server.Disabled {
		err = h.pool.Server(server.Server, tenant).Refresh(ctx, false)
	}
	state := h.describe(g, server, tenant)
	if err != nil && state.Status.Error == "" {
		state.Status.State, state.Status.Error = downstream.Failed, h.redactor.Text(err.Error())
	}
	return state
}

func (r *Report) checkTools(state ServerState, server *policy.Server) {
	if state.Listing == nil || state.Disabled {
		return
	}
	for _, flaw := range state.Listing.Flaws {
		r.warn("%s: %s", state.Name, flaw)
	}
	for _, name := range state.Unlisted {
		names := pool.NewToolSet(state.Listing.Tools).Names()
		// A name that is simply gone is harmless, but a slip leaves on what was meant to be off.
		meant := texts.Nearest(name, names)
		if slices.Contains(server.DisabledTools, name) && len(meant) > 0 && server.Enables(meant[0]) {
			r.Problems = append(r.Problems, fmt.Sprintf("%s: disabledTools has %q, which matches no tool, and %s is still enabled; correct or remove it", state.Name, name, meant[0]))
		} else {
			r.warn("%s: its settings name %q, which matches none of its tools%s", state.Name, name, policy.Suggestion(name, names))
		}
	}
}

func (r *Report) warn(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(r.Warnings, warning) {
		r.Warnings = append(r.Warnings, warning)
	}
}

func (r *Report) checkPolicy(p *policy.Policy) {
	for i, g := range p.Gates {
		where := fmt.Sprintf("gates[%d] (%s)", i, g.Code)
		r.Problems = append(r.Problems, r.unmatched(p, where+" tools", g.Tools, true)...)
		r.Problems = append(r.Problems, r.unmatched(p, where+" after", g.After, false)...)
		if g.Skill != "" && !slices.ContainsFunc(p.Config.Skills, func(skill *catalog.Skill) bool { return skill.Name == g.Skill }) {
			r.warn("%s: there is no skill %q", where, g.Skill)
		}
	}
	r.Problems = append(r.Problems, r.unmatched(p, "pinned", p.Config.Pinned, true)...)
	for _, name := range p.TenantNames() {
		tenant := p.Config.Tenants[name]
		r.Warnings = append(r.Warnings, r.unmatched(p, "tenants."+name+".tools", tenant.Tools, true)...)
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

// unmatched describes each glob that matches no tool. A server that did not answer gets the benefit
// of the doubt. orDisabled lets a disabled tool count.
func (r *Report) unmatched(p *policy.Policy, where string, globs []string, orDisabled bool) (faults []string) {
	for _, glob := range globs {
		var ids []string
		doubt := false
		for _, server := range r.Servers {
			if !policy.Reaches(glob, server.Name) {
				continue
			}
			if server.Listing == nil {
				doubt = true
				continue
			}
			if strings.Contains(glob, "resources/") {
				ids = append(ids, server.Name+"/"+ReadTool)
			}
			for _, tool := range server.Listing.Tools {
				if orDisabled || !server.Disabled && p.Server(server.Tenant, server.Name).Enables(tool.Name) {
					ids = append(ids, tool.ID())
				}
			}
		}
		if !doubt && !slices.ContainsFunc(ids, func(id string) bool { return catalog.Match(glob, id) }) {
			faults = append(faults, fmt.Sprintf("%s: %q matches no tool%s", where, glob, policy.Suggestion(glob, ids)))
		}
	}
	return faults
}
