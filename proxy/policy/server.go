package policy

import (
	"maps"
	"slices"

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
	// Identity holds what the method of ServerConfig returns.
	Identity string
	// Own is set when a tenant brought the server.
	Own     bool
	Sharing Sharing
	// PerUser is set when each user has a connection of their own, beside the tenant's.
	PerUser bool
	// NamesUser is set when the settings hold UserVariable.
	NamesUser bool
	// Preset names those of ForwardHeaders for which the settings hold a value too.
	Preset []string
	// Revision differs between two policies exactly when a connection cannot outlive the change.
	Revision string

	disabledTools, enabledTools toolList
}

func newServer(config ServerConfig, own, hasTenants bool) *Server {
	s := &Server{ServerConfig: config, Identity: config.Identity(), Own: own, NamesUser: config.namesUser()}
	s.Preset = config.presetHeaders()
	s.disabledTools = newToolList(config.DisabledTools, Forbidding)
	s.enabledTools = newToolList(config.EnabledTools, Allowing)
	switch {
	case !hasTenants:
		s.Sharing = NoTenants
	case own || s.NamesUser || config.namesTenant():
		s.Sharing = ByTenant
	case config.Shared || !config.hasSession():
		s.Sharing = AllTenants
	default:
		s.Sharing = EachTenant
	}
	s.PerUser = s.Sharing.Isolated() && !s.SharedInTenant && (s.hasSession() || s.NamesUser)
	if !s.Sharing.Isolated() && s.ForwardHeaders == nil {
		s.Idle = 0
	}
	s.Revision = Hash(s.Spec, s.Problem, s.Disabled, s.Idle, s.Own, s.Sharing, s.PerUser)
	return s
}

func (s ServerConfig) hasSession() bool { return s.OpenAPI == "" && s.Scripts == "" }

// ListsAlikeForUsers reports whether a server's tools can be listed in no user's name.
func (s *Server) ListsAlikeForUsers() bool { return !s.NamesUser || DocumentOf(s.Spec) != "" }

// Enables reports whether a tool is on, by the server's lists and its switches.
func (s *Server) Enables(tool *catalog.Tool) bool {
	return !s.SwitchedOff[tool.Name] && !s.Excludes(tool)
}

// Excludes reports whether DisabledTools or EnabledTools turn a tool off.
func (s *Server) Excludes(tool *catalog.Tool) bool {
	return s.disabledTools.has(tool) || s.EnabledTools != nil && !s.enabledTools.has(tool)
}

// Unlisted returns the entries of DisabledTools, EnabledTools and Budgets that match none of the tools.
func (s *Server) Unlisted(tools []*catalog.Tool) []string {
	tools = append(slices.Clip(tools), NewReadTool(s.Name))
	budgets := Reading{usual: exactly, besideLookalike: exactly}.unmatched(slices.Sorted(maps.Keys(s.Budgets)), tools)
	unlisted := slices.Concat(Forbidding.unmatched(s.DisabledTools, tools), Allowing.unmatched(s.EnabledTools, tools), budgets)
	slices.Sort(unlisted)
	return slices.Compact(unlisted)
}
