package policy

import (
	"cmp"
	"slices"
	"strings"

	"codemode/proxy/downstream"
)

// TenantVariable in a server's settings stands for the name of the tenant that uses it.
const TenantVariable = "${TENANT}"

// SpecFor returns a copy of the server's Spec with a tenant's name in place of TenantVariable.
func (s ServerConfig) SpecFor(tenant string) downstream.Spec {
	return mapSpec(s.Spec, func(text string, _ place) string { return strings.ReplaceAll(text, TenantVariable, tenant) })
}

// SpecOf is SpecFor with a user's name in place of UserVariable too. The error says why there is none that can stand there.
func (s ServerConfig) SpecOf(tenant, user string) (spec downstream.Spec, err error) {
	spec = mapSpec(s.SpecFor(tenant), func(text string, where place) string {
		filled, fault := withUser(text, user, where)
		if fault != nil {
			err = cmp.Or(err, fault)
			return text
		}
		return filled
	})
	return spec, err
}

// mapSpec returns a copy of a Spec in which change has replaced each text that may hold a variable.
func mapSpec(spec downstream.Spec, change func(string, place) string) downstream.Spec {
	for where, fields := range [...][]*string{
		inField: {&spec.OAuth.ClientID, &spec.OAuth.ClientSecret},
		inPath:  {&spec.Command, &spec.Dir, &spec.UserEnvFile, &spec.TLS.CA, &spec.TLS.Cert, &spec.TLS.Key, &spec.Scripts},
		inURL:   {&spec.URL, &spec.OpenAPI, &spec.BaseURL, &spec.OAuth.Issuer, &spec.OAuth.RedirectURL, &spec.OAuth.Resource},
	} {
		for _, field := range fields {
			*field = change(*field, place(where))
		}
	}
	for _, list := range []*[]string{&spec.Args, &spec.OAuth.Scopes} {
		var changed []string
		for _, item := range *list {
			changed = append(changed, change(item, inWord))
		}
		*list = changed
	}
	table := func(values map[string]string, where place) map[string]string {
		changed := make(map[string]string, len(values))
		for name, value := range values {
			changed[name] = change(value, where)
		}
		return changed
	}
	spec.Env, spec.Headers = table(spec.Env, inWord), table(spec.Headers, inField)
	spec.Parameters, spec.OAuth.Parameters = table(spec.Parameters, inField), table(spec.OAuth.Parameters, inField)
	return spec
}

func (s ServerConfig) holds(variable string) (found bool) {
	mapSpec(s.Spec, func(text string, _ place) string {
		found = found || strings.Contains(text, variable)
		return text
	})
	return found
}

func (s ServerConfig) namesTenant() bool {
	return s.PerTenant != nil || s.ForTenant != "" || s.holds(TenantVariable)
}

func (s ServerConfig) namesUser() bool { return s.holds(UserVariable) }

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
