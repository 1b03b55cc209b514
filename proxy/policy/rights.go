package policy

import (
	"slices"
	"strings"
	"sync"

	"codemode/catalog"
)

// Rights are the servers and skills that exist for the callers of one tenant, or for its read-only ones.
type Rights struct {
	Tenant string
	// Servers holds the enabled ones, by name.
	Servers []*Access
	Skills  []*catalog.Skill
	// CatalogKey is the same for all Rights whose catalogs are alike while their servers say the same.
	CatalogKey func() string

	policy *Policy
	// skills finds a skill without a look at any server.
	skills func() *catalog.Catalog
}

func (p *Policy) newRights(tenant string, allowed TenantConfig, servers []*Access, readOnly bool) *Rights {
	r := &Rights{Tenant: tenant, policy: p}
	for _, server := range servers {
		if readOnly {
			limited := *server
			limited.readOnly = true
			server = &limited
		}
		if !server.Disabled {
			r.Servers = append(r.Servers, server)
		}
	}
	for _, skill := range p.Config.Skills {
		if catalog.MatchAny(allowed.Skills, skill.Name) {
			r.Skills = append(r.Skills, skill)
		}
	}
	r.skills = sync.OnceValue(func() *catalog.Catalog { return catalog.New(catalog.Source{Skills: r.Skills}) })
	r.CatalogKey = sync.OnceValue(func() string { return Hash(allowed.Tools, allowed.Skills, readOnly, r.peculiarities()) })
	return r
}

// peculiarities lists what sets a tenant's catalog apart from that of another with the same globs.
func (r *Rights) peculiarities() (found []string) {
	for _, g := range r.policy.Gates {
		when, _ := r.when(g)
		found = append(found, when, g.conditionFor(r.Tenant))
	}
	namesTenant := slices.ContainsFunc(found, func(text string) bool { return strings.Contains(text, "tenant") })
	if namesTenant || slices.ContainsFunc(r.Servers, func(server *Access) bool { return server.Sharing == ByTenant }) {
		found = append(found, r.Tenant)
	}
	return found
}

// SkillFor names the skill whose description mentions a code in an error, if there is one.
func (r *Rights) SkillFor(errorText string) string {
	if len(r.Skills) == 0 {
		return ""
	}
	return r.skills().SkillFor(errorText)
}

// Access is the part of a server that a caller may use.
type Access struct {
	*Server
	// Globs are those of the tenant that reach the server.
	Globs []string
	// Whole is set when one of them covers all its tools.
	Whole bool

	readOnly bool
}

func newAccess(server *Server, globs []string) *Access {
	whole := slices.ContainsFunc(globs, func(glob string) bool {
		return strings.HasSuffix(glob, "*") && catalog.Match(glob, server.Name+"/")
	})
	return &Access{Server: server, Globs: globs, Whole: whole}
}

// Covers reports whether the tenant's globs match a tool, be it on or off.
func (a *Access) Covers(tool *catalog.Tool) bool {
	return a.Whole || Allowing.matchesAny(a.Globs, tool)
}

// Allows is the one rule on which tools exist for a caller.
func (a *Access) Allows(tool *catalog.Tool) bool {
	return a.Enables(tool) && (tool.ReadOnly || !a.readOnly) && a.Covers(tool)
}

// ExistsWithoutTools reports whether the server exists for the caller even if none of its tools does.
func (a *Access) ExistsWithoutTools() bool {
	if a.Whole {
		return !a.readOnly
	}
	return a.ReadsAnyResource()
}

// Named reports whether the caller may hear of the server before its tools are known. A glob such as
// "*/read" says nothing about a server that may have no such tool.
func (a *Access) Named() bool {
	return a.Whole || slices.ContainsFunc(a.Globs, func(glob string) bool { return strings.HasPrefix(glob, a.Name+"/") })
}
