package proxy

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"sync"

	"codemode/catalog"
	"codemode/proxy/downstream"
	"codemode/proxy/gate"
)

// policy is a Config made ready for look-ups. It is replaced as a whole, and with it all that was
// derived from it.
type policy struct {
	config  Config
	servers map[string]*entry
	// tenants always holds DefaultTenant: unless the Config names it, it is the operator, with all of the top level.
	tenants map[string]*tenantPolicy
	gates   []*rule
	// documents holds the stamp of each OpenAPI file.
	documents map[string]string
	// scopes holds a *scope for each audience that has made a request.
	scopes sync.Map
	// peers holds each *peers by its name.
	peers sync.Map
}

type tenantPolicy struct {
	Tenant
	own map[string]*entry
}

// entry is one configured server.
type entry struct {
	Server
	key, identity               string
	disabledTools, enabledTools nameList
	// settings is a hash of all that shapes the connection.
	settings string
	// own is set when a tenant brought the server.
	own bool
	// isolated is set when each tenant gets a connection of its own.
	isolated bool
	// byTenant is set when the settings differ by tenant too, so that no listing can stand in for another.
	byTenant bool
	// descriptions holds a *description for each list of globs that Inspect has met.
	descriptions sync.Map
}

// sourceID tells connections apart. A source lives on while the policy in force yields its id.
type sourceID struct {
	// tenant is "" at the top level.
	tenant, name, settings  string
	own, isolated, disabled bool
	idle                    int64
}

func newPolicy(config Config) *policy {
	p := &policy{config: config, tenants: map[string]*tenantPolicy{}, documents: map[string]string{}}
	p.servers = p.entries(config.Servers, false)
	for name, tenant := range config.Tenants {
		p.tenants[name] = &tenantPolicy{tenant, p.entries(tenant.Servers, true)}
	}
	if p.tenants[DefaultTenant] == nil {
		p.tenants[DefaultTenant] = &tenantPolicy{Tenant: Tenant{Tools: []string{"*"}, Skills: []string{"*"}}}
	}
	compiler := &gate.Compiler{}
	for _, g := range config.Gates {
		p.gates = append(p.gates, newRule(g, compiler))
	}
	return p
}

func (p *policy) singleUser() bool { return p.config.Tenants == nil }

func (p *policy) entries(servers []Server, own bool) map[string]*entry {
	entries := make(map[string]*entry, len(servers))
	for _, server := range servers {
		stamp := ""
		if server.OpenAPI != "" && !strings.Contains(server.OpenAPI, "://") {
			stamp = fileStamp(server.OpenAPI)
			p.documents[server.OpenAPI] = stamp
		}
		e := &entry{Server: server, key: server.Key(), identity: server.Identity(), settings: hashOf(server.Spec, server.Problem, stamp), own: own}
		e.disabledTools, e.enabledTools = newNameList(server.DisabledTools, strings.ToLower), newNameList(server.EnabledTools, strings.Clone)
		e.byTenant = own || !p.singleUser() && namesTenant(server.Spec)
		// An OpenAPI service has no session, so tenants share the parsed document.
		e.isolated = e.byTenant || !p.singleUser() && !server.Shared && server.OpenAPI == ""
		entries[server.Name] = e
	}
	return entries
}

// entry returns the server that a name stands for at a tenant, whose own servers come first, or
// with "" at the top level. It returns nil when there is none.
func (p *policy) entry(tenant, name string) *entry {
	if t := p.tenants[tenant]; t != nil && t.own[name] != nil {
		return t.own[name]
	}
	return p.servers[name]
}

func (p *policy) wants(id sourceID) bool {
	if id.tenant != "" && p.tenants[id.tenant] == nil {
		return false
	}
	entry := p.servers[id.name]
	if id.tenant != "" {
		entry = p.entry(id.tenant, id.name)
	}
	return entry != nil && entry.sourceID(id.tenant) == id
}

func (p *policy) documentEdited() bool {
	for path, stamp := range p.documents {
		if fileStamp(path) != stamp {
			return true
		}
	}
	return false
}

func fileStamp(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
}

func (e *entry) sourceID(tenant string) sourceID {
	id := sourceID{name: e.Name, settings: e.settings, own: e.own, isolated: e.isolated, disabled: e.Disabled}
	if e.isolated {
		id.tenant, id.idle = tenant, int64(e.Idle)
	}
	return id
}

// enables reports whether the server's own lists leave a tool on.
func (e *entry) enables(tool string) bool { return !e.SwitchedOff[tool] && e.admits(tool) }

// admits is enables without SwitchedOff.
func (e *entry) admits(tool string) bool {
	return !e.disabledTools.has(tool) && (e.EnabledTools == nil || e.enabledTools.has(tool))
}

// nameList matches a name without a look at each entry, since a bulk switch can list thousands.
type nameList struct {
	exact map[string]bool
	globs []string
	// fold makes spellings equal. A deny-list ignores letter case, lest a slip leave a tool on.
	fold func(string) string
}

func newNameList(entries []string, fold func(string) string) nameList {
	list := nameList{exact: map[string]bool{}, fold: fold}
	for _, entry := range entries {
		if entry = fold(entry); strings.Contains(entry, "*") {
			list.globs = append(list.globs, entry)
		} else {
			list.exact[entry] = true
		}
	}
	return list
}

func (l nameList) has(name string) bool {
	if len(l.exact)+len(l.globs) == 0 {
		return false
	}
	name = l.fold(name)
	return l.exact[name] || catalog.MatchAny(l.globs, name)
}

func kindOf(spec downstream.Spec) string {
	switch {
	case spec.OpenAPI != "":
		return "openapi"
	case spec.Command != "":
		return "stdio"
	}
	return "http"
}

// hashOf names a list of plain values without revealing them.
func hashOf(values ...any) string {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(values) // strings, and lists and maps of them, always encode
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

// reaches reports whether a glob over "server/tool" can match a tool of the server.
func reaches(glob, server string) bool {
	if part, _, ok := strings.Cut(glob, "/"); ok {
		return catalog.Match(part, server)
	}
	head, _, starred := strings.Cut(glob, "*")
	return starred && strings.HasPrefix(server, head)
}
