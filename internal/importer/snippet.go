package importer

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/pelletier/go-toml/v2"
)

// Snippet returns what takes the place of the servers in the client's file: one entry that runs
// command with args, and hands it the variables that those servers need.
func (s *Source) Snippet(command string, args []string) (string, error) {
	variables := s.Variables()
	if s.Client == Codex {
		entry, err := toml.Marshal(struct {
			Command string   `toml:"command"`
			Args    []string `toml:"args"`
			EnvVars []string `toml:"env_vars,omitempty"`
		}{command, args, variables})
		return "[mcp_servers.codemode]\n" + string(entry), err
	}
	key, entry := "mcpServers", mapping(text("command"), text(command), text("args"), list(args))
	if s.Client == VSCode {
		key = "servers"
		set(entry, "type", text("stdio"))
	}
	env := map[string]string{}
	for _, name := range variables {
		if id, prompted := s.prompts[name]; prompted {
			env[name] = "${input:" + id + "}"
		} else if s.Client == VSCode || s.Client == Cursor {
			env[name] = "${env:" + name + "}"
		}
	}
	if len(env) > 0 {
		set(entry, "env", table(env))
	}
	snippet := jsontext.Value(appendJSON(nil, mapping(text(key), mapping(text("codemode"), entry))))
	err := snippet.Indent(jsontext.WithIndent("  "))
	return string(snippet) + "\n", err
}

// Variables lists the environment variables that the file's servers refer to.
func (s *Source) Variables() []string {
	var names []string
	for _, server := range s.Servers {
		names = append(names, server.Variables...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Prompts reports whether the snippet relies on the inputs that VS Code's file already declares.
func (s *Source) Prompts() bool { return len(s.prompts) > 0 }
