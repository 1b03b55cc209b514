package importer

import (
	"maps"
	"slices"
	"strings"
)

// protectTwins keeps a client from reaching a tool that it refused through another client's entry
// for the same server. Such entries stay apart when their names or their arguments differ.
func (g *gates) protectTwins(sources []*Source, entries map[string]*entry) {
	serversOf := map[Client][]*Server{}
	for _, source := range sources {
		for _, server := range source.Servers {
			if server.ours != nil {
				serversOf[source.Client] = append(serversOf[source.Client], server)
			}
		}
	}
	for _, client := range slices.Sorted(maps.Keys(serversOf)) {
		for _, name := range slices.Sorted(maps.Keys(entries)) {
			other := entries[name]
			// What a client had twice, it had with different rules on purpose.
			if slices.ContainsFunc(serversOf[client], func(own *Server) bool { return own.ours == other }) {
				continue
			}
			for _, server := range serversOf[client] {
				if server.isTwinOf(other) {
					g.protectTwin(server, other)
				}
			}
		}
	}
}

// isTwinOf takes an entry that starts the same way, or that has the same name but for a client's suffix.
func (s *Server) isTwinOf(other *entry) bool {
	return sameTarget(s.node, other.node) || strings.EqualFold(withoutClient(s.ours.name), withoutClient(other.name))
}

func withoutClient(name string) string {
	for _, client := range []Client{ClaudeDesktop, ClaudeCode, Codex, Cursor, Gemini, OpenCode, VSCode, Windsurf, Zed, Other} {
		name = strings.TrimSuffix(name, "-"+client.slug())
	}
	return name
}

func (g *gates) protectTwin(server *Server, twin *entry) {
	for _, l := range server.limits() {
		if l.verdict < askIfWriting || twin.enforces(l) {
			continue
		}
		// The twin may be another version, which lacks the tool.
		l.ofAnyServer = l.glob != "*"
		if server.project != "" {
			l.onlyIn = []string{server.project}
		}
		g.add(twin.name, l)
		server.note("its rules also hold for %s, which looks like the same server", twin.name)
	}
	// A twin from an earlier import has its client's refusals in its entry.
	if !twin.isNew && server.ours.isNew {
		for _, glob := range twin.disabledTools {
			if l := (limit{verdict: deny, glob: glob, ofAnyServer: glob != "*"}); !server.ours.enforces(l) {
				g.add(server.ours.name, l)
				server.note("the disabledTools of %s, which looks like the same server, also hold for it", twin.name)
			}
		}
	}
}
