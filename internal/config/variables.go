package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"codemode/internal/config/document"
	"codemode/proxy"
)

// Substitute replaces each "${reference}" for which lookup has a value, and leaves the others.
// "$${" is not a reference, and becomes escaped.
func Substitute(text, escaped string, lookup func(reference string) (string, bool)) string {
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(text, "${")
		reference, after, closed := cutReference(rest)
		if !found || !closed {
			return out.String() + text
		}
		if plain, ok := strings.CutSuffix(before, "$"); ok {
			out.WriteString(plain + escaped + reference + "}")
		} else if replacement, ok := lookup(reference); ok {
			out.WriteString(before + replacement)
		} else {
			out.WriteString(before + "${" + reference + "}")
		}
		text = after
	}
}

// cutReference cuts at the brace that closes a "${", since a reference may hold others.
func cutReference(text string) (reference, after string, closed bool) {
	const longest = 4096 // keeps the search linear in a text full of "${"
	depth := 0
	for i, char := range text[:min(len(text), longest)] {
		switch {
		case char == '{':
			depth++
		case char == '}' && depth > 0:
			depth--
		case char == '}':
			return text[:i], text[i+1:], true
		}
	}
	return strings.Cut(text, "}")
}

// unsetError names a variable that has no value.
type unsetError string

func (e unsetError) Error() string {
	return fmt.Sprintf("the variable %s is not set in codemode's environment", string(e))
}

func isUnset(err error) bool { return errors.As(err, new(unsetError)) }

// expansion fills in the variables of one value. What it cannot fill in stays as written.
type expansion struct {
	*reader
	// server is the entry that the value belongs to, or nil.
	server *entry
	// isArgument is set for an argument of a program, which may be a shell with variables of its own.
	isArgument bool
}

// expand fills in the variables of a value outside any server.
func (r *reader) expand(text string) (string, error) { return expansion{reader: r}.expand(text) }

// expand returns the error of the first variable that it cannot fill in. A server gets them all.
func (x expansion) expand(text string) (string, error) {
	var first error
	text = Substitute(text, "${", func(reference string) (string, bool) {
		replacement, err := x.resolve(reference)
		if err != nil && x.server != nil {
			x.server.flag(err)
		}
		first = cmp.Or(first, err)
		return replacement, err == nil
	})
	return text, first
}

func (x expansion) resolve(reference string) (string, error) {
	written := "${" + reference + "}"
	if replacement, ok := EditorVariable(reference, x.config.Path); ok {
		return replacement, nil
	}
	if written == proxy.TenantVariable || written == proxy.UserVariable {
		if x.server == nil {
			return "", fmt.Errorf("%s has a value only in a server's settings", written)
		}
		return written, nil
	}
	name, fallback, hasFallback := strings.Cut(strings.TrimPrefix(reference, "env:"), ":-")
	if strings.HasPrefix(reference, "TENANT_USER:-") || strings.Contains(name, proxy.UserVariable) {
		return "", fmt.Errorf("%.60s cannot be filled in: %s takes no default, and cannot be part of a variable's name", written, proxy.UserVariable)
	}
	if id, ok := strings.CutPrefix(reference, "input:"); ok {
		name = InputVariable(id)
		fallback, hasFallback = x.inputs[id]
	}
	if strings.Contains(name, proxy.TenantVariable) && x.server != nil {
		tenant, known := x.server.tenantName()
		if !known {
			return written, nil
		}
		if twin := x.tenantTwins[tenant]; twin != "" {
			return "", fmt.Errorf("the tenants %s and %s would read the same variable for %s; rename one", tenant, twin, written)
		}
		name = strings.ReplaceAll(name, proxy.TenantVariable, inVariableName(tenant))
	}
	if !IsVariableName(name) {
		if x.isArgument {
			return written, nil // such as a shell's ${1} or ${file%.txt}
		}
		return "", fmt.Errorf("%.40s is no variable that codemode can fill in; write ${NAME} or ${NAME:-default}, or $${ for the text ${", written)
	}
	replacement, set := os.LookupEnv(name)
	switch {
	case !set && name == "CODEMODE_EXECUTABLE":
		return os.Executable()
	case replacement == "" && hasFallback:
		return x.expand(fallback)
	case !set && x.isArgument && slices.Contains(x.server.envNames, name):
		return written, nil
	case !set:
		return "", unsetError(name)
	}
	x.secrets.addVariable(name, replacement)
	return replacement, nil
}

// inVariableName spells a tenant's name with the characters that a variable's name may have.
func inVariableName(tenant string) string {
	return strings.ReplaceAll(strings.ReplaceAll(tenant, "-", "_"), ".", "_")
}

// EditorVariable resolves the variables that VS Code and Cursor define for the file at path.
func EditorVariable(reference, path string) (string, bool) {
	switch reference {
	case "workspaceFolder", "workspaceRoot":
		return Workspace(path), true
	case "workspaceFolderBasename":
		return filepath.Base(Workspace(path)), true
	case "userHome":
		return expandHome("~" + string(filepath.Separator)), true
	case "pathSeparator", "/":
		return string(filepath.Separator), true
	}
	return "", false
}

// Workspace is the project that a file belongs to: its folder, or the one above an editor's own.
func Workspace(path string) string {
	dir := filepath.Dir(path)
	if hasWord(".vscode .cursor .codex .gemini .opencode .zed", filepath.Base(dir)) {
		return filepath.Dir(dir)
	}
	return dir
}

// InputVariable names the environment variable that answers VS Code's ${input:id} prompt.
// Users have set these variables, so the spelling must stay exactly this.
func InputVariable(id string) string {
	id = regexp.MustCompile(`(\p{Ll})(\p{Lu})`).ReplaceAllString(id, "${1}_$2")
	return "INPUT_" + strings.ToUpper(regexp.MustCompile(`[^A-Za-z0-9]`).ReplaceAllString(id, "_"))
}

// Inputs returns the default of each prompt under VS Code's inputs that has one.
func Inputs(root *yaml.Node) map[string]string {
	defaults := map[string]string{}
	if inputs := document.Get(root, "inputs"); inputs != nil {
		for _, input := range inputs.Content {
			if id, fallback := document.Get(input, "id"), document.Get(input, "default"); id != nil && !document.IsNull(fallback) {
				defaults[id.Value] = fallback.Value
			}
		}
	}
	return defaults
}

// IsVariableName reports whether name is letters, digits and "_", with no digit first.
func IsVariableName(name string) bool {
	for i, r := range name {
		if letter := r == '_' || r >= 'A' && r <= 'Z' || r >= 'a' && r <= 'z'; !letter && (i == 0 || r < '0' || r > '9') {
			return false
		}
	}
	return name != ""
}

// expandHome replaces a leading "~", as a shell would have.
func expandHome(path string) string {
	if path != "~" && !strings.HasPrefix(path, "~/") && !strings.HasPrefix(path, "~"+string(filepath.Separator)) {
		return path
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return path
	}
	return filepath.Join(home, path[1:])
}
