package pool

import (
	"cmp"
	"slices"
	"time"

	"codemode/proxy/downstream"
	"codemode/proxy/policy"
)

// Owned returns the Servers that belong to a tenant or to its users, or for policy.TopLevel to any
// tenant, in the order of their owners. It leaves out those that could serve no agent.
func (p *Pool) Owned(tenant string) (owned []*Server) {
	p.mu.RLock()
	for _, s := range p.servers {
		_, named := p.policy.Config.Tenants[s.owner.Tenant]
		lacksUser := s.settings.NamesUser && s.owner.User == ""
		if named && !s.forUsers && !lacksUser && (tenant == policy.TopLevel || s.owner.Tenant == tenant) {
			owned = append(owned, s)
		}
	}
	p.mu.RUnlock()
	slices.SortFunc(owned, func(a, b *Server) int {
		return cmp.Or(cmp.Compare(a.owner.Tenant, b.owner.Tenant), cmp.Compare(a.owner.User, b.owner.User))
	})
	return owned
}

// Describe says which server this is, whose, and how it stands.
func (s *Server) Describe() (name string, owner policy.Owner, status downstream.Status) {
	return s.name, s.owner, s.status()
}

// StopSpare ends the Server's process if it has never served a call, and so holds nobody's state.
func (s *Server) StopSpare() {
	c := s.connection
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.state == spare && c.users == 0 {
		c.stop()
	}
}

// UsersListing returns the tools that a server last listed to one of a tenant's users, or nil.
func (p *Pool) UsersListing(settings *policy.Server, tenant string) *Listing {
	if !settings.PerUser && settings.ForwardHeaders == nil {
		return nil
	}
	p.mu.RLock()
	defer p.mu.RUnlock()
	var latest *Listing
	var listedAt time.Time
	for key, s := range p.servers {
		if key.owner.Tenant != tenant || key.name != settings.Name {
			continue
		}
		s.mu.Lock()
		if s.listing != nil && !s.listedAt.Before(listedAt) {
			latest, listedAt = s.listing, s.listedAt
		}
		s.mu.Unlock()
	}
	return latest
}
