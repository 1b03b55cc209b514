package config

import (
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
		reference, after, closed := strings.Cut(rest, "}")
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

// expand fills in variables. One that is unset stays as written, and the error names it, unless it
// is among those that the child gets and so may expand itself.
func (r *reader) expand(text string, own ...string) (string, error) {
	var unset []string
	text = Substitute(text, "${", func(reference string) (string, bool) {
		if replacement, ok := EditorVariable(reference, r.config.Path); ok {
			return replacement, true
		}
		name, fallback, hasFallback := strings.Cut(strings.TrimPrefix(reference, "env:"), ":-")
		if id, ok := strings.CutPrefix(reference, "input:"); ok {
			name = InputVariable(id)
			fallback, hasFallback = r.inputs[id]
		}
		// What is not a name, such as a shell's ${1} or ${file%.txt}, is meant for the child.
		if "${"+reference+"}" == proxy.TenantVariable || !IsVariableName(name) {
			return "", false
		}
		replacement, set := os.LookupEnv(name)
		if !set && name == "CODEMODE_EXECUTABLE" {
			self, err := os.Executable()
			return self, err == nil
		}
		if replacement == "" && hasFallback {
			return fallback, true
		}
		if !set && !slices.Contains(own, name) {
			unset = append(unset, fmt.Sprintf("the variable %s is not set in codemode's environment", name))
		}
		r.secrets.addVariable(name, replacement)
		return replacement, set
	})
	if unset != nil {
		return text, errors.New(strings.Join(unset, "; "))
	}
	return text, nil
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
