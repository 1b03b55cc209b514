package importer

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"codemode/internal/config"
	"codemode/internal/config/document"
)

// clientValue finds a value that only the client can fill in.
var clientValue = regexp.MustCompile(`\$?\{(file|command|config):[^}]*\}|\$\{CLAUDE_PLUGIN_DATA\}`)

// adopt makes an entry mean the same in our file as it did in the client's.
func (s *Source) adopt(server *Server, in *group) {
	server.node = rewrite(s.translate(server), func(value string) string {
		if found := clientValue.FindString(value); found != "" {
			server.leave("only the client can fill in %s", found)
		}
		return config.Substitute(value, "$${", func(reference string) (string, bool) { return s.variable(server, reference, in) })
	})
	node := server.node
	if node.Kind != yaml.MappingNode {
		return
	}
	for _, key := range []string{"headersHelper", "http_headers_helper", "authProviderType"} {
		if value := textAt(node, key); value != "" && value != "dynamic_discovery" {
			server.leave("it signs in through %s, which codemode lacks", key)
		}
	}
	if isTrue(node, "sandboxEnabled") {
		server.hold("VS Code runs it in a sandbox, and codemode would not")
	}
	if isOff(node) {
		server.switchOff()
	}
	// A bare number is in the client's own unit.
	if _, err := strconv.ParseFloat(textAt(node, "timeout"), 64); err == nil {
		server.dropped = append(server.dropped, "timeout")
		set(node, "timeout", nil)
	}
	s.anchorPaths(node, in.project)
	if in.project != "" {
		set(node, "onlyIn", list([]string{in.project}))
	}
}

// translate spells an entry with our keys and our variables.
func (s *Source) translate(server *Server) *yaml.Node {
	switch s.Client {
	case Codex:
		return codexEntry(server.written)
	case Gemini:
		return geminiEntry(server.written)
	case OpenCode:
		return openCodeEntry(server)
	case Zed:
		return zedEntry(server)
	}
	return server.written
}

// redirectFromPort turns a callbackPort into the redirect URL that a client makes of it, where that
// is not the one that codemode would make.
func redirectFromPort(oauth *yaml.Node, path string) {
	port := take(oauth, "callbackPort")
	if port != nil && textAt(oauth, "redirectUrl")+textAt(oauth, "redirectUri") == "" {
		set(oauth, "redirectUrl", text("http://127.0.0.1:"+port.Value+path))
	}
}

// literally copies an entry of a client that has no variables.
func literally(entry *yaml.Node) *yaml.Node {
	return rewrite(entry, func(value string) string {
		return config.Substitute(value, "$$${", func(reference string) (string, bool) { return "$${" + reference + "}", true })
	})
}

func (s *Source) anchorPaths(node *yaml.Node, project string) {
	if textAt(node, "cwd") == "." && project == "" && s.isUserFile() {
		set(node, "cwd", nil)
	}
	for _, key := range []string{"cwd", "envFile", "openapi", "tlsCa", "tlsCert", "tlsKey"} {
		if path := textAt(node, key); path != "" && !filepath.IsAbs(path) && !strings.ContainsAny(path[:1], "~$/") && !strings.Contains(path, ":") {
			set(node, key, text(filepath.Join(cmp.Or(project, config.Workspace(s.Path)), path)))
		}
	}
	if info, err := os.Stat(project); err == nil && info.IsDir() && document.Get(node, "command") != nil && textAt(node, "cwd") == "" {
		set(node, "cwd", text(project))
	}
}

func (s *Source) isUserFile() bool {
	return slices.ContainsFunc(userFiles(), func(file clientFile) bool { return config.SameFile(file.path, s.Path) })
}

// variable returns what a reference becomes, and notes the environment variable that it needs.
func (s *Source) variable(server *Server, reference string, in *group) (string, bool) {
	if reference == "CLAUDE_PLUGIN_ROOT" {
		return filepath.Dir(s.Path), true
	}
	if strings.HasPrefix(reference, "workspace") {
		// In a user's file the workspace is whichever is open, and the client starts codemode there.
		if s.isUserFile() && in.project == "" && reference == "workspaceFolder" {
			return ".", true
		}
		if in.project != "" {
			return config.EditorVariable(reference, filepath.Join(in.project, ".mcp.json"))
		}
		return config.EditorVariable(reference, s.Path)
	}
	if _, builtIn := config.EditorVariable(reference, s.Path); builtIn {
		return "", false
	}
	reference = strings.TrimPrefix(reference, "env:")
	if id, ok := strings.CutPrefix(reference, "input:"); ok {
		reference = config.InputVariable(id)
		s.prompts[reference] = id
		if fallback, ok := in.inputs[id]; ok && !strings.Contains(fallback, "}") {
			reference += ":-" + fallback
		}
	}
	name, _, _ := strings.Cut(reference, ":-")
	if !config.IsVariableName(name) {
		return "", false
	}
	if !slices.Contains(server.Variables, name) {
		server.Variables = append(server.Variables, name)
	}
	return "${" + reference + "}", true
}
