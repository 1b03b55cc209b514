package proxy

import (
	"context"
	"sync"

	"codemode/proxy/downstream"
	"codemode/proxy/policy"
	"codemode/proxy/pool"
)

// Connection is how one tenant's or one user's own connection to a server stands.
type Connection struct {
	Tenant, User string
	Status       downstream.Status
}

// Connections returns, by server, the open and the failed connections of a tenant and its users, or
// for TopLevel those of all tenants. It uses only what is in memory.
func (h *Hub) Connections(tenant string) map[string][]Connection {
	connections := map[string][]Connection{}
	for _, server := range h.pool.Owned(tenant) {
		if name, owner, status := server.Describe(); status.State != downstream.NotStarted {
			status.Error, status.Stderr = h.redactor.Text(status.Error), ""
			connections[name] = append(connections[name], Connection{owner.Tenant, owner.User, status})
		}
	}
	return connections
}

// Checks says what Recheck is to do.
type Checks struct {
	// Tenant may be TopLevel.
	Tenant string
	// Only names the servers to check. Nil means all.
	Only map[string]bool
	// Restart starts a process anew if it has served no call, which shows that it still can start.
	Restart bool
}

// Recheck asks servers for their tools, and starts them if need be. It does the same on their
// Connections. When ctx ends it returns, and the checks go on.
func (h *Hub) Recheck(ctx context.Context, wanted Checks) {
	tenant := wanted.Tenant
	chosen := func(name string) bool { return wanted.Only == nil || wanted.Only[name] }
	servers := map[*pool.Server]bool{}
	for _, server := range h.generation().policy.ServersOf(tenant) {
		needsOwner := server.NamesUser || server.Sharing == policy.ByTenant && tenant == TopLevel
		if !server.Disabled && !needsOwner && chosen(server.Name) {
			servers[h.pool.Server(server.Server, Owner{Tenant: tenant})] = true
		}
	}
	for _, server := range h.pool.Owned(tenant) {
		// Forwarded headers are for their caller's requests alone.
		if name, owner, status := server.Describe(); status.State != downstream.NotStarted && owner.Forwarded.IsZero() && chosen(name) {
			servers[server] = true
		}
	}
	var checks sync.WaitGroup
	for server := range servers {
		if wanted.Restart {
			server.StopSpare()
		}
		checks.Go(func() { _ = server.Refresh(ctx, false) }) // Its status says how that went.
	}
	checks.Wait()
}
