package importer

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"codemode/internal/config"
	"codemode/internal/config/document"
)

// scope is where a group of entries applies.
type scope struct {
	// project is the folder in which the client starts the servers; empty means wherever it runs.
	project string
	// off names the servers that the user has turned off in the client.
	off []string
	// inputs holds the defaults of VS Code's prompts.
	inputs map[string]string
}

// readSource returns a Source even with an error.
func readSource(path string) (*Source, error) {
	source := &Source{Path: path, Client: clientOf(path), prompts: map[string]string{}}
	var err error
	if source.Path, err = filepath.Abs(path); err != nil {
		return source, err
	}
	source.Client = clientOf(source.Path)
	data, err := document.ReadFile(path)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return source, failure.Err
	}
	return source, source.parse(data)
}

func (s *Source) parse(data []byte) error {
	var here scope
	if project := config.Workspace(s.Path); !s.isUserFile() && (project != filepath.Dir(s.Path) || filepath.Base(s.Path) == ".mcp.json") {
		here.project = project
	}
	if s.Client == Codex {
		return s.readCodex(data, here)
	}
	root, err := document.Parse(data)
	if err != nil {
		return err
	}
	if here.project != "" && s.Client == ClaudeCode {
		here.off = turnedOffIn(here.project)
	}
	// VS Code's settings.json holds its servers under mcp.
	for _, top := range []*yaml.Node{root, document.Get(root, "mcp")} {
		here.inputs = config.Inputs(top)
		s.add(document.Get(top, "mcpServers"), here)
		if servers := document.Get(top, "servers"); servers != nil {
			s.Client = VSCode
			s.add(servers, here)
		}
	}
	for _, project := range document.Entries(document.Get(root, "projects")) {
		s.add(document.Get(project.Value, "mcpServers"), scope{project: project.Key.Value, off: turnedOff(project.Value)})
	}
	return nil
}

func (s *Source) isUserFile() bool { return slices.Contains(userFiles(), s.Path) }

// turnedOffIn returns the servers of a project's .mcp.json that the user refused in Claude Code.
func turnedOffIn(project string) []string {
	read := func(path string) *yaml.Node {
		data, _ := document.ReadFile(path) // A file that is missing or broken turns nothing off.
		root, _ := document.Parse(data)
		return root
	}
	var off []string
	for _, entry := range document.Entries(document.Get(read(claudeCodeFile()), "projects")) {
		if filepath.Clean(entry.Key.Value) == project {
			off = turnedOff(entry.Value)
		}
	}
	for _, name := range []string{"settings.json", "settings.local.json"} {
		off = append(off, turnedOff(read(filepath.Join(project, ".claude", name)))...)
	}
	return off
}

func turnedOff(settings *yaml.Node) (names []string) {
	for _, key := range []string{"disabledMcpServers", "disabledMcpjsonServers"} {
		if listed := document.Get(settings, key); listed != nil {
			for _, name := range listed.Content {
				names = append(names, name.Value)
			}
		}
	}
	return names
}

func (s *Source) add(servers *yaml.Node, in scope) {
	for _, entry := range document.Entries(servers) {
		s.adopt(&Server{Name: entry.Key.Value, node: entry.Value}, in)
	}
}

// adopt makes an entry mean the same in our file as it did in the client's.
func (s *Source) adopt(server *Server, in scope) {
	s.Servers = append(s.Servers, server)
	off := slices.Contains(in.off, server.Name)
	server.Name = config.ServerName(server.Name)
	server.node = rewrite(server.node, func(value string) string {
		return config.Substitute(value, "$${", func(reference string) (string, bool) { return s.variable(server, reference, in) })
	})
	node := server.node
	if node.Kind != yaml.MappingNode {
		return
	}
	if textAt(node, "sandboxEnabled") == "true" {
		off = true
		server.note("VS Code runs it in a sandbox and codemode would not; set disabled: false to run it anyway")
	}
	if off {
		set(node, "disabled", boolean("true"))
	}
	if textAt(node, "disabled") == "true" || textAt(node, "enabled") == "false" {
		server.note("disabled")
	}
	if textAt(node, "cwd") == "." && s.isUserFile() && in.project == "" {
		set(node, "cwd", nil)
	}
	for _, key := range []string{"cwd", "envFile", "openapi"} {
		if path := textAt(node, key); path != "" && !filepath.IsAbs(path) && !strings.ContainsAny(path[:1], "~$/") && !strings.Contains(path, ":") {
			set(node, key, text(filepath.Join(cmp.Or(in.project, config.Workspace(s.Path)), path)))
		}
	}
	if info, err := os.Stat(in.project); err == nil && info.IsDir() && textAt(node, "command") != "" && textAt(node, "cwd") == "" {
		set(node, "cwd", text(in.project))
	}
	if in.project != "" {
		server.note("belongs to the project %s, and is now available wherever codemode runs", in.project)
	}
}

// variable returns what a reference becomes, and notes the environment variable that it needs.
func (s *Source) variable(server *Server, reference string, in scope) (string, bool) {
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
