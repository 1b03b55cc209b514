package pool

import (
	"errors"
	"maps"
	"slices"

	"codemode/proxy/downstream"
	"codemode/proxy/policy"
)

// TenantsServer names a server as one tenant has it.
type TenantsServer struct{ Tenant, Server string }

// UsersStates sums up the connections of each tenant's users: Connected if one works, else Failed if
// one has failed through no fault of its user's, else NotStarted.
func (p *Pool) UsersStates() map[TenantsServer]downstream.State {
	p.mu.RLock()
	servers := slices.Collect(maps.Values(p.servers))
	p.mu.RUnlock()
	states := map[TenantsServer]downstream.State{}
	for _, s := range servers {
		key := TenantsServer{s.owner.Tenant, s.name}
		if s.owner.User == "" || states[key] == downstream.Connected {
			continue
		}
		status := s.status()
		fault := s.known().Fault
		usersFault := s.problem != nil || status.Authorization == downstream.AuthMissing ||
			errors.Is(fault, downstream.ErrHeaders) || errors.Is(fault, errUserEnvFile)
		if status.State == downstream.Connected || status.State == downstream.Failed && !usersFault {
			states[key] = status.State
		} else if states[key] == "" {
			states[key] = downstream.NotStarted
		}
	}
	return states
}

// NeedsCaller reports whether an attempt failed only for want of a user, or of forwarded headers.
// That is no fault of the server's.
func (s *Server) NeedsCaller(fault error) bool {
	return errors.Is(fault, policy.ErrNoUser) || errors.Is(fault, downstream.ErrHeaders) && !s.forwards()
}
