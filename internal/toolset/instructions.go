package toolset

import (
	"fmt"
	"strings"

	"codemode/catalog"
)

// maxInstructions is what Codex shows of a server whose tools it defers, less its own ellipsis.
const maxInstructions = 247

// Instructions names the servers, the most used first, and then the skills if they fit. That is all
// that a client which defers our tools shows. It is short, since the others show the names twice.
func (c *Conversation) Instructions(known *catalog.Catalog) string {
	text := instructions(known, c.options.Used)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.instructions = text
	return text
}

// givenInstructions are those that the client has, which may be older than the catalog.
func (c *Conversation) givenInstructions(known *catalog.Catalog) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.instructions != "" {
		return c.instructions
	}
	return instructions(known, c.options.Used)
}

func instructions(known *catalog.Catalog, usedIDs []string) string {
	used := map[string][]string{}
	for _, id := range usedIDs {
		server, tool := splitID(id)
		used[server] = append(used[server], tool)
	}
	servers := known.ServerNames(used)
	text := "Run JavaScript with execute."
	for named := range len(servers) {
		names := strings.Join(servers[:named+1], ", ")
		if others := len(servers) - named - 1; others > 0 {
			names += fmt.Sprintf(" and %d more", others)
		}
		longer := names + ": use their tools through search and execute."
		if len(longer) <= maxInstructions {
			text = longer
		} else if len(longer) > 2*maxInstructions {
			break
		}
	}
	var skills []string
	for _, skill := range known.Skills() {
		skills = append(skills, skill.Name)
	}
	if longer := text + " Skills: " + strings.Join(skills, ", "); len(skills) > 0 && len(longer) <= maxInstructions {
		return longer
	}
	return text
}
