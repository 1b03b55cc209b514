package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"codemode/internal/config/document"
	"codemode/proxy"
	"codemode/runtime"
)

const maxTenantName = 64

// HasTenants reports whether the file has a tenants key, even an empty one, so that HTTP needs a key.
func (c *Config) HasTenants() bool { return c.Proxy.Tenants != nil }

// TenantNames lists the configured tenants in order.
func (c *Config) TenantNames() []string { return slices.Sorted(maps.Keys(c.Proxy.Tenants)) }

// CheckTenant says what is wrong with a tenant's name that a person gave.
func (c *Config) CheckTenant(name string) error {
	if _, known := c.Proxy.Tenants[name]; known {
		return nil
	}
	if len(c.Proxy.Tenants) == 0 {
		return fmt.Errorf("there is no tenant %q, since %s has none; add it under tenants", name, c.Path)
	}
	return fmt.Errorf("there is no tenant %q in %s; it has %s", name, c.Path, strings.Join(c.TenantNames(), ", "))
}

// listTenants notes the tenants' names, for the servers whose variables are named after them.
func (r *reader) listTenants(mappings []value) {
	r.allTenants = []string{proxy.DefaultTenant}
	r.tenantTwins = map[string]string{}
	r.config.TenantPlaces = map[string]int{}
	spelt := map[string]string{}
	for _, mapping := range mappings {
		for _, tenant := range document.Entries(mapping.Node) {
			name := tenant.Key.Value
			if twin, taken := spelt[inVariableName(name)]; taken {
				r.tenantTwins[name], r.tenantTwins[twin] = twin, name
			}
			spelt[inVariableName(name)] = name
			r.allTenants = append(r.allTenants, name)
			r.config.TenantPlaces[name] = len(r.allTenants)
		}
	}
}

func (r *reader) tenant(name string, v value) {
	if !isTenantName(name) {
		r.fail(v, "a tenant's name is 1 to %d letters, digits, \"-\", \"_\" and \".\", and starts and ends with a letter or a digit", maxTenantName)
	}
	// A tenant's name is its folder's name too, and some file systems ignore case.
	if other, taken := r.tenantNames[strings.ToLower(name)]; taken {
		r.fail(v, "differs from tenant %q only in letter case; rename one", other)
	}
	r.tenantNames[strings.ToLower(name)] = name

	var tenant proxy.Tenant
	var servers []value
	limits := r.config.Limits
	if limits.Runs == 0 {
		limits.Runs = defaultTenantRuns
	}
	r.section(v, r.tenantFields(&tenant, &limits, &servers))
	tenant.Servers = r.servers(servers, name)
	r.config.Proxy.Tenants[name] = tenant
	r.config.TenantLimits[name] = limits
}

func (r *reader) tenantFields(tenant *proxy.Tenant, limits *runtime.Limits, servers *[]value) fields {
	return fields{
		"tools":      func(v value) { tenant.Tools = r.names(v) },
		"skills":     func(v value) { tenant.Skills = r.names(v) },
		"mcpServers": collect(servers),
		"limits": func(v value) {
			known := fields{}
			for key, set := range limitSetters(limits) {
				known[key] = r.parsed(set)
			}
			r.section(v, known)
			if !document.IsNull(document.Get(v.Node, "output")) {
				limits.OutputCeiling = limits.Output
			}
		},
	}
}

func isTenantName(name string) bool {
	const alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	return name != "" && len(name) <= maxTenantName &&
		strings.Trim(name, alphanumeric+"-_.") == "" && strings.Trim(name, "-_.") == name
}
