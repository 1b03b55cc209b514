package policy

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"codemode/proxy/downstream"
)

// TenantVariable in a server's settings stands for the name of the tenant that uses it.
const TenantVariable = "${TENANT}"

// SpecFor returns a copy of the server's Spec with a tenant's name in place of TenantVariable.
func (s ServerConfig) SpecFor(tenant string) downstream.Spec {
	spec := s.Spec
	expand := func(text string) string { return strings.ReplaceAll(text, TenantVariable, tenant) }
	for _, field := range []*string{&spec.Command, &spec.Dir, &spec.URL, &spec.OpenAPI, &spec.BaseURL, &spec.OAuth.ClientID, &spec.OAuth.ClientSecret,
		&spec.OAuth.Issuer, &spec.OAuth.RedirectURL, &spec.OAuth.Resource, &spec.TLS.CA, &spec.TLS.Cert, &spec.TLS.Key, &spec.Scripts} {
		*field = expand(*field)
	}
	for _, list := range []*[]string{&spec.Args, &spec.OAuth.Scopes} {
		var expanded []string
		for _, item := range *list {
			expanded = append(expanded, expand(item))
		}
		*list = expanded
	}
	for _, values := range []*map[string]string{&spec.Env, &spec.Headers, &spec.Parameters, &spec.OAuth.Parameters} {
		expanded := make(map[string]string, len(*values))
		for name, value := range *values {
			expanded[name] = expand(value)
		}
		*values = expanded
	}
	return spec
}

func (s ServerConfig) namesTenant() bool {
	return s.PerTenant != nil || s.ForTenant != "" || !reflect.DeepEqual(s.SpecFor("a"), s.SpecFor("b"))
}

// SecretParts returns the Secrets cut at TenantVariable. What stands round a tenant's name is secret
// whatever the name is.
func (c Config) SecretParts() (parts []string) {
	for _, secret := range c.Secrets {
		parts = append(parts, strings.Split(secret, TenantVariable)...)
	}
	return parts
}

// Documents returns the paths of the OpenAPI files, their Parts and the folders of scripts, in order.
// Apply the Config again when one changes.
func (c Config) Documents() (paths []string) {
	add := func(servers []ServerConfig, tenant string) {
		for _, server := range servers {
			if own, ok := server.PerTenant[tenant]; ok {
				server = own
			}
			if path := DocumentOf(server.Spec); path != "" && !server.Disabled {
				path = strings.ReplaceAll(path, TenantVariable, tenant)
				paths = append(append(paths, path), c.Parts[path]...)
			}
		}
	}
	add(c.Servers, DefaultTenant)
	for name, tenant := range c.Tenants {
		add(c.Servers, name)
		add(tenant.Servers, name)
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// DocumentOf returns the path of a server's OpenAPI file or folder of scripts, or nothing for a URL or an MCP server.
func DocumentOf(spec downstream.Spec) string {
	if strings.Contains(spec.OpenAPI, "://") {
		return ""
	}
	return cmp.Or(spec.OpenAPI, spec.Scripts)
}
