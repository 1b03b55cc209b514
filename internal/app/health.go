package app

import (
	"context"
	"errors"
	"fmt"
	"time"

	"codemode/metrics"
	"codemode/proxy"
	"codemode/proxy/downstream"
)

// Ready says why a run could not be served now, or is nil.
func (a *App) Ready(ctx context.Context) error {
	if err := a.Store.Ping(ctx); err != nil {
		return fmt.Errorf("the store does not answer: %w", err)
	}
	if a.Audit.Failing() {
		return errors.New("the store answers, but takes no writes; its disk may be full")
	}
	return a.Runtime.Ready(ctx)
}

// state is what the gauges show. It also brings the counters up to date, as far as a second allows.
func (a *App) state() metrics.State {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	a.Audit.Count(ctx)
	load := a.Runtime.Stats()
	state := metrics.State{Running: load.Running, Waiting: load.Waiting, Queued: load.Queued, IdleEngines: load.IdleEngines,
		MemoryUsed: load.MemoryUsed, MemoryCapacity: load.MemoryCapacity, Tenants: a.Config().TenantNames()}
	if !a.Config().HasTenants() {
		state.Tenants = []string{proxy.DefaultTenant}
	}
	for server := range a.Hub.Health(state.Tenants) {
		health := metrics.ServerState{Tenant: server.Tenant, Server: server.Server, Status: string(server.State),
			Down: server.State == downstream.Failed, Tools: server.Tools}
		if server.Disabled {
			health.Status, health.Down = "disabled", false
		}
		state.Servers = append(state.Servers, health)
	}
	return state
}
