package proxy

import (
	"context"
	"slices"
	"time"

	"codemode/catalog"
	"codemode/catalog/texts"
)

// View is the servers, tools and skills that exist for one caller. It is safe for concurrent use.
type View struct {
	hub    *Hub
	caller Caller
}

// View returns what exists for a caller. It is cheap, and always follows the policy in force.
func (h *Hub) View(caller Caller) *View { return &View{h, caller} }

func (v *View) scope() *scope { return v.hub.scope(v.caller) }

// Catalog returns the same pointer until something changes. It waits up to wait for servers whose
// tools are not known yet. Once the caller's tenant has been through a wait that long, it waits only
// a moment, and only for a server that is new.
func (v *View) Catalog(ctx context.Context, wait time.Duration) *catalog.Catalog {
	state, began := v.scope().state, time.Now()
	state.seen.Store(began.Unix())
	if int64(wait) > state.waited.Load() {
		v.hub.changes.await(ctx, wait, func() bool { return !v.scope().awaits(nil) })
		if ctx.Err() == nil {
			state.waited.Store(max(state.waited.Load(), int64(wait)))
		}
	}
	for {
		now := v.scope().current()
		limit := min(now.soon.Sub(began), wait)
		if limit <= time.Since(began) || ctx.Err() != nil {
			return now.catalog
		}
		v.hub.changes.await(ctx, limit-time.Since(began), func() bool { return v.scope().current() != now })
	}
}

// Servers returns the sorted names of the caller's servers, without waiting. The slice is shared,
// and stays the same one until something changes.
func (v *View) Servers() []string { return v.scope().current().names }

// Skills returns the caller's skills, without waiting. The slice is shared.
func (v *View) Skills() []*catalog.Skill { return v.scope().skills }

// Lookup returns the real name of the server that a script calls spelling. It never waits, and its
// cost does not depend on the number of servers.
func (v *View) Lookup(spelling string) (name string, ok bool) {
	s := v.scope()
	if name, ok = s.names.Resolve(spelling); !ok || !s.byName[name].exists() {
		return "", false
	}
	return name, true
}

func (s *scope) unknownServer(spelling string) error {
	known := s.current().names
	clash := slices.DeleteFunc(s.names.Clash(spelling), func(name string) bool { return !slices.Contains(known, name) })
	if len(clash) > 0 {
		slices.Sort(clash)
		return &UnknownName{Server: spelling, Nearest: clash, Clash: true}
	}
	return &UnknownName{Server: spelling, Nearest: texts.Nearest(spelling, known)}
}

// PinnedIDs returns the configured pins that name one of the caller's servers, without waiting.
func (v *View) PinnedIDs() []string {
	s := v.scope()
	return slices.DeleteFunc(slices.Clone(s.policy.config.Pinned), func(pin string) bool {
		return !slices.ContainsFunc(s.slots, func(slot *slot) bool { return reaches(pin, slot.Name) })
	})
}

// Pinned returns the caller's pinned tools. The first time, it waits up to DiscoveryWait for their servers.
func (v *View) Pinned(ctx context.Context) []*catalog.Tool {
	s := v.scope()
	pins := s.policy.config.Pinned
	if len(pins) == 0 {
		return nil
	}
	if !s.state.pinsWaited.Load() {
		v.hub.changes.await(ctx, DiscoveryWait, func() bool { return !v.scope().awaits(pins) })
		s.state.pinsWaited.CompareAndSwap(false, ctx.Err() == nil)
	}
	return v.scope().current().pinned
}

// awaits reports whether a server's tools are still on their way. With globs, only the servers that
// they reach count.
func (s *scope) awaits(globs []string) (pending bool) {
	for _, slot := range s.slots {
		if globs == nil || len(reaching(globs, slot.Name)) > 0 {
			// Every server is asked, since that is what starts its discovery.
			sight := slot.source().sight()
			pending = pending || sight.pending
		}
	}
	return pending
}
