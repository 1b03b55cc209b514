package proxy

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"codemode/proxy/downstream"
	"codemode/proxy/policy"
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
	servers := ownedServers(g.policy)
	report := Report{Servers: make([]ServerState, len(servers))}
	var checks sync.WaitGroup
	for i, server := range servers {
		checks.Go(func() { report.Servers[i] = h.checkServer(ctx, g, server.Access, server.tenant) })
	}
	checks.Wait()
	for i, state := range report.Servers {
		switch {
		case state.Listing != nil || state.Status.Error != "" || state.Disabled:
		case servers[i].NamesUser:
			report.warn("%s was not checked, since only a user's request fills in its %s", state.Name, UserVariable)
		default:
			report.warn("%s was not checked, since it refuses requests without its forwardHeaders", state.Name)
		}
		if state.Listing == nil || state.Disabled {
			continue
		}
		for _, flaw := range state.Listing.Flaws {
			// A saved script is the user's own to mend, as a server's flaws are not.
			if problem := state.Name + "/" + flaw; servers[i].Scripts == "" {
				report.warn("%s: %s", state.Name, flaw)
			} else if !slices.Contains(report.Problems, problem) {
				report.Problems = append(report.Problems, problem)
			}
		}
	}
	report.checkSettings(g.policy, h.listings(servers))
	return report
}

func (h *Hub) checkServer(ctx context.Context, g *generation, server *policy.Access, tenant string) ServerState {
	var err error
	if !server.Disabled {
		running := h.pool.Server(server.Server, Owner{Tenant: tenant})
		err = running.Refresh(ctx, false)
		if running.NeedsCaller(err) {
			err = nil
		}
	}
	state := h.describe(g, server, tenant)
	if err != nil && state.Status.Error == "" {
		state.Status.State, state.Status.Error = downstream.Failed, h.redactor.Text(err.Error())
	}
	return state
}

func (r *Report) warn(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(r.Warnings, warning) {
		r.Warnings = append(r.Warnings, warning)
	}
}
