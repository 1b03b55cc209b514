// Package importer takes servers over from the configuration files of MCP clients.
package importer

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"codemode/internal/config"
	"codemode/internal/config/document"
	"codemode/proxy"
)

// Options say what to import, and where to.
type Options struct {
	// Files are the clients' files. None means those found in the clients' standard places.
	Files  []string
	Config config.Options
	// DryRun reports what would happen and writes nothing.
	DryRun bool
}

// Report says what became of each server. It holds no configured value.
type Report struct {
	// Path is codemode's configuration.
	Path    string
	Sources []*Source
	Added   int
	// MadePrivate says that others could read the configuration before, and now cannot.
	MadePrivate bool
}

// Source is one client's file.
type Source struct {
	Path    string
	Client  Client
	Servers []*Server
	// Err says why a file that was found, not named, could not be read.
	Err error
	// prompts maps a variable to the id of the VS Code input that it stands for.
	prompts map[string]string
}

// Server is one entry of a client's file.
type Server struct {
	Name string
	// Skipped says why the server was not added. Failed marks a reason that is the entry's fault.
	Skipped string
	Failed  bool
	// LeftBehind is set when codemode does not have the server, so that the client should keep it.
	LeftBehind bool
	Notes      []string
	// Variables are those that the server needs in codemode's environment.
	Variables []string

	node *yaml.Node
	// loaded is the entry as the configuration would read it.
	loaded proxy.Server
}

// Run adds the clients' servers to codemode's configuration. It only reads the clients' files, and
// keeps every server that the configuration already has as it is.
func Run(options Options) (*Report, error) {
	path, _, err := options.Config.File()
	if err != nil {
		return nil, err
	}
	sources, err := readSources(options.Files, path)
	if err != nil {
		return nil, err
	}
	target, err := openTarget(path)
	if err != nil {
		return nil, err
	}
	report := &Report{Path: path, Sources: sources}
	m := &merger{options: options.Config, existing: target.servers(), added: map[string]*Server{}}
	var added []*Server
	for _, source := range sources {
		for _, server := range source.Servers {
			if m.admit(server, source.Client); server.Skipped == "" {
				added = append(added, server)
			}
		}
	}
	if report.Added = len(added); report.Added == 0 {
		return report, nil
	}
	data, err := target.with(added)
	if err == nil {
		_, err = config.Parse(data, options.Config)
	}
	if err != nil {
		return nil, fmt.Errorf("nothing was imported, as the configuration would not load; mend it first:\n%w", err)
	}
	if !options.DryRun {
		report.MadePrivate, err = target.write(data)
	}
	return report, err
}

func readSources(files []string, own string) ([]*Source, error) {
	named := len(files) > 0
	if !named {
		files = discover()
	}
	ownInfo, _ := os.Stat(own) // A missing file is the same as no other.
	var sources []*Source
	for _, file := range files {
		source, err := readSource(file)
		if info, _ := os.Stat(file); os.SameFile(info, ownInfo) {
			source.Servers, err = nil, errors.New("this is the file that --config names, and a client's file is never changed; leave --config out, or name another")
		} else if err == nil && named && len(source.Servers) == 0 {
			err = errors.New("it has no servers under mcpServers, servers or mcp_servers")
		}
		if err != nil && named {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		if source.Err = err; err != nil || len(source.Servers) > 0 {
			sources = append(sources, source)
		}
	}
	if len(sources) == 0 {
		return nil, errors.New("found no servers of Claude Desktop, Claude Code, Cursor, VS Code or Codex; name the client's file: codemode import FILE")
	}
	return sources, nil
}

// merger decides which servers join the configuration.
type merger struct {
	options  config.Options
	existing map[string]*yaml.Node
	added    map[string]*Server
}

func (m *merger) admit(server *Server, client Client) {
	if m.check(server); server.Skipped != "" {
		return
	}
	// A second copy of a server that the user has since restricted would undo the restriction.
	if ours := m.existing[server.Name]; ours != nil {
		server.Skipped = "already in the configuration"
		if server.LeftBehind = !sameTarget(ours, server.node); server.LeftBehind {
			server.Skipped += " with other settings, which are kept; rename that entry to import this one"
		}
		return
	}
	name := server.Name
	for n := 1; m.added[name] != nil || m.existing[name] != nil; n++ {
		if twin := m.added[name]; twin != nil && sameTarget(twin.node, server.node) {
			server.Skipped = "the same as " + name + " above"
			restrict(twin, server)
			return
		}
		name = strings.TrimSuffix(fmt.Sprintf("%s-%s-%d", server.Name, client.slug(), n), "-1")
	}
	if name != server.Name {
		server.note("named %s here, as another client has a different %s", name, server.Name)
	}
	server.Name, m.added[name] = name, server
}

// check loads the entry alone, so that a bad one costs only itself, and drops the client's own keys.
func (m *merger) check(server *Server) {
	data, err := yaml.Marshal(mapping(text("mcpServers"), mapping(text(server.Name), server.node)))
	var loaded *config.Config
	if err == nil {
		loaded, err = config.Parse(data, m.options)
	}
	if err != nil {
		// The file and the line are those of the trial, which the user has never seen.
		reason, _, _ := strings.Cut(err.Error(), "\n")
		if _, after, found := strings.Cut(reason, ": mcpServers."); found {
			reason = after
		}
		server.Skipped, server.Failed, server.LeftBehind = reason, true, true
		return
	}
	if len(loaded.Proxy.Servers) > 0 {
		server.loaded = loaded.Proxy.Servers[0]
	}
	_, isSelf := config.StartsCodemode(server.loaded.Spec)
	if isSelf || len(loaded.Proxy.Servers) == 0 || server.loaded.URL != "" && strings.EqualFold(server.Name, "codemode") {
		server.Skipped, server.Variables = "it is codemode itself", nil
		return
	}
	if problem := server.loaded.Problem; problem != "" {
		server.note("not usable yet: %s", problem)
	}
	kept := mapping()
	var dropped []string
	for _, entry := range document.Entries(server.node) {
		if config.IsServerKey(entry.Key.Value) {
			kept.Content = append(kept.Content, entry.Key, entry.Value)
		} else {
			dropped = append(dropped, entry.Key.Value)
		}
	}
	server.node = kept
	server.leftOut(dropped)
}

// restrict gives a server the tool lists of its twin in another client too.
func restrict(server, twin *Server) {
	a, b := &server.loaded, &twin.loaded
	if len(b.DisabledTools) > 0 {
		a.DisabledTools = slices.Compact(slices.Sorted(slices.Values(append(a.DisabledTools, b.DisabledTools...))))
		set(server.node, "disabledTools", list(a.DisabledTools))
	}
	if a.EnabledTools == nil && b.EnabledTools != nil {
		a.EnabledTools = b.EnabledTools
		set(server.node, "enabledTools", list(a.EnabledTools))
	}
}

func (s *Server) note(format string, args ...any) {
	s.Notes = append(s.Notes, fmt.Sprintf(format, args...))
}

func (s *Server) leftOut(keys []string) {
	if len(keys) > 0 {
		s.note("left out, as only the client reads them: %s", strings.Join(keys, ", "))
	}
}
