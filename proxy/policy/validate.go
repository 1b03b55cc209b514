package policy

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"codemode/catalog/texts"
	"codemode/proxy/gate"
)

// Validate reports every mistake in a configuration, those in CEL expressions included.
func Validate(config Config) error {
	problems := []error{ValidateNames(config)}
	var compiler gate.Compiler
	for i, g := range config.Gates {
		if g.When == "" {
			continue
		}
		if _, err := compiler.Compile(g.When); err != nil {
			problems = append(problems, fmt.Errorf("gates[%d].when: %w", i, err))
		}
	}
	return errors.Join(problems...)
}

// mistakes collects what is wrong with a configuration.
type mistakes []error

func (m *mistakes) add(format string, args ...any) { *m = append(*m, fmt.Errorf(format, args...)) }

// ValidateNames is Validate without the CEL expressions, which are slow to compile.
func ValidateNames(config Config) error {
	config = respelt(config)
	var m mistakes
	topLevel := m.servers("mcpServers", config.Servers)
	everywhere := slices.Clone(topLevel)
	for _, name := range slices.Sorted(maps.Keys(config.Tenants)) {
		if name == "" {
			m.add("tenants: a tenant needs a name")
		}
		own := m.servers("tenants."+name+".mcpServers", config.Tenants[name].Servers)
		m.globs("tenants."+name+".tools", config.Tenants[name].Tools, slices.Concat(topLevel, own))
		everywhere = append(everywhere, own...)
	}
	for i, g := range config.Gates {
		m.gate(fmt.Sprintf("gates[%d]", i), g, everywhere)
	}
	m.globs("pinned", config.Pinned, everywhere)
	for _, pin := range config.Pinned {
		if strings.Contains(pin, "*") {
			m.add(`pinned: %q is a pattern; name each tool, as "server/tool"`, pin)
		}
	}
	return errors.Join(m...)
}

// servers checks one list of servers and returns their names.
func (m *mistakes) servers(where string, servers []ServerConfig) (names []string) {
	seen := make(map[string]bool, len(servers))
	for _, server := range servers {
		switch {
		case server.Name == "" || strings.Contains(server.Name, "/"):
			m.add(`%s: %q cannot name a server, since a tool's id is "server/tool"; choose a name without "/"`, where, server.Name)
		case seen[server.Name]:
			m.add("%s: two servers are named %q; rename one", where, server.Name)
		case server.Shared && server.namesTenant():
			m.add("%s.%s: a shared server cannot use %s; remove one of the two", where, server.Name, TenantVariable)
		case (server.Shared || server.SharedInTenant) && server.namesUser():
			m.add("%s.%s: a shared server cannot use %s, since its one connection serves every user; remove one of the two", where, server.Name, UserVariable)
		case (server.Shared || server.SharedInTenant) && len(server.ForwardHeaders) > 0:
			m.add("%s.%s: a shared server cannot have forwardHeaders, since its one connection serves every user; remove one of the two", where, server.Name)
		case strings.Contains(DocumentOf(server.Spec), UserVariable):
			m.add("%s.%s: the path of an OpenAPI file or of scripts cannot hold %s; all users have the same tools there", where, server.Name, UserVariable)
		}
		seen[server.Name] = true
		names = append(names, server.Name)
	}
	return names
}

func (m *mistakes) gate(where string, g GateConfig, servers []string) {
	if len(g.Tools) == 0 {
		m.add(`%s.tools: name at least one tool, as "server/tool"`, where)
	}
	if g.Action != "" && g.Action != Deny && g.Action != Approve {
		m.add("%s.action: %q is not an action; write %s or %s", where, g.Action, Deny, Approve)
	}
	if g.Within < 0 {
		m.add("%s.within: %s is negative; write a time such as 30m", where, g.Within)
	}
	m.globs(where+".tools", g.Tools, servers)
	m.globs(where+".after", g.After, servers)
}

func (m *mistakes) globs(where string, globs, servers []string) {
	for _, glob := range globs {
		server, _, slash := strings.Cut(glob, "/")
		switch {
		case !slash && !strings.Contains(glob, "*"):
			m.add(`%s: %q names no tool; write it as "server/tool"`, where, glob)
		case !strings.Contains(server, "*") && !slices.Contains(servers, server):
			m.add("%s: %q names the unknown server %q%s", where, glob, server, Suggestion(server, servers))
		}
	}
}

// Suggestion ends a sentence about an unknown name with the nearest real ones, if there are any.
func Suggestion(name string, names []string) string {
	nearest := slices.Compact(texts.Nearest(name, names))
	if len(nearest) == 0 {
		return ""
	}
	return "; did you mean " + strings.Join(nearest, " or ") + "?"
}
