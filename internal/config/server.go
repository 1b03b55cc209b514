package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"codemode/internal/config/document"
	"codemode/proxy"
	"codemode/proxy/downstream"
)

// A server's keys in folded spelling: those of clients, and ours that belong at the top level.
const (
	clientServerKeys = "name timeoutms autoapprove alwaysallow trust dev gallery version icon source id " +
		"watchpaths alwaysload required startuptimeoutsec tooltimeoutsec note comment //"
	misplacedInServer = "gates limits pinned skills tenants mcpservers defaultbudgets"
)

// entry is a server while it is read.
type entry struct {
	proxy.Server
	transport string
	envFile   string
	projects  projects
	// envNames are the names under env, known before any other key is read.
	envNames []string
	// tenant is the one for which the entry is read, or proxy.TopLevel for all of them.
	tenant string
	// needsTenant is set once the name of a variable or of the env file has depended on the tenant.
	needsTenant bool
	// offline is Options.Offline, and unresolved is set once a variable has been left as written.
	offline, unresolved bool
}

// tenantName returns the name for ${TENANT} where it is needed while the file is read.
func (e *entry) tenantName() (name string, known bool) {
	e.needsTenant = true
	known = e.tenant != proxy.TopLevel
	e.unresolved = e.unresolved || !known
	return e.tenant, known
}

// servers reads the mappings of one scope: mcpServers, and VS Code's servers.
func (r *reader) servers(mappings []value, tenant string) []proxy.Server {
	var servers []proxy.Server
	lines := map[string]int{}
	for _, mapping := range mappings {
		r.each(mapping, func(written string, v value) {
			name := ServerName(written)
			if line, taken := lines[name]; taken {
				r.fail(v, "the server on line %d has the same name; rename one", line)
			}
			lines[name] = v.Line
			if strings.TrimSpace(name) == "" || strings.ContainsFunc(name, unicode.IsControl) {
				r.fail(v, "a server needs a name, on one line")
			} else if name != written {
				r.note(v, "named %q here, since \"/\" ends a server's name in a tool's id", name)
			}
			server := r.server(name, v, tenant)
			if file, ok := StartsCodemode(server.Spec); ok && SameFile(file, r.config.Path) {
				r.note(v, "skipped, since it would start codemode itself on this file")
				return
			}
			servers = append(servers, server)
		})
	}
	return servers
}

// ServerName is the name under which a client's server is known here.
func ServerName(written string) string { return strings.ReplaceAll(written, "/", "_") }

// IsServerKey reports whether a key of a server's entry means something to codemode.
func IsServerKey(key string) bool {
	for known := range newReader("", "").serverFields(&entry{}) {
		if document.Fold(known) == document.Fold(key) {
			return true
		}
	}
	return false
}

// server reads an entry, and again for each tenant if its variables or its env file differ by tenant.
func (r *reader) server(name string, v value, tenant string) proxy.Server {
	e := r.entry(name, v, tenant)
	if !e.needsTenant || tenant != proxy.TopLevel || len(r.mistakes) > 0 {
		return e.Server
	}
	notes := r.config.Notes
	e.PerTenant = map[string]proxy.Server{}
	for _, tenant := range r.allTenants {
		own := r.entry(name, v, tenant).Server
		own.ForTenant = tenant
		e.PerTenant[tenant] = own
	}
	r.config.Notes = notes
	return e.Server
}

