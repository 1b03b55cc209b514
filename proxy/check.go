package proxy

import (
	"context"
	"fmt"
	"slices"

	"codemode/catalog"
	"codemode/catalog/texts"
	"codemode/proxy/downstream"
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
	p := h.policy.Load()
	type probe struct {
		entry   *entry
		tenant  string
		attempt *attempt
	}
	var probes []probe
	for _, tenant := range p.levels() {
		for _, entry := range p.entriesOf(tenant) {
			if entry.byTenant != (tenant != "") {
				continue
			}
			next := probe{entry: entry, tenant: tenant}
			if !entry.Disabled {
				next.attempt = h.source(entry, tenant).refresh()
			}
			probes = append(probes, next)
		}
	}
	var report Report
	for _, probe := range probes {
		var err error
		if probe.attempt != nil {
			_, err = probe.attempt.wait(ctx)
		}
		state := h.describe(p, probe.entry, probe.tenant)
		if err != nil && state.Status.Error == "" {
			state.Status.State, state.Status.Error = downstream.Failed, h.Redact(err.Error())
		}
		report.addServer(state, probe.entry)
	}
	report.checkPolicy(p)
	return report
}

func (r *Report) addServer(state ServerState, entry *entry) {
	r.Servers = append(r.Servers, state)
	if state.Listing == nil || state.Disabled {
		return
	}
	for _, flaw := range state.Listing.Flaws {
		r.warn("%s: %s", state.Name, flaw)
	}
	for _, name := range state.Unlisted {
		names := toolNames(state.Listing.Tools)
		// A name that is simply gone is harmless, but a slip leaves on what was meant to be off.
		if meant := texts.Nearest(name, names); slices.Contains(entry.DisabledTools, name) && len(meant) > 0 && entry.enables(meant[0]) {
			r.Problems = append(r.Problems, fmt.Sprintf("%s: disabledTools has %q, which matches no tool, and %s is still enabled; correct or remove it", state.Name, name, meant[0]))
		} else {
			r.warn("%s: its settings name %q, which matches none of its tools%s", state.Name, name, suggestion(name, names))
		}
	}
}

func (r *Report) warn(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(r.Warnings, warning) {
		r.Warnings = append(r.Warnings, warning)
	}
}

func (r *Report) checkPolicy(p *policy) {
	for i, g := range p.gates {
		where := fmt.Sprintf("gates[%d] (%s)", i, g.Code)
		r.Problems = append(r.Problems, r.unmatched(p, where+" tools", g.Tools, true)...)
		r.Problems = append(r.Problems, r.unmatched(p, where+" after", g.After, false)...)
		if g.Skill != "" && !slices.ContainsFunc(p.config.Skills, func(skill *catalog.Skill) bool { return skill.Name == g.Skill }) {
			r.warn("%s: there is no skill %q", where, g.Skill)
		}
	}
	r.Problems = append(r.Problems, r.unmatched(p, "pinned", p.config.Pinned, true)...)
	for _, name := range p.levels()[1:] {
		tenant := p.tenants[name]
		r.Warnings = append(r.Warnings, r.unmatched(p, "tenants."+name+".tools", tenant.Tools, true)...)
		if len(tenant.Tools) == 0 {
			r.warn("tenants.%s.tools is empty, which allows nothing", name)
			continue
		}
		for _, server := range tenant.Servers {
			if len(reaching(tenant.Tools, server.Name)) == 0 {
				r.warn("tenants.%s cannot use its own server %q; add %q to its tools", name, server.Name, server.Name+"/*")
			}
		}
	}
}

// unmatched describes each glob that matches no tool. A server that did not answer gets the benefit
// of the doubt. orDisabled lets a disabled tool count.
func (r *Report) unmatched(p *policy, where string, globs []string, orDisabled bool) (faults []string) {
	for _, glob := range globs {
		var ids []string
		doubt := false
		for _, server := range r.Servers {
			if !reaches(glob, server.Name) {
				continue
			}
			if server.Listing == nil {
				doubt = true
				continue
			}
			for _, tool := range server.Listing.Tools {
				if orDisabled || !server.Disabled && p.entry(server.Tenant, server.Name).enables(tool.Name) {
					ids = append(ids, tool.ID())
				}
			}
		}
		if !doubt && !slices.ContainsFunc(ids, func(id string) bool { return catalog.Match(glob, id) }) {
			faults = append(faults, fmt.Sprintf("%s: %q matches no tool%s", where, glob, suggestion(glob, ids)))
		}
	}
	return faults
}
