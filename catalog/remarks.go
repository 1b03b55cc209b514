package catalog

import (
	"fmt"
	"slices"
	"strings"
)

const maxListedServers = 40

// serverLine names the servers after a miss.
func (c *Catalog) serverLine() string {
	servers := c.source.Servers
	if len(servers) == 0 {
		return "No servers are available."
	}
	var names []string
	for _, server := range servers[:min(len(servers), maxListedServers)] {
		names = append(names, c.serverSpelling(server))
	}
	if left := len(servers) - len(names); left > 0 {
		return fmt.Sprintf("Servers: %s and %d more, which search({}) lists.", strings.Join(names, ", "), left)
	}
	return "Servers: " + strings.Join(names, ", ") + "."
}

// instructionsLine points at the instructions that a client would have shown of the tools' servers.
func (c *Catalog) instructionsLine(tools []*Tool) string {
	var names []string
	for _, tool := range tools {
		if server := c.servers[tool.Server].Server; server.Instructions != "" && !slices.Contains(names, c.serverSpelling(server)) {
			names = append(names, c.serverSpelling(server))
		}
	}
	if len(names) == 0 {
		return ""
	}
	return "search({server}) has instructions for " + listSome(names, defaultLimit) + "."
}

// missingLine names the servers whose tools could not be searched.
func (c *Catalog) missingLine(only *Server) string {
	const most = 10
	var missing []string
	for _, server := range c.source.Servers {
		if server.Unavailable != "" && (only == nil || server == only) {
			missing = append(missing, c.serverSpelling(server)+" ("+brief(server.Unavailable, 160)+")")
		}
	}
	if len(missing) == 0 {
		return ""
	}
	return "Not searched: " + listSome(missing, most) + "."
}