func (r *reader) entry(name string, v value, tenant string) *entry {
	e := &entry{tenant: tenant, offline: r.offline}
	e.Name = name
	for _, variable := range document.Entries(document.Get(v.Node, "env")) {
		e.envNames = append(e.envNames, variable.Key.Value)
	}
	// The server's secrets are collected apart, so that its key does not depend on the rest of the file.
	others := r.secrets
	r.secrets = secretSet{}
	before := len(r.mistakes)
	if ignored := r.sharedSection(v, r.serverFields(e), clientServerKeys, misplacedInServer); len(ignored) > 0 {
		r.note(v, "ignored keys that are not codemode's: %s", strings.Join(ignored, ", "))
	}
	e.Dir, e.Scripts = r.path(e.Dir), r.path(e.Scripts)
	e.TLS = downstream.TLS{CA: r.path(e.TLS.CA), Cert: r.path(e.TLS.Cert), Key: r.path(e.TLS.Key)}
	e.Command = expandHome(e.Command)
	if !isURL(e.OpenAPI) {
		e.OpenAPI = r.path(e.OpenAPI)
	}
	if e.envFile != "" {
		r.config.Proxy.Private = append(r.config.Proxy.Private, anyCallers.Replace(r.path(e.envFile)))
	}
	e.flag(e.readEnvFile(r.path(e.envFile)))
	e.flag(e.chooseTransport())
	e.flag(e.checkHeaders())
	// An unset variable leaves its "${…}" in place, so the form can be judged only without one.
	if err := e.checkForm(); err != nil && len(r.mistakes) == before {
		if e.Disabled || e.Problem != "" || e.needsTenant && !e.unresolved {
			e.flag(err)
		} else {
			r.fail(v, "%v", err)
		}
	}
	if !e.Disabled && !e.projects.includeCurrent() {
		e.Disabled = true
		r.note(v, "off in this folder, because of its onlyIn or notIn")
	}
	r.secrets.addServer(e.Spec)
	e.Secrets = r.secrets.list()
	others.merge(r.secrets)
	r.secrets = others
	return e
}

func (r *reader) serverFields(e *entry) fields {
	expandedAs := func(v value, isArgument bool) string {
		text, _ := expansion{r, e, isArgument}.expand(r.text(v)) // e has the errors
		return text
	}
	expanded := func(v value) string { return expandedAs(v, false) }
	text := func(to *string) func(value) {
		return func(v value) { *to = cmp.Or(strings.TrimSpace(expanded(v)), *to) }
	}
	table := func(to *map[string]string, clean func(string) string) func(value) {
		return func(v value) {
			*to = map[string]string{}
			r.each(v, func(name string, v value) {
				if !document.IsNull(v.Node) {
					(*to)[name] = clean(expanded(v))
				}
			})
		}
	}
	disable := func(when bool) func(value) {
		return func(v value) {
			state := !when
			r.parsed(setBool(&state))(v)
			e.Disabled = e.Disabled || state == when
		}
	}
	deny := func(v value) { e.DisabledTools = append(e.DisabledTools, r.names(v)...) }
	allow := func(v value) {
		if e.EnabledTools != nil {
			r.fail(v, "this server already has an allow-list; keep enabledTools alone")
		}
		e.EnabledTools = r.names(v)
	}
	return fields{
		"command": text(&e.Command),
		"args": func(v value) {
			r.items(v, func(v value) { e.Args = append(e.Args, expandHome(expandedAs(v, true))) })
		},
		"env":     table(&e.Env, expandHome),
		"envFile": text(&e.envFile),
		"cwd":     text(&e.Dir),

		"url":            text(&e.URL),
		"type":           text(&e.transport),
		"headers":        table(&e.Headers, strings.TrimSpace),
		"forwardHeaders": func(v value) { e.ForwardHeaders = r.forwardHeaders(v) },
		"oauth":          func(v value) { r.oauth(v, e, text) },
		"tlsCa":          text(&e.TLS.CA),
		"tlsCert":        text(&e.TLS.Cert),
		"tlsKey":         text(&e.TLS.Key),

		"scripts":    text(&e.Scripts),
		"openapi":    text(&e.OpenAPI),
		"baseUrl":    text(&e.BaseURL),
		"parameters": table(&e.Parameters, strings.TrimSpace),

		"description":   func(v value) { e.Description = strings.TrimSpace(r.text(v)) },
		"disabled":      disable(true),
		"onlyIn":        r.folders(&e.projects.onlyIn),
		"notIn":         r.folders(&e.projects.notIn),
		"disabledTools": deny,
		"enabledTools":  allow,
		"shared":        r.parsed(e.setShared),
		"parallel":      r.parsed(setCount(&e.Parallel)),
		"idle":          r.parsed(setDuration(&e.Idle)),
		"timeout":       func(v value) { r.timeout(v, e) },
		"budgets": func(v value) {
			e.Budgets = map[string]proxy.Budget{}
			r.budgets(v, func(tool string, budget proxy.Budget) { e.Budgets[tool] = budget })
		},

		// Other clients' words for the same things.
		"serverUrl":    text(&e.URL),
		"httpUrl":      text(&e.URL),
		"auth":         func(v value) { r.oauth(v, e, text) },
		"enabled":      disable(false),
		"excludeTools": deny,
		"includeTools": allow,
		"tools":        allow,
	}
}

