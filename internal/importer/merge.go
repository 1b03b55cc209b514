package importer

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"codemode/internal/config"
	"codemode/internal/config/document"
)

// entry is a server of codemode's configuration.
type entry struct {
	name                        string
	node                        *yaml.Node
	disabledTools, enabledTools []string
	// isNew marks one that this import adds. The others are never changed.
	isNew bool
}

// serves reports whether the entry is there for a project, or with "" for every folder.
func (e *entry) serves(project string) bool {
	folders := textsAt(e.node, "onlyIn")
	return folders == nil || project != "" && slices.ContainsFunc(folders, func(folder string) bool { return config.SameFile(folder, project) })
}

// merger decides which servers join the configuration.
type merger struct {
	options config.Options
	entries map[string]*entry
	added   []*entry
}

func newMerger(options config.Options, target *target, loaded *config.Config) *merger {
	m := &merger{options: options, entries: map[string]*entry{}}
	for name, node := range target.servers() {
		m.entries[name] = &entry{name: name, node: node}
	}
	for _, server := range loaded.Proxy.Servers {
		if ours := m.entries[server.Name]; ours != nil {
			ours.disabledTools, ours.enabledTools = server.DisabledTools, server.EnabledTools
		}
	}
	return m
}

func (m *merger) admit(server *Server, client Client) {
	if server.Skipped == "" {
		m.check(server)
	}
	if server.Skipped != "" {
		return
	}
	suffix := client.slug()
	if server.project != "" {
		suffix = safeName(filepath.Base(server.project))
	}
	name := server.Name
	for n := 1; m.entries[name] != nil; n++ {
		if ours := m.entries[name]; sameTarget(ours.node, server.node) && (ours.isNew || ours.serves(server.project)) {
			server.join(ours)
			return
		}
		name = fmt.Sprintf("%s-%s-%d", server.Name, suffix, n)
		if n == 1 {
			name = server.Name + "-" + suffix
		}
	}
	// A second copy of a server that the user has since restricted would undo the restriction.
	if ours := m.entries[server.Name]; ours != nil && !ours.isNew && ours.serves(server.project) && (server.project == "" || !ours.serves("")) {
		server.leave("the configuration has another %s; rename that entry to import this one", server.Name)
		return
	}
	if name != server.Name {
		server.note("named %s here, as there is a different %s", name, server.Name)
	}
	if server.off {
		take(server.node, "enabled")
		set(server.node, "disabled", scalar("true"))
	}
	if server.project != "" {
		server.note("only in %s", server.project)
	}
	if server.notIn != nil {
		set(server.node, "notIn", list(server.notIn))
		server.note("off in %s, as in the client", strings.Join(server.notIn, ", "))
	}
	server.Name, server.Stays = name, server.held
	server.ours = &entry{name: name, node: server.node, disabledTools: server.loaded.DisabledTools, enabledTools: server.loaded.EnabledTools, isNew: true}
	m.entries[name] = server.ours
	m.added = append(m.added, server.ours)
}

const offOnlyInClient = "it is off in this client, but on in codemode, which this client now uses"

// join lets an entry that starts the same server stand for this one too.
func (s *Server) join(ours *entry) {
	s.ours, s.Notes = ours, nil
	if !ours.isNew {
		s.Skipped = "already in the configuration"
		s.Stays = isOff(ours.node) && (s.held || !s.off)
		if s.Stays {
			s.Skipped += ", but off there until you set disabled: false"
		} else if s.off && !isOff(ours.node) {
			s.note(offOnlyInClient)
		}
		return
	}
	s.Skipped, s.Stays = "the same as "+ours.name+" above", s.held
	switch {
	case s.off && !isOff(ours.node) && ours.serves(s.project):
		s.note(offOnlyInClient)
	case s.off:
	case isOff(ours.node):
		take(ours.node, "disabled")
		set(ours.node, "onlyIn", at(s.node, "onlyIn"))
		s.note("it is on here, so it is on in codemode, also for the client above")
	case s.project == "":
		take(ours.node, "onlyIn")
	case !ours.serves(s.project):
		set(ours.node, "onlyIn", list(append(textsAt(ours.node, "onlyIn"), s.project)))
	}
}

// variables lists those that any server of the configuration refers to. A child may expand its
// arguments itself, so they do not count.
func (m *merger) variables() (names []string) {
	collect := func(reference string) (string, bool) {
		name, _, _ := strings.Cut(strings.TrimPrefix(reference, "env:"), ":-")
		_, isEditors := config.EditorVariable(name, "")
		if config.IsVariableName(name) && !isEditors && name != "TENANT" && !strings.HasPrefix(name, "CODEMODE_") && !strings.HasPrefix(name, "INPUT_") {
			names = append(names, name)
		}
		return "", false
	}
	for _, ours := range m.entries {
		for _, field := range document.Entries(ours.node) {
			if field.Key.Value != "args" && !isOff(ours.node) {
				rewrite(field.Value, func(value string) string { return config.Substitute(value, "", collect) })
			}
		}
	}
	return names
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
		server.leave("%s", reason)
		server.Failed = true
		return
	}
	// The loader skips an entry that would start codemode on this very configuration.
	server.isOurEntry = len(loaded.Proxy.Servers) == 0
	if !server.isOurEntry {
		server.loaded = loaded.Proxy.Servers[0]
	}
	_, isCodemode := config.StartsCodemode(server.loaded.Spec)
	if server.isOurEntry || isCodemode || server.loaded.URL != "" && strings.EqualFold(server.Name, ownName) {
		server.Skipped, server.Notes = "it is codemode itself", nil
		return
	}
	if problem := server.loaded.Problem; problem != "" && !server.off {
		server.note("not usable yet: %s", problem)
	}
	kept := mapping()
	for _, entry := range document.Entries(server.node) {
		if config.IsServerKey(entry.Key.Value) {
			kept.Content = append(kept.Content, entry.Key, entry.Value)
		} else {
			server.dropped = append(server.dropped, entry.Key.Value)
		}
	}
	server.node = kept
	if server.dropped != nil {
		server.note("left out, as only the client reads them: %s", strings.Join(server.dropped, ", "))
	}
}
