package proxy

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"codemode/catalog"
)

// audience is all the callers who see the same.
type audience struct {
	tenant   string
	readOnly bool
}

// scope is what exists for one audience under one policy.
type scope struct {
	audience
	hub    *Hub
	policy *policy
	state  *tenantState
	// slots is sorted by the servers' names.
	slots  []*slot
	byName map[string]*slot
	names  *catalog.Names
	skills []*catalog.Skill
	// skillCatalog finds the skill for an error without a look at any server.
	skillCatalog func() *catalog.Catalog

	peers    *peers
	building sync.Mutex
	snapshot atomic.Pointer[snapshot]
}

// slot is one server in a scope.
type slot struct {
	*entry
	scope *scope
	// globs are the tenant's that reach the server, and whole is set when one covers all its tools.
	globs  []string
	whole  bool
	source func() *source
	reader func() *catalog.Tool
	// searched and called hold what the audience sees of the listing that search and calls last used.
	searched, called atomic.Pointer[offer]
}

// offer is the part of one listing that an audience may use.
type offer struct {
	listing *listing
	*toolSet
	// routes holds a *route for each spelling that has reached a tool.
	routes sync.Map
}

// scope returns what exists for a caller now. For an unknown tenant that is nothing.
func (h *Hub) scope(caller Caller) *scope {
	p := h.policy.Load()
	who := audience{caller.Tenant, caller.ReadOnly}
	if p.singleUser() {
		who.tenant = DefaultTenant
	} else if _, named := p.config.Tenants[who.tenant]; !named && (who.tenant != DefaultTenant || caller.ID != LocalUser) {
		who.tenant = ""
	}
	found, ok := p.scopes.Load(who)
	if !ok {
		found, _ = p.scopes.LoadOrStore(who, newScope(h, p, who))
	}
	return found.(*scope)
}

func newScope(h *Hub, p *policy, who audience) *scope {
	s := &scope{audience: who, hub: h, policy: p, state: h.tenant(who.tenant), byName: map[string]*slot{}}
	if tenant := p.tenants[who.tenant]; tenant != nil {
		for _, entry := range p.entriesOf(who.tenant) {
			s.addSlot(entry, tenant.Tools)
		}
		for _, skill := range p.config.Skills {
			if catalog.MatchAny(tenant.Skills, skill.Name) {
				s.skills = append(s.skills, skill)
			}
		}
	}
	s.peers = p.peersOf(s)
	s.names = catalog.NewServerNames(slices.Collect(maps.Keys(s.byName)))
	s.skillCatalog = sync.OnceValue(func() *catalog.Catalog { return catalog.New(catalog.Source{Skills: s.skills}) })
	return s
}

// entriesOf returns the servers that a tenant's globs reach, or with "" the top level's, by name.
func (p *policy) entriesOf(tenant string) []*entry {
	entries := maps.Clone(p.servers)
	if t := p.tenants[tenant]; t != nil {
		maps.Copy(entries, t.own)
		maps.DeleteFunc(entries, func(name string, _ *entry) bool { return len(reaching(t.Tools, name)) == 0 })
	}
	return slices.SortedFunc(maps.Values(entries), func(a, b *entry) int { return strings.Compare(a.Name, b.Name) })
}

func reaching(globs []string, server string) []string {
	return slices.DeleteFunc(slices.Clone(globs), func(glob string) bool { return !reaches(glob, server) })
}

func (s *scope) addSlot(entry *entry, globs []string) {
	if entry.Disabled {
		return
	}
	slot := &slot{entry: entry, scope: s, globs: reaching(globs, entry.Name)}
	slot.whole = slices.ContainsFunc(slot.globs, func(glob string) bool {
		return strings.HasSuffix(glob, "*") && catalog.Match(glob, entry.Name+"/")
	})
	slot.source = sync.OnceValue(func() *source { return s.hub.source(entry, s.tenant) })
	slot.reader = sync.OnceValue(func() *catalog.Tool { return readTool(entry.Name) })
	s.slots = append(s.slots, slot)
	s.byName[entry.Name] = slot
}

// offer returns what the audience may use of a listing. last remembers the answer.
func (s *slot) offer(l *listing, last *atomic.Pointer[offer]) *offer {
	if o := last.Load(); o != nil && o.listing == l {
		return o
	}
	o := &offer{listing: l, toolSet: l.all}
	if forbids := func(tool *catalog.Tool) bool { return !s.allows(tool) }; slices.ContainsFunc(l.Tools, forbids) {
		o.toolSet = newToolSet(slices.Clone(slices.DeleteFunc(slices.Clone(l.Tools), forbids)))
	}
	last.Store(o)
	return o
}

// allows is the one rule on which tools exist for a caller.
func (s *slot) allows(tool *catalog.Tool) bool {
	return s.enables(tool.Name) && (tool.ReadOnly || !s.scope.readOnly) && (s.whole || catalog.MatchAny(s.globs, tool.ID()))
}

// hides reports whether the server does not exist for the audience, since none of its tools does.
func (s *slot) hides(o *offer) bool {
	return len(o.tools) == 0 && (!s.whole || s.scope.readOnly)
}

// exists reports whether the server is, or may yet turn out to be, one of the audience's. It never waits.
func (s *slot) exists() bool {
	if s.whole && !s.scope.readOnly {
		return true
	}
	sight := s.source().sight()
	if sight.listing != nil {
		return !s.hides(s.offer(sight.listing, &s.searched))
	}
	return s.named() || sight.fault == nil
}

// named reports whether the audience may hear of the server before its tools are known. A glob such
// as "*/read" says nothing about a server that may have no such tool.
func (s *slot) named() bool {
	return s.whole || slices.ContainsFunc(s.globs, func(glob string) bool { return strings.HasPrefix(glob, s.Name+"/") })
}

func (s *scope) hasSkill(name string) bool { return s.skillCatalog().Skill(name) != nil }

func (s *scope) skillFor(errorText string) string {
	if len(s.skills) == 0 {
		return ""
	}
	return s.skillCatalog().SkillFor(errorText)
}