// timeout leaves a bare number alone: it is a client's key, in seconds for some and milliseconds for others.
func (r *reader) timeout(v value, e *entry) {
	if _, err := strconv.ParseFloat(v.Value, 64); err == nil {
		r.note(v, "ignored, since clients differ on the unit of a bare number; write one, as in 30s")
		return
	}
	r.parsed(setDuration(&e.Timeout))(v)
}

// flag records what makes this server unusable while the others go on.
func (e *entry) flag(err error) {
	if e.offline && isUnset(err) {
		e.unresolved = true
		return
	}
	if err != nil && !strings.Contains(e.Problem, err.Error()) {
		e.Problem = strings.TrimPrefix(e.Problem+"; "+err.Error(), "; ")
	}
}

func (e *entry) chooseTransport() error {
	if scheme, _, _ := strings.Cut(e.URL, "://"); isURL(e.URL) && hasWord("unix pipe ws wss", scheme) {
		return fmt.Errorf("%s:// addresses are not supported; use http:// or https://", scheme)
	}
	switch document.Fold(e.transport) {
	case "sse":
		e.SSE = true
	case "", "stdio", "local", "http", "streamablehttp", "remote", "openapi":
	default:
		return fmt.Errorf("type %q is not supported; use stdio, http or sse", e.transport)
	}
	return nil
}

func (e *entry) checkHeaders() error {
	for name, text := range e.Headers {
		if text == "" {
			delete(e.Headers, name) // "${KEY:-}" makes a header optional.
		} else if name == "" || strings.ContainsAny(name, " :") || strings.ContainsAny(name+text, "\r\n\x00") {
			return fmt.Errorf("header %q cannot be sent: it has a line break, or a space or colon in its name", name)
		}
	}
	return nil
}

func (e *entry) checkForm() error {
	ways := slices.DeleteFunc([]string{e.Command, e.URL, e.OpenAPI, e.Scripts}, func(way string) bool { return way == "" })
	switch {
	case len(ways) != 1:
		return errors.New("a server needs exactly one of command, url, openapi and scripts")
	case e.OpenAPI == "" && (e.BaseURL != "" || len(e.Parameters) > 0):
		return errors.New("baseUrl and parameters go with openapi; an MCP server's address is its url")
	case e.Command != "" && e.TLS != downstream.TLS{}:
		return errors.New("tlsCa, tlsCert and tlsKey go with url or openapi; give a command its certificates in env")
	case len(e.ForwardHeaders) > 0 && e.URL == "" && e.OpenAPI == "":
		return errors.New("forwardHeaders goes with url or openapi; other servers get no HTTP requests")
	case e.TLS.Key != "" && e.TLS.Cert == "":
		return errors.New("tlsKey needs tlsCert, the certificate that it belongs to")
	case e.Problem != "":
		return nil
	case e.OAuth.ClientCredentials && (e.URL == "" || e.OAuth.ClientID == "" || e.OAuth.ClientSecret == ""):
		return errors.New("the grant client_credentials needs a url, an oauth.clientId and an oauth.clientSecret")
	}
	addresses := [][2]string{{"url", e.URL}, {"baseUrl", e.BaseURL}, {"oauth.issuer", e.OAuth.Issuer}, {"oauth.redirectUrl", e.OAuth.RedirectURL}}
	if isURL(e.OpenAPI) {
		addresses = append(addresses, [2]string{"openapi", e.OpenAPI})
	}
	for _, address := range addresses {
		if e.unresolved && strings.Contains(address[1], "${") {
			continue
		}
		if err := checkURL(address[1]); address[1] != "" && err != nil {
			return fmt.Errorf("%s %w", address[0], err)
		}
	}
	return nil
}
