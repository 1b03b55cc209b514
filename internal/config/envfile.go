package config

import (
	"fmt"
	"maps"
	"strings"

	"codemode/internal/config/document"
	"codemode/proxy"
)

// anyCallers turns the path of an env file into a glob of all callers' files.
var anyCallers = strings.NewReplacer(proxy.TenantVariable, "*", proxy.UserVariable, "*")

// readEnvFile adds the NAME=value lines of a file to the environment, under the entry's own env.
func (e *entry) readEnvFile(path string) error {
	if strings.Contains(path, proxy.UserVariable) {
		if e.Command != "" {
			e.UserEnvFile = path
		}
		return nil
	}
	if strings.Contains(path, proxy.TenantVariable) {
		tenant, known := e.tenantName()
		if !known {
			return nil
		}
		path = strings.ReplaceAll(path, proxy.TenantVariable, tenant)
	}
	if path == "" || e.offline {
		return nil
	}
	env, _, err := ReadEnvFile(path)
	if err != nil {
		return err
	}
	maps.Copy(env, e.Env)
	e.Env = env
	return nil
}

// ReadEnvFile returns the variables in a file, and those of their values that are secrets.
func ReadEnvFile(path string) (env map[string]string, secrets []string, err error) {
	data, err := document.ReadFile(path)
	if err == nil {
		data, err = document.Text(data)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("cannot read envFile: %w", err)
	}
	env, found := parseEnvFile(string(data)), secretSet{}
	for name, text := range env {
		found.addNamed(name, text)
	}
	return env, found.list(), nil
}

// parseEnvFile reads NAME=value lines. A "$" in a value stays as it is, since passwords have them.
func parseEnvFile(text string) map[string]string {
	env := map[string]string{}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	for text != "" {
		line, rest, _ := strings.Cut(text, "\n")
		name, raw, found := strings.Cut(line, "=")
		name = strings.TrimSpace(name)
		if words := strings.Fields(name); len(words) == 2 && words[0] == "export" {
			name = words[1]
		}
		if found && IsVariableName(name) {
			// A quoted value may go on past the end of its line.
			start := text[len(line)-len(strings.TrimLeft(raw, " \t")):]
			if quoted, after, ok := cutQuoted(start); ok {
				env[name] = quoted
				_, rest, _ = strings.Cut(after, "\n")
			} else {
				raw, _, _ = strings.Cut(raw, " #")
				raw, _, _ = strings.Cut(raw, "\t#")
				env[name] = strings.TrimSpace(raw)
			}
		}
		text = rest
	}
	return env
}

func cutQuoted(text string) (quoted, rest string, ok bool) {
	if text == "" || text[0] != '"' && text[0] != '\'' {
		return "", "", false
	}
	for i := 1; i < len(text); i++ {
		if text[0] == '"' && strings.HasPrefix(text[i:], `\"`) {
			i++
		} else if text[i] == text[0] {
			quoted = text[1:i]
			if text[0] == '"' {
				quoted = strings.ReplaceAll(strings.ReplaceAll(quoted, `\n`, "\n"), `\"`, `"`)
			}
			return quoted, text[i+1:], true
		}
	}
	return "", "", false
}
