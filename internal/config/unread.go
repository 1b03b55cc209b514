package config

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"codemode/internal/config/document"
)

// findUnreadServers notes the top-level keys of other clients that seem to hold servers.
func (r *reader) findUnreadServers(top value) {
	ours := map[string]bool{}
	for key := range r.topFields(nil, nil) {
		ours[document.Fold(key)] = true
	}
	for _, entry := range document.Entries(top.Node) {
		key := document.Fold(entry.Key.Value)
		isVSCode := key == "mcp" && document.Get(entry.Value, "servers") != nil
		if ours[key] || isVSCode || hasWord("hooks inputs statusline", key) || strings.HasPrefix(entry.Key.Value, "x-") {
			continue
		}
		const depth = 3 // as in projects.PATH.mcpServers.NAME
		if holdsServer(entry.Value, depth) {
			r.config.Unread = append(r.config.Unread, fmt.Sprintf("%s (line %d) seems to hold servers, which are not read there; "+
				"move them under mcpServers, or run codemode import", entry.Key.Value, entry.Key.Line))
		}
	}
}

func holdsServer(node *yaml.Node, depth int) bool {
	node = document.Resolve(node)
	if node.Kind == yaml.SequenceNode {
		return depth > 0 && slices.ContainsFunc(node.Content, func(item *yaml.Node) bool { return holdsServer(item, depth-1) })
	}
	for _, entry := range document.Entries(node) {
		if hasWord("command cmd url serverurl httpurl openapi", document.Fold(entry.Key.Value)) || depth > 0 && holdsServer(entry.Value, depth-1) {
			return true
		}
	}
	return false
}
