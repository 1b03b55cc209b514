package catalog

import (
	"regexp"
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
