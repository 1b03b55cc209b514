package pool

import (
	"maps"

	"codemode/proxy/policy"
)

// Forget retires the Servers of those of the users who have no open connection, and returns those users.
func (p *Pool) Forget(users map[policy.Owner]bool) (forgotten map[policy.Owner]bool) {
	userOf := func(s *Server) policy.Owner { return policy.Owner{Tenant: s.owner.Tenant, User: s.owner.User} }
	p.mu.Lock()
	defer p.mu.Unlock()
	forgotten = maps.Clone(users)
	for _, s := range p.servers {
		if s.connection.current() != nil {
			delete(forgotten, userOf(s))
		}
	}
	for _, s := range p.servers {
		if forgotten[userOf(s)] {
			p.remove(s)
		}
	}
	return forgotten
}
