package proxy

import (
	"cmp"
	"iter"
	"strings"

	"codemode/catalog"
	"codemode/proxy/downstream"
	"codemode/proxy/policy"
	"codemode/proxy/pool"
)

// ServerState is a server as an operator sees it. Its slices and its Listing are shared: do not change them.
type ServerState struct {
	Name string
	// Tenant is the tenant that was asked about. Own is set for a server that it brought.
	Tenant string
	Own    bool
	// Kind is "stdio", "http", "openapi" or "scripts".
	Kind        string
	Description string
	Disabled    bool
	// ByTenant is set when the settings differ by tenant, so that only a tenant's state has a listing.
	ByTenant bool
	// Isolated is set when each tenant has a connection of its own, whose Status only its own state has.
	Isolated bool
	// NamesUser is set when only a user's connection can work, and Forwards when that may be so.
	NamesUser, Forwards bool
	Status              downstream.Status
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
	// Budget is in force. BudgetSet says that the user chose it.
	Budget    Budget
	BudgetSet bool
}

// Inspect describes the servers of a tenant or of TopLevel, by name. It reads the store, and starts none.
func (h *Hub) Inspect(tenant string) (states []ServerState) {
	g := h.generation()
	for _, server := range g.policy.ServersOf(tenant) {
		states = append(states, h.describe(g, server, tenant))
	}
	return states
}

func (h *Hub) describe(g *generation, server *policy.Access, tenant string) ServerState {
	state := ServerState{
		Name: server.Name, Tenant: tenant, Own: server.Own, Kind: kindOf(server.Spec),
		Description: server.Description, Disabled: server.Disabled,
		ByTenant: server.Sharing == policy.ByTenant, Isolated: server.Sharing.Isolated(),
		NamesUser: server.NamesUser, Forwards: server.ForwardHeaders != nil,
	}
	state.Status = h.pool.Status(server.Server, Owner{Tenant: tenant})
	state.Status.Error = h.redactor.Text(state.Status.Error)
	state.Status.Stderr = h.redactor.Text(state.Status.Stderr)

	h.pool.ReadCache(server.Server, Owner{Tenant: tenant})
	known := h.pool.Known(server.Server, Owner{Tenant: tenant})
	if known.Listing == nil && tenant != TopLevel {
		// Without a list, an operator could switch off no tool of a server that answers only to users.
		known = pool.Known{Listing: h.pool.UsersListing(server.Server, tenant), Cached: true}
	}
	if known.Listing == nil {
		return state
	}
	state.Listing, state.Cached = &known.Listing.Listing, known.Cached
	state.Description = cmp.Or(server.Description, known.Listing.Description)
	described := g.describeTools(server, known.Listing)
	state.Tools, state.Unlisted = described.tools, described.unlisted
	return state
}

func kindOf(spec downstream.Spec) string {
	switch {
	case spec.Scripts != "":
		return "scripts"
	case spec.OpenAPI != "":
		return "openapi"
	case spec.Command != "":
		return "stdio"
	}
	return "http"
}

// toolStates is the part of a ServerState that is costly to work out, and that many tenants have in common.
type toolStates struct {
	listing  *pool.Listing
	tools    []ToolState
	unlisted []string
}

type toolStatesKey struct {
	server *policy.Server
	globs  string
}

func (g *generation) describeTools(server *policy.Access, listing *pool.Listing) *toolStates {
	key := toolStatesKey{server.Server, strings.Join(server.Globs, "\n")}
	if last, ok := g.toolStates.Load(key); ok && last.(*toolStates).listing == listing {
		return last.(*toolStates)
	}
	states := &toolStates{listing: listing, unlisted: server.Unlisted(listing.Tools)}
	for _, tool := range listing.Tools {
		if server.Covers(tool) {
			state := ToolState{Tool: tool, Disabled: !server.Enables(tool), Excluded: server.Excludes(tool)}
			state.Budget, state.BudgetSet = g.policy.Budget(server.Server, tool)
			states.tools = append(states.tools, state)
		}
	}
	g.toolStates.Store(key, states)
	return states
}

// Health is the little that the metrics show of a tenant's server.
type Health struct {
	Tenant, Server string
	Disabled       bool
	State          downstream.State
	// Tools counts those that the tenant's globs match, the disabled ones too.
	Tools int
}

// Health yields how the servers of some tenants stand. Unlike Inspect it uses only what is in
// memory, and is cheap enough for every server of a thousand tenants.
func (h *Hub) Health(tenants []string) iter.Seq[Health] {
	return func(yield func(Health) bool) {
		g := h.generation()
		shared, ofUsers := map[*policy.Server]downstream.State{}, h.pool.UsersStates()
		for _, tenant := range tenants {
			for _, server := range g.policy.ServersOf(tenant) {
				state, ok := shared[server.Server]
				if !ok {
					state = withUsers(h.pool.Status(server.Server, Owner{Tenant: tenant}), ofUsers[pool.TenantsServer{Tenant: tenant, Server: server.Name}])
				}
				if !server.Sharing.Isolated() {
					shared[server.Server] = state
				}
				tools := countTools(server, h.pool.Known(server.Server, Owner{Tenant: tenant}).Listing)
				if !yield(Health{tenant, server.Name, server.Disabled, state, tools}) {
					return
				}
			}
		}
	}
}

// withUsers returns how a server stands for a tenant whose users' connections are in a state, or have none.
// Such a tenant need not sign in itself.
func withUsers(own downstream.Status, users downstream.State) downstream.State {
	if users == downstream.Connected || users != "" && (own.State == downstream.NotStarted || own.Authorization == downstream.AuthMissing) {
		return users
	}
	return own.State
}

func countTools(server *policy.Access, listing *pool.Listing) (count int) {
	if listing == nil {
		return 0
	}
	if server.Whole {
		return len(listing.Tools)
	}
	for _, tool := range listing.Tools {
		if server.Covers(tool) {
			count++
		}
	}
	return count
}
