package proxy

import (
	"cmp"
	"fmt"
	"iter"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"codemode/catalog"
)

// snapshot is a scope's catalog as of one count of changes.
type snapshot struct {
	changes uint64
	// seen holds, by slot, what the catalog was built from.
	seen []seen
	// soon is the latest of the sights'.
	soon    time.Time
	catalog *catalog.Catalog
	names   []string
	pinned  []*catalog.Tool
}

type seen struct {
	listing     *listing
	unavailable string
}

// current returns the scope's catalog, and builds a new one only if one of its servers has changed.
func (s *scope) current() *snapshot {
	if last := s.snapshot.Load(); last != nil && last.changes == s.hub.changes.count.Load() {
		return last
	}
	s.building.Lock()
	defer s.building.Unlock()
	last, next := s.snapshot.Load(), &snapshot{changes: s.hub.changes.count.Load(), seen: make([]seen, len(s.slots))}
	if last != nil && last.changes == next.changes {
		return last
	}
	for i, slot := range s.slots {
		sight := slot.source().sight()
		next.seen[i] = seen{sight.listing, s.hub.unavailable(sight)}
		if sight.soon.After(next.soon) {
			next.soon = sight.soon
		}
	}
	if last != nil && slices.Equal(last.seen, next.seen) {
		next.catalog, next.names, next.pinned = last.catalog, last.names, last.pinned
	} else {
		s.build(next)
	}
	s.snapshot.Store(next)
	return next
}

func (s *scope) build(next *snapshot) {
	var servers []*catalog.Server
	for i, slot := range s.slots {
		server := &catalog.Server{Name: slot.Name, Description: slot.Description, Unavailable: next.seen[i].unavailable}
		if listing := next.seen[i].listing; listing != nil {
			offer := slot.offer(listing, &slot.searched)
			if slot.hides(offer) {
				continue
			}
			server.Tools, server.Instructions = offer.tools, listing.Instructions
			server.Description = cmp.Or(slot.Description, listing.Description)
		} else if !slot.named() {
			continue
		}
		servers = append(servers, server)
		next.names = append(next.names, slot.Name)
	}
	for _, pin := range s.policy.config.Pinned {
		for tool := range matching(servers, pin) {
			if !slices.Contains(next.pinned, tool) {
				next.pinned = append(next.pinned, tool)
			}
		}
	}
	next.catalog = s.peers.catalog(next.seen, catalog.Source{Servers: servers, Skills: s.skills, Rules: s.rules(servers), Index: &s.hub.index}).WithObserved(s.observed)
}

// peers are the audiences that are allowed the same. While their servers say the same too, they
// share one catalog, and differ only in the shapes that they have learned.
type peers struct {
	name string

	mu   sync.Mutex
	seen []seen
	last *catalog.Catalog
}

func (p *policy) peersOf(s *scope) *peers {
	var allowed Tenant
	if tenant := p.tenants[s.tenant]; tenant != nil {
		allowed = tenant.Tenant
	}
	name := hashOf(allowed.Tools, allowed.Skills, s.readOnly)
	if slices.ContainsFunc(s.slots, func(slot *slot) bool { return slot.byTenant }) || len(allowed.Servers) > 0 {
		name += s.tenant
	}
	found, _ := p.peers.LoadOrStore(name, &peers{name: name})
	return found.(*peers)
}

func (p *peers) catalog(seen []seen, source catalog.Source) *catalog.Catalog {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.last == nil || !slices.Equal(p.seen, seen) || !reflect.DeepEqual(p.last.Rules(), source.Rules) {
		source.Viewer = p.name
		p.seen, p.last = seen, catalog.New(source)
	}
	return p.last
}

// matching yields the tools whose id a glob matches.
func matching(servers []*catalog.Server, glob string) iter.Seq[*catalog.Tool] {
	return func(yield func(*catalog.Tool) bool) {
		for _, server := range servers {
			if !reaches(glob, server.Name) {
				continue
			}
			for _, tool := range server.Tools {
				if catalog.Match(glob, tool.ID()) && !yield(tool) {
					return
				}
			}
		}
	}
}

func (s *scope) observed(toolID string) *catalog.Shape {
	server, tool, _ := strings.Cut(toolID, "/")
	if slot := s.byName[server]; slot != nil {
		return s.state.shapes.shape(shapeKey{slot.identity, tool})
	}
	return nil
}

// unavailable says in one short line why a server's tools are not known, or nothing when they are.
func (h *Hub) unavailable(sight sight) string {
	switch {
	case sight.listing != nil:
		return ""
	case sight.fault == nil:
		return "still starting"
	}
	reason, _, _ := strings.Cut(h.Redact(sight.fault.Error()), "\n")
	return fmt.Sprintf("%.200s", reason)
}
