package console

import (
	"slices"
	"strings"

	"codemode/catalog/skills"
	"codemode/proxy"
	"codemode/proxy/downstream"
)

// statesForSkills returns the top level's servers, and the tenants' wherever only they can list the tools.
func (c *Console) statesForSkills() []proxy.ServerState {
	states := c.app.Hub.Inspect("")
	listed := map[string]bool{}
	for _, state := range states {
		listed[state.Name] = state.Listing != nil
	}
	for _, tenant := range c.app.Config().TenantNames() {
		for _, state := range c.app.Hub.Inspect(tenant) {
			if state.ByTenant || !listed[state.Name] {
				states = append(states, state)
			}
		}
	}
	return states
}

// uncheckedServers tells, for each server that is on, whether no copy of it is known to work.
func uncheckedServers(states []proxy.ServerState) map[string]bool {
	unchecked := map[string]bool{}
	for _, state := range states {
		status := state.Status
		works := !status.Checked.IsZero() && !status.Checking && status.State != downstream.Failed
		if _, seen := unchecked[state.Name]; !state.Disabled && (works || !seen) {
			unchecked[state.Name] = !works
		}
	}
	return unchecked
}

func (view *skillView) markUnchecked(unchecked map[string]bool) {
	for i, tool := range view.Tools {
		server, _, _ := strings.Cut(tool.ID, "/")
		if !unchecked[server] {
			continue
		}
		if tool.State == "on" {
			view.Tools[i].State = "unknown"
		}
		if !slices.Contains(view.Unchecked, server) {
			view.Unchecked = append(view.Unchecked, server)
		}
	}
}

// checkSkills asks the servers that skills name for their tools, so that the lint is of those.
func (c *Console) checkSkills(r *request) (any, error) {
	tenant, err := c.tenant(r)
	if err != nil {
		return nil, err
	}
	states := c.statesForSkills()
	known, _ := everyTool(states)
	loaded, _ := skills.Load(c.app.Config().SkillDirs) // the list shows the problems
	named, tenantsOwn := map[string]bool{}, map[string]bool{}
	for _, skill := range loaded {
		for _, mention := range known.Mentions(skill) {
			named[mention.Server.Name] = true
		}
	}
	c.check(r, proxy.Checks{Only: named})
	if tenant != "" {
		for _, state := range states {
			if state.Tenant == tenant {
				tenantsOwn[state.Name] = named[state.Name]
			}
		}
		c.check(r, proxy.Checks{Tenant: tenant, Only: tenantsOwn})
	}
	return done{}, nil
}
