package proxy

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"codemode/catalog"
	"codemode/proxy/gate"
	"codemode/proxy/policy"
)

// DiscoveryWait is how long a first search waits for servers whose tools are not known yet.
const DiscoveryWait = 10 * time.Second

// View is the servers, tools and skills that exist for one caller. Only the methods that take a
// context may start a server or wait. It is safe for concurrent use.
type View struct {
	hub    *Hub
	caller Caller
	// forwarded is nil while there are no headers to forward.
	forwarded atomic.Pointer[Forwarded]
	// groups replace the caller's, once a run is resumed.
	groups atomic.Pointer[gate.Groups]
}

// View returns what exists for a caller. It is cheap, and always follows the policy in force.
func (h *Hub) View(caller Caller) *View { return &View{hub: h, caller: caller} }

func (v *View) scope() *scope {
	var forwarded Forwarded
	if headers := v.forwarded.Load(); headers != nil {
		forwarded = *headers
	}
	return v.hub.scope(v.caller, forwarded)
}

// discovering returns the caller's scope, and sees to it that its servers' tools become known.
func (v *View) discovering() *scope {
	s := v.scope()
	s.discover()
	return s
}

// Catalog begins discovery, and waits up to wait for servers whose tools are not known yet. Once the
// caller has been through a wait that long, it waits only a moment, and only for a server
// that is new. It returns the same pointer until something changes.
func (v *View) Catalog(ctx context.Context, wait time.Duration) *catalog.Catalog {
	began := time.Now()
	s := v.discovering()
	s.history.shapes.await(ctx, min(wait, shapesPatience))
	if int64(wait) > s.waits.longest.Load() {
		v.await(ctx, began.Add(wait), func() bool { return !v.discovering().pending([]string{"*"}) })
		if ctx.Err() == nil {
			s.waits.longest.Store(max(s.waits.longest.Load(), int64(wait)))
		}
	}
	for {
		current := v.discovering().catalog()
		deadline := began.Add(min(current.grace.Sub(began), wait))
		if !time.Now().Before(deadline) || ctx.Err() != nil {
			return current.Catalog
		}
		v.await(ctx, deadline, func() bool { return v.scope().catalog() != current })
	}
}

// ExpectedCatalog waits up to wait for the tools that are on their way. A server that lets it down
// is not waited for again that day, by any process on the store, so a broken one delays only one command.
func (v *View) ExpectedCatalog(wait time.Duration) *catalog.Catalog {
	s := v.discovering()
	if expected := s.expected(); expected != nil {
		v.await(context.Background(), time.Now().Add(wait), func() bool { return v.discovering().expected() == nil })
		for _, srv := range expected {
			s.pool.StopExpecting(srv.Server, s.owner)
		}
	}
	return v.discovering().catalog().Catalog
}

// await returns when done holds, which it asks after each change, or at the deadline.
func (v *View) await(ctx context.Context, deadline time.Time, done func() bool) {
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	v.hub.changes.Await(ctx, done)
}

// Tools returns the caller's tools on one server's live list, and starts the server if need be.
func (v *View) Tools(ctx context.Context, server string) ([]*catalog.Tool, error) {
	return underPolicy(v, func(s *scope) ([]*catalog.Tool, error) {
		_, tools, err := s.live(ctx, Call{Server: server}, anyAge)
		if err != nil {
			return nil, err
		}
		return tools.Tools, nil
	})
}

// Servers returns the sorted names of the caller's servers. The slice is shared, and stays the same
// one until something changes.
func (v *View) Servers() []string { return v.scope().catalog().names }

// Skills returns the caller's skills. The slice is shared.
func (v *View) Skills() []*catalog.Skill { return v.scope().rights.Skills }

// Lookup returns the real name of the server that a script calls spelling. Its cost does not depend
// on the number of servers.
func (v *View) Lookup(spelling string) (name string, ok bool) {
	s := v.scope()
	name, ok = s.spellings.Resolve(spelling)
	if !ok || !s.exists(s.byName[name]) {
		return "", false
	}
	return name, true
}

// PinnedIDs returns the configured pins that name one of the caller's servers.
func (v *View) PinnedIDs() []string {
	s := v.scope()
	return slices.DeleteFunc(slices.Clone(s.generation.policy.Config.Pinned), func(pin string) bool {
		return !slices.ContainsFunc(s.servers, func(srv *server) bool { return policy.Reaches(pin, srv.Name) })
	})
}

// Pinned returns the caller's pinned tools. The first time, it waits up to DiscoveryWait for their servers.
func (v *View) Pinned(ctx context.Context) []*catalog.Tool {
	s := v.scope()
	pins := s.generation.policy.Config.Pinned
	if len(pins) == 0 {
		return nil
	}
	if !s.waits.pins.Load() {
		v.await(ctx, time.Now().Add(DiscoveryWait), func() bool { return !v.discovering().pending(pins) })
		s.waits.pins.CompareAndSwap(false, ctx.Err() == nil)
	}
	return v.discovering().catalog().pinned
}

// discover asks the pool for the tools of all servers. It does so again after each change, since a
// probe's failure may call for the owner's connection, and each minute, to show that the owner is here.
func (s *scope) discover() {
	changes, now := s.changes.Count(), time.Now().Unix()
	if changes == s.discovered.Load() && now-s.discoveredAt.Load() < 60 {
		return
	}
	for _, srv := range s.servers {
		s.pool.Discover(srv.Server, s.owner)
	}
	s.discovered.Store(changes)
	s.discoveredAt.Store(now)
}

// pending reports whether the tools of a server that the globs reach are still on their way.
func (s *scope) pending(globs []string) bool {
	return slices.ContainsFunc(s.servers, func(srv *server) bool {
		return len(policy.Reaching(globs, srv.Name)) > 0 && s.known(srv).Pending
	})
}

// expected returns the servers whose tools are on their way, and not overdue.
func (s *scope) expected() (servers []*server) {
	if !s.catalog().pending {
		return nil
	}
	for _, srv := range s.servers {
		if known := s.known(srv); known.Pending && !known.Overdue {
			servers = append(servers, srv)
		}
	}
	return servers
}
