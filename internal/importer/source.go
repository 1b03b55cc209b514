package importer

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"codemode/internal/config"
	"codemode/internal/config/document"
	"codemode/internal/importer/edit"
)

// group is one object of servers in a client's file.
type group struct {
	// place is the keys that lead to it, as the file spells them.
	place []string
	// project is the folder to which its servers belong; empty means every folder.
	project string
	// inputs holds the defaults of VS Code's prompts.
	inputs  map[string]string
	servers []*Server
}

func readSources(options Options, own string) ([]*Source, error) {
	files := options.Files
	named := len(files) > 0
	if !named {
		files = discover(options.Only)
	}
	var sources []*Source
	for _, file := range files {
		if slices.ContainsFunc(sources, func(source *Source) bool { return config.SameFile(source.Path, file) }) {
			continue
		}
		source := &Source{Path: file, named: named, prompts: map[string]string{}}
		err := source.read()
		if config.SameFile(source.Path, own) {
			err = errors.New("this is the file that --config names, so its servers are codemode's already; leave --config out, or name another")
		} else if err == nil && named && len(source.Servers) == 0 {
			err = errors.New("it has no servers under mcpServers, servers, mcp_servers, mcp or context_servers")
		}
		if err != nil && named {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		if err != nil {
			source.Err, source.Servers, source.groups = err, nil, nil
		}
		if err != nil || len(source.Servers) > 0 {
			sources = append(sources, source)
		}
	}
	if len(sources) == 0 {
		return nil, errors.New("found no servers in the clients' standard places or in this folder; name the client's file: codemode import FILE")
	}
	return sources, nil
}

func (s *Source) read() (err error) {
	if s.Path, err = filepath.Abs(s.Path); err != nil {
		return err
	}
	s.Client, s.Project = identify(s.Path)
	s.data, err = document.ReadFile(s.Path)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return failure.Err
	}
	root, err := parse(s.Path, s.data)
	if err != nil {
		return err
	}
	if s.Client == Other {
		s.Client = recognize(root)
	}
	if err := s.findGroups(root); err != nil || len(s.Servers) == 0 {
		return err
	}
	policy := readPolicy(s, root)
	if policy.err != nil {
		return fmt.Errorf("its rules cannot be read, so nothing was taken from it; mend %w", policy.err)
	}
	for _, group := range s.groups {
		for _, server := range group.servers {
			s.adopt(server, group)
			policy.apply(server)
		}
	}
	s.Notes, s.barred = policy.notes, policy.barred
	return nil
}

// parse reads any file of a client into a tree.
func parse(path string, data []byte) (*yaml.Node, error) {
	if !strings.EqualFold(filepath.Ext(path), ".toml") {
		return document.Parse(data)
	}
	text, err := document.Text(data)
	if err != nil {
		return nil, err
	}
	values := map[string]any{}
	if err := edit.DecodeTOML(text, &values); err != nil {
		return nil, err
	}
	return nodeOf(values), nil
}

func (s *Source) findGroups(root *yaml.Node) error {
	places := [][]string{{s.Client.serversKey()}}
	if s.Client == VSCode {
		// Its settings.json holds the servers under mcp.
		places = append(places, []string{"mcp", "servers"}, []string{"mcpServers"})
	}
	for _, place := range places {
		if err := s.addGroup(root, nil, place, s.Project); err != nil {
			return err
		}
	}
	for _, top := range document.Entries(root) {
		if top.Key.Value != "projects" {
			continue
		}
		for _, project := range document.Entries(top.Value) {
			if err := s.addGroup(project.Value, []string{"projects", project.Key.Value}, []string{"mcpServers"}, filepath.Clean(project.Key.Value)); err != nil {
				return err
			}
		}
	}
	// A plugin's .mcp.json has its servers at the top level.
	isServer := func(entry document.Entry) bool { return hasTarget(entry.Value) }
	if len(s.groups) == 0 && (s.Client == Other || filepath.Base(s.Path) == ".mcp.json") && slices.ContainsFunc(document.Entries(root), isServer) {
		if s.named {
			s.plugin, s.Project = s.Project, ""
		}
		return s.addGroup(root, nil, nil, s.Project)
	}
	return nil
}

// addGroup takes the servers that keys lead to from node, which stands at place.
func (s *Source) addGroup(node *yaml.Node, place, keys []string, project string) error {
	g := &group{place: place, project: project}
	for _, key := range keys {
		found := slices.DeleteFunc(document.Entries(node), func(entry document.Entry) bool { return document.Fold(entry.Key.Value) != document.Fold(key) })
		if len(found) == 0 {
			return nil
		}
		if len(found) > 1 {
			return fmt.Errorf("line %d: %s stands twice; join the two", found[1].Key.Line, key)
		}
		g.inputs = config.Inputs(node)
		g.place = append(g.place, found[0].Key.Value)
		node = found[0].Value
	}
	lines := map[string]int{}
	for _, entry := range document.Entries(node) {
		name := entry.Key.Value
		if line, taken := lines[name]; taken {
			return fmt.Errorf("line %d: the server on line %d is named %s too; remove or rename one", entry.Key.Line, line, name)
		}
		lines[name] = entry.Key.Line
		if len(keys) > 0 || hasTarget(entry.Value) {
			g.servers = append(g.servers, &Server{Name: config.ServerName(name), clientName: name, project: project, written: entry.Value})
		}
	}
	s.groups = append(s.groups, g)
	s.Servers = append(s.Servers, g.servers...)
	return nil
}

func hasTarget(entry *yaml.Node) bool {
	return document.Get(entry, "command") != nil || addressOf(entry) != ""
}
