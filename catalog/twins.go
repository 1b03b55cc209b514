package catalog

import (
	"bytes"
	"slices"
	"strings"

	"codemode/catalog/texts"
)

// maxTwins bounds the other servers that are shown for one hit.
const maxTwins = 4

// areTwins reports whether two servers offer one and the same tool, as two copies of a server do.
func areTwins(a, b *Tool) bool {
	return a.Server != b.Server && a.Name == b.Name && a.Description == b.Description &&
		bytes.Equal(a.InputSchema, b.InputSchema) && bytes.Equal(a.OutputSchema, b.OutputSchema)
}

func (c *Catalog) twinsOf(tool *Tool) []*Tool {
	var twins []*Tool
	for _, other := range c.toolsByName()[texts.Fold(tool.Name)] {
		if areTwins(tool, other) {
			twins = append(twins, other)
		}
	}
	return twins
}

// twinsNote says what tells apart the servers of tools that share a name: their descriptions and
// their places, as far as those differ.
func (c *Catalog) twinsNote(tools []*Tool, places func(server string) []string) string {
	const factBytes = 240
	var servers []*Server
	hasTwins := false
	for _, tool := range tools {
		server := c.servers[tool.Server].Server
		isNamesake := func(other *Tool) bool { return other != tool && other.Name == tool.Name }
		if slices.ContainsFunc(tools, isNamesake) && !slices.Contains(servers, server) {
			servers = append(servers, server)
		}
		hasTwins = hasTwins || slices.ContainsFunc(tools, func(other *Tool) bool { return areTwins(tool, other) })
	}
	facts, holders := make([][]string, len(servers)), map[string]int{}
	for i, server := range servers {
		facts[i] = []string{server.Description}
		if places != nil {
			facts[i] = append(facts[i], places(server.Name)...)
		}
		for _, fact := range facts[i] {
			holders[fact]++
		}
	}
	var lines []string
	for i, server := range servers {
		own := slices.DeleteFunc(facts[i], func(fact string) bool { return fact == "" || holders[fact] >= len(servers) })
		if len(own) > 0 {
			lines = append(lines, entry(c.serverSpelling(server), brief(strings.Join(own, "; "), factBytes)))
		}
	}
	if len(lines) == 0 && hasTwins {
		return "Only their names tell the servers with the same tool apart. If the task does not say which is meant, ask the user."
	}
	return section("Servers with the same tool differ in this:", lines)
}
