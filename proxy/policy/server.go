package policy

import (
	"maps"
	"slices"
	"strings"

	"codemode/catalog"
)

// Sharing says who uses one connection to a server.
type Sharing int

// The ways of sharing.
const (
	// NoTenants is the way of every server when the configuration names no tenants.
	NoTenants Sharing = iota
	// AllTenants use one connection.
	AllTenants
	// EachTenant has a connection of its own, with the same settings as the others.
	EachTenant
	// ByTenant is EachTenant with settings that differ, so that one tenant's tools say nothing of another's.
	ByTenant
)

// Isolated reports whether each tenant has a connection of its own.
func (s Sharing) Isolated() bool { return s == EachTenant || s == ByTenant }

// Server is a configured server, made ready for look-ups.
type Server struct {
	ServerConfig
	// Key and Identity hold what the methods of ServerConfig return.
	Key, Identity string
	// Own is set when a tenant brought the server.
	Own     bool
	Sharing Sharing
	// Revision differs between two policies exactly when a connection cannot outlive the change.
	Revision string

	disabledTools, enabledTools nameList
}

func newServer(config ServerConfig, own, hasTenants bool) *Server {
	s := &Server{ServerConfig: config, Key: config.Key(), Identity: config.Identity(), Own: own}
	s.disabledTools = newNameList(config.DisabledTools, looseSpelling)
	s.enabledTools = newNameList(config.EnabledTools, func(name string) string { return name })
	switch {
	case !hasTenants:
		s.Sharing = NoTenants
	case own || config.namesTenant():
		s.Sharing = ByTenant
	case config.Shared || config.OpenAPI != "": // an OpenAPI service has no session
		s.Sharing = AllTenants
	default:
		s.Sharing = EachTenant
	}
	if !s.Sharing.Isolated() {
		s.Idle = 0
	}
	s.Revision = Hash(s.Spec, s.Problem, s.Disabled, s.Idle, s.Own, s.Sharing)
	return s
}

// Enables reports whether a tool is on, by the server's lists and its switches.
func (s *Server) Enables(tool string) bool { return !s.SwitchedOff[tool] && !s.Excludes(tool) }

// Excludes reports whether DisabledTools or EnabledTools turn a tool off.
func (s *Server) Excludes(tool string) bool {
	return s.disabledTools.has(tool) || s.EnabledTools != nil && !s.enabledTools.has(tool)
}

// Unlisted returns the entries of DisabledTools, EnabledTools and Budgets that match none of the tools.
func (s *Server) Unlisted(tools []string) (unlisted []string) {
	tools = append(slices.Clip(tools), ReadTool)
	check := func(entries []string, spell func(string) string) {
		if len(entries) == 0 {
			return
		}
		names := map[string]bool{}
		for _, tool := range tools {
			names[spell(tool)] = true
		}
		for _, entry := range entries {
			if !matchesAny(spell(entry), names) && !slices.Contains(unlisted, entry) {
				unlisted = append(unlisted, entry)
			}
		}
	}
	check(s.DisabledTools, s.disabledTools.spell)
	check(slices.Concat(s.EnabledTools, slices.Sorted(maps.Keys(s.Budgets))), s.enabledTools.spell)
	return unlisted
}

func matchesAny(glob string, names map[string]bool) bool {
	if !strings.Contains(glob, "*") {
		return names[glob]
	}
	for name := range names {
		if catalog.Match(glob, name) {
			return true
		}
	}
	return false
}

// looseSpelling is how a deny-list compares names, lest a slip leave a tool on. It ignores letter
// case, and takes "_" for the separators that clients replace with it.
func looseSpelling(name string) string { return separators.Replace(strings.ToLower(name)) }

var separators = strings.NewReplacer(".", "_", "/", "_", ":", "_", " ", "_")

// nameList matches a name without a look at each entry, since a list can hold thousands.
type nameList struct {
	exact map[string]bool
	globs []string
	// spell gives the spelling in which names are compared.
	spell func(string) string
}

func newNameList(entries []string, spell func(string) string) nameList {
	list := nameList{exact: map[string]bool{}, spell: spell}
	for _, entry := range entries {
		if strings.Contains(entry, "*") {
			list.globs = append(list.globs, spell(entry))
		} else {
			list.exact[spell(entry)] = true
		}
	}
	return list
}

func (l nameList) has(name string) bool {
	if len(l.exact)+len(l.globs) == 0 {
		return false
	}
	name = l.spell(name)
	return l.exact[name] || catalog.MatchAny(l.globs, name)
}
