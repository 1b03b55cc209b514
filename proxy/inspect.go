package proxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"codemode/catalog"
	"codemode/proxy/downstream"
)

// ServerState is a server as an operator sees it. Its slices and its Listing are shared: do not change them.
type ServerState struct {
	Name string
	// Tenant is the tenant that was asked about. Own is set for a server that it brought.
	Tenant string
	Own    bool
	// Key is Server.Key.
	Key string
	// Kind is "stdio", "http" or "openapi".
	Kind        string
	Description string
	Disabled    bool
	// ByTenant is set when the settings differ by tenant, so that only a tenant's state has a listing.
	ByTenant bool
	// Isolated is set when each tenant has a connection of its own, whose Status only its own state has.
	Isolated bool
	Status   downstream.Status
	// Listing is nil when the tools are not known. Cached is set unless a running server has confirmed it.
	Listing *downstream.Listing
	Cached  bool
	// Tools holds those that the tenant's globs match, the disabled ones too.
	Tools []ToolState
	// Unlisted holds the entries of disabledTools, enabledTools and budgets that match no tool.
	Unlisted []string
}

// ToolState is a tool with the settings in force on it.
type ToolState struct {
	Tool     *catalog.Tool
	Disabled bool
	// Excluded is set when DisabledTools or EnabledTools disable it, whatever SwitchedOff says.
	Excluded bool
	// Budget is in force. It is DefaultBudget unless BudgetSet says that the user chose it.
	Budget        Budget
	DefaultBudget Budget
	BudgetSet     bool
}

// Inspect describes the servers of a tenant, or with "" those of the top level, by name. It starts none.
func (h *Hub) Inspect(tenant string) []ServerState {
	p := h.policy.Load()
	if tenant != "" && p.tenants[tenant] == nil {
		return nil
	}
	var states []ServerState
	for _, entry := range p.entriesOf(tenant) {
		states = append(states, h.describe(p, entry, tenant))
	}
	return states
}

func (h *Hub) describe(p *policy, entry *entry, tenant string) ServerState {
	state := ServerState{
		Name: entry.Name, Tenant: tenant, Own: entry.own, Key: entry.key, Kind: kindOf(entry.Spec),
		Description: entry.Description, Disabled: entry.Disabled, ByTenant: entry.byTenant, Isolated: entry.isolated,
	}
	source := h.source(entry, tenant)
	state.Status = source.status()
	var listing *listing
	if source.probe != nil && source.latest() == nil {
		listing = source.probe.describe(&state)
		if probed := source.probe.status(); state.Status.State == downstream.NotStarted && probed.State == downstream.Failed {
			state.Status = probed
		}
	}
	if listing == nil {
		listing = source.describe(&state)
	}
	if listing == nil {
		return state
	}
	state.Listing, state.Description = &listing.Listing, cmp.Or(entry.Description, listing.Description)
	globs := []string{"*"}
	if t := p.tenants[tenant]; t != nil {
		globs = reaching(t.Tools, entry.Name)
	}
	described := p.describeTools(entry, listing, globs)
	state.Tools, state.Unlisted = described.tools, described.unlisted
	return state
}

// description is the part of a ServerState that is costly to work out.
type description struct {
	listing  *listing
	tools    []ToolState
	unlisted []string
}

// describeTools remembers its answer, since each scrape of the metrics asks for every tenant.
func (p *policy) describeTools(entry *entry, l *listing, globs []string) *description {
	key := hashOf(globs)
	if known, ok := entry.descriptions.Load(key); ok && known.(*description).listing == l {
		return known.(*description)
	}
	d := &description{listing: l}
	for _, tool := range l.Tools {
		if catalog.MatchAny(globs, tool.ID()) {
			state := ToolState{Tool: tool, Disabled: !entry.enables(tool.Name), Excluded: !entry.admits(tool.Name), DefaultBudget: p.defaultBudget(tool)}
			if state.Budget, state.BudgetSet = entry.chosenBudget(tool); !state.BudgetSet {
				state.Budget = state.DefaultBudget
			}
			d.tools = append(d.tools, state)
		}
	}
	for i, glob := range slices.Concat(entry.DisabledTools, entry.EnabledTools, slices.Sorted(maps.Keys(entry.Budgets))) {
		matches := func(tool *catalog.Tool) bool {
			return catalog.Match(glob, tool.Name) || i < len(entry.DisabledTools) && catalog.Match(strings.ToLower(glob), strings.ToLower(tool.Name))
		}
		if l.all.byName()[glob] == nil && !slices.ContainsFunc(l.Tools, matches) && !slices.Contains(d.unlisted, glob) {
			d.unlisted = append(d.unlisted, glob)
		}
	}
	entry.descriptions.Store(key, d)
	return d
}

// describe fills in the age of the source's listing, and returns it.
func (s *source) describe(state *ServerState) *listing {
	s.loaded()
	s.mu.Lock()
	defer s.mu.Unlock()
	state.Cached = s.listing != nil && !s.live
	return s.listing
}

func (s *source) status() downstream.Status {
	s.mu.Lock()
	conn, fault, starting := s.conn, s.fault, s.attempt != nil
	s.mu.Unlock()
	var status downstream.Status
	if conn != nil {
		status = conn.Status()
	}
	switch {
	case s.id.disabled:
	case s.entry.Problem != "":
		status.State, status.Error = downstream.Failed, s.entry.Problem
	case fault != nil:
		status.State, status.Error = downstream.Failed, cmp.Or(status.Error, fault.Error())
	case starting && conn == nil:
		status.State = downstream.Starting
	}
	if errors.Is(fault, downstream.ErrLogin) {
		status.Authorization = downstream.AuthMissing
	}
	status.State, status.Authorization = cmp.Or(status.State, downstream.NotStarted), cmp.Or(status.Authorization, downstream.AuthNotNeeded)
	status.Error, status.Stderr = s.hub.Redact(status.Error), s.hub.Redact(status.Stderr)
	return status
}

// Refresh lists a tenant's server again, or with "" the top level's, starting it if need be.
func (h *Hub) Refresh(ctx context.Context, tenant, server string) error {
	source, err := h.find(tenant, server)
	if err != nil {
		return err
	}
	attempt := source.refresh()
	attempt.urge()
	_, err = attempt.wait(ctx)
	return source.failure(err)
}

// find returns the source that an operator names.
func (h *Hub) find(tenant, server string) (*source, error) {
	p := h.policy.Load()
	if tenant != "" && p.tenants[tenant] == nil {
		return nil, fmt.Errorf("there is no tenant %q%s", tenant, suggestion(tenant, p.levels()))
	}
	var names []string
	for _, entry := range p.entriesOf(tenant) {
		switch {
		case entry.Name != server:
			names = append(names, entry.Name)
		case entry.Disabled:
			return nil, fmt.Errorf("the server %q is disabled; enable it first", server)
		case entry.byTenant && tenant == "":
			return nil, fmt.Errorf("the settings of %q differ by tenant; name a tenant", server)
		default:
			return h.source(entry, tenant), nil
		}
	}
	return nil, fmt.Errorf("there is no server %q%s", server, suggestion(server, names))
}

// levels returns "" for the top level, and then the tenants by name.
func (p *policy) levels() []string {
	return append([]string{""}, slices.Sorted(maps.Keys(p.config.Tenants))...)
}
