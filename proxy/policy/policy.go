// Package policy says who may call what: the servers, tools and skills that exist for a caller, the
// gates on calls, and the budgets of results. It does no I/O, and knows nothing of connections.
package policy

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"codemode/catalog"
	"codemode/proxy/gate"
)

// TopLevel stands in a tenant's place for the top level of the configuration: the servers as the
// operator sees them, and what is kept for connections that are no one tenant's.
const TopLevel = ""

// Policy is a Config made ready for look-ups. It never changes, and is safe for concurrent use.
type Policy struct {
	Config Config
	Gates  []*Gate

	redact  func(string) string
	servers map[string]*Server
	// tenants also holds TopLevel and DefaultTenant, which have all of the top level.
	tenants map[string]*tenant
	// stranger is the Rights of a caller whose tenant is not configured.
	stranger *Rights
	// forwardHeaders are the headers that some server asks for.
	forwardHeaders []string
}

type tenant struct {
	// own holds the servers that the tenant brought, and its own forms of top-level ones.
	own      map[string]*Server
	access   func() []*Access
	rights   func() *Rights
	readOnly func() *Rights
}

// New prepares a configuration. redact is applied to what messages quote of a gate's condition.
func New(config Config, redact func(string) string) *Policy {
	config = respelt(config)
	p := &Policy{Config: config, redact: redact, tenants: map[string]*tenant{}, forwardHeaders: forwardHeadersIn(config)}
	p.servers = p.newServers(config.Servers, false)
	p.stranger = p.newRights("(unknown)", TenantConfig{}, nil, false)

	everything := TenantConfig{Tools: []string{"*"}, Skills: []string{"*"}}
	tenants := map[string]TenantConfig{TopLevel: everything, DefaultTenant: everything}
	maps.Copy(tenants, config.Tenants)
	// Tenants that are allowed the same share one list, since there may be thousands of them.
	lists := map[string]func() []*Access{}
	for name, allowed := range tenants {
		t := &tenant{own: p.newServers(allowed.Servers, true)}
		for _, server := range config.Servers {
			if own, ok := server.PerTenant[name]; ok && t.own[server.Name] == nil {
				t.own[server.Name] = newServer(own, false, true)
			}
		}
		t.access = sync.OnceValue(func() []*Access { return p.newAccess(allowed.Tools, t.own) })
		if len(t.own) == 0 {
			globs := Hash(allowed.Tools)
			if lists[globs] == nil {
				lists[globs] = t.access
			}
			t.access = lists[globs]
		}
		t.rights = sync.OnceValue(func() *Rights { return p.newRights(name, allowed, t.access(), false) })
		t.readOnly = sync.OnceValue(func() *Rights { return p.newRights(name, allowed, t.access(), true) })
		p.tenants[name] = t
	}

	compiler := new(gate.Compiler)
	for _, g := range config.Gates {
		p.Gates = append(p.Gates, newGate(g, compiler))
	}
	return p
}

func (p *Policy) newServers(configs []ServerConfig, own bool) map[string]*Server {
	servers := make(map[string]*Server, len(configs))
	for _, config := range configs {
		servers[config.Name] = newServer(config, own, p.Config.Tenants != nil)
	}
	return servers
}

func (p *Policy) newAccess(globs []string, own map[string]*Server) (list []*Access) {
	servers := maps.Clone(p.servers)
	maps.Copy(servers, own)
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		if reaching := Reaching(globs, name); len(reaching) > 0 {
			list = append(list, newAccess(servers[name], reaching))
		}
	}
	return list
}

// RightsOf returns what exists for a caller. Callers who may do the same get the same pointer.
func (p *Policy) RightsOf(caller Caller) *Rights {
	_, named := p.Config.Tenants[caller.Tenant]
	var t *tenant
	switch {
	case named:
		t = p.tenants[caller.Tenant]
	case p.Config.Tenants == nil, caller.Tenant == DefaultTenant && caller.ID == LocalUser:
		t = p.tenants[DefaultTenant]
	default:
		return p.stranger
	}
	if caller.ReadOnly {
		return t.readOnly()
	}
	return t.rights()
}

// Has reports whether name is a tenant or TopLevel.
func (p *Policy) Has(name string) bool { return p.tenants[name] != nil }

// TenantNames returns the names of the configured tenants, in order.
func (p *Policy) TenantNames() []string { return slices.Sorted(maps.Keys(p.Config.Tenants)) }

// ServersOf returns the servers that a tenant's globs reach, by name, the disabled ones too. The
// slice is shared.
func (p *Policy) ServersOf(tenant string) []*Access {
	if !p.Has(tenant) {
		return nil
	}
	return p.tenants[tenant].access()
}

// Server returns what a name stands for at a tenant, whose own servers come first, or nil.
func (p *Policy) Server(tenant, name string) *Server {
	if !p.Has(tenant) {
		return nil
	}
	if own := p.tenants[tenant].own[name]; own != nil {
		return own
	}
	return p.servers[name]
}

// Reaches reports whether a glob over "server/tool" can match a tool of the server.
func Reaches(glob, server string) bool {
	if part, _, ok := strings.Cut(glob, "/"); ok {
		return catalog.Match(part, server)
	}
	head, _, starred := strings.Cut(glob, "*")
	return starred && strings.HasPrefix(server, head)
}

// Reaching returns the globs that reach a server.
func Reaching(globs []string, server string) (reaching []string) {
	for _, glob := range globs {
		if Reaches(glob, server) {
			reaching = append(reaching, glob)
		}
	}
	return reaching
}
