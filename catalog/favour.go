package catalog

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"codemode/catalog/internal/rank"
	"codemode/catalog/texts"
)

const (
	usedFavour       = rank.MaxFavour
	deprecatedFavour = 0.8
)

// favour returns the factor for the score of the tool or skill at a position.
func (c *Catalog) favour(usedIDs []string) func(position int) float32 {
	used := make(map[*Tool]bool, len(usedIDs))
	for _, id := range usedIDs {
		server, name, _ := strings.Cut(id, "/")
		used[c.Tool(server, name)] = true
	}
	tools := c.tools()
	return func(position int) float32 {
		switch {
		case position >= len(tools):
		case isDeprecated(tools[position]):
			return deprecatedFavour
		case used[tools[position]]:
			return usedFavour
		}
		return 1
	}
}

// inNamedServer returns whether the tool at a position is of a server that a need names.
func (c *Catalog) inNamedServer(need string) func(position int) bool {
	var named []*serverTools
	for _, term := range rank.RelatedTerms(need) {
		named = append(named, c.serversByTerm()[term]...)
	}
	return func(position int) bool {
		return slices.ContainsFunc(named, func(s *serverTools) bool { return position >= s.first && position < s.first+len(s.Tools) })
	}
}

// findServersByTerm leaves out the words that name no server in particular.
func (c *Catalog) findServersByTerm() map[string][]*serverTools {
	const mostServers = 4
	servers := map[string][]*serverTools{}
	for _, server := range c.source.Servers {
		for _, term := range rank.Terms(server.Name) {
			servers[term] = append(servers[term], c.servers[server.Name])
		}
	}
	common := rank.Terms("mcp server tool api search get")
	maps.DeleteFunc(servers, func(term string, named []*serverTools) bool {
		return len(named) > mostServers || slices.Contains(common, term)
	})
	return servers
}

// deprecation matches the word where it opens a sentence or a bracket, and not in "list deprecated APIs".
var deprecation = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(^|[.\n(\[@])[\PL]*(this \w+ (is|has been) (now )?)?deprecated\b`)
})

// isDeprecated reads the tool's own words, since MCP has no field for it.
func isDeprecated(tool *Tool) bool {
	const readBytes = 400
	for _, text := range [...]string{tool.Title, tool.Description} {
		text = texts.Clip(text, readBytes)
		// The pattern is slow, and few tools need it.
		if (strings.Contains(text, "eprecated") || strings.Contains(text, "DEPRECATED")) && deprecation().MatchString(text) {
			return true
		}
	}
	return false
}
