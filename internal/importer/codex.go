package importer

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"

	"codemode/internal/config"
	"codemode/internal/config/document"
)

// maxTOMLBrackets bounds the recursion of the TOML parser.
const maxTOMLBrackets = 50_000

// readCodex reads the [mcp_servers.NAME] tables of Codex's config.toml.
func (s *Source) readCodex(data []byte, in scope) error {
	data, err := document.Text(data)
	if err != nil {
		return err
	}
	if n := strings.Count(string(data), "[") + strings.Count(string(data), "{"); n > maxTOMLBrackets {
		return fmt.Errorf("the file opens %d brackets, the limit is %d", n, maxTOMLBrackets)
	}
	var file struct {
		Servers map[string]map[string]any `toml:"mcp_servers"`
	}
	if err := toml.Unmarshal(data, &file); err != nil {
		if failure, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := failure.Position()
			return fmt.Errorf("line %d: %w", line, err)
		}
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(file.Servers)) {
		server := &Server{Name: name}
		if server.node, err = codexEntry(server, file.Servers[name]); err != nil {
			return fmt.Errorf("mcp_servers.%s: %w", name, err)
		}
		s.adopt(server, in)
	}
	return nil
}

// codexEntry spells a table in our keys. Those that are left stay, for the loader to judge.
func codexEntry(server *Server, settings map[string]any) (*yaml.Node, error) {
	var written yaml.Node
	if err := written.Encode(settings); err != nil {
		return nil, err
	}
	// Codex takes every value literally.
	rest := rewrite(&written, func(value string) string {
		return config.Substitute(value, "$$${", func(reference string) (string, bool) { return "$${" + reference + "}", true })
	})
	take := func(key string) *yaml.Node {
		value := document.Get(rest, key)
		set(rest, key, nil)
		return value
	}
	env, headers := stringTable(take("env")), stringTable(take("http_headers"))
	if forwarded := take("env_vars"); forwarded != nil {
		for _, variable := range forwarded.Content {
			name := variable.Value + textAt(variable, "name")
			if _, given := env[name]; !given {
				env[name] = "${" + name + ":-}"
			}
		}
	}
	for header, variable := range stringTable(take("env_http_headers")) {
		headers[header] = "${" + variable + ":-" + headers[header] + "}"
	}
	if token := take("bearer_token"); token != nil {
		headers["Authorization"] = "Bearer " + token.Value
	}
	if variable := take("bearer_token_env_var"); variable != nil {
		headers["Authorization"] = "Bearer ${" + variable.Value + "}"
	}
	node := mapping()
	for _, key := range []string{"command", "args", "cwd", "url", "enabledTools", "disabledTools"} {
		set(node, key, take(key))
	}
	if len(env) > 0 {
		set(node, "env", table(env))
	}
	if len(headers) > 0 {
		set(node, "headers", table(headers))
	}
	if enabled := take("enabled"); enabled != nil && enabled.Value == "false" {
		set(node, "disabled", boolean("true"))
	}
	oauth := mapping()
	set(oauth, "clientId", document.Get(take("oauth"), "client_id"))
	if set(oauth, "scopes", take("scopes")); len(oauth.Content) > 0 {
		set(node, "oauth", oauth)
	}
	if tools, mode := take("tools"), take("default_tools_approval_mode"); tools != nil || mode != nil {
		server.note("its approval settings stay behind; a gate with action: approve does the same here")
	}
	take("auth")
	node.Content = append(node.Content, rest.Content...)
	return node, nil
}

func stringTable(node *yaml.Node) map[string]string {
	values := map[string]string{}
	for _, entry := range document.Entries(node) {
		values[entry.Key.Value] = entry.Value.Value
	}
	return values
}
