package toolset

import (
	"cmp"
	"slices"
	"strings"

	"codemode/catalog"
)

const (
	longestSignature = 640
	summaryBytes     = 80
	// cheapestSignature is fewer tokens than any line takes. It rules out a large server unrendered.
	cheapestSignature = 4
)

// signature is the line on which a tool is shown.
type signature struct{ server, tool, text string }

// detail is how much a line says. Each level adds to the one before.
type detail int

const (
	callOnly detail = iota
	withResult
	withSummary
)

// signatures returns those of the conversation's whose tools still exist. They are added to only when
// a server is listed for the first time, which changes the directory anyway.
func (c *Conversation) signatures(known *catalog.Catalog, p page, pinned []string) []signature {
	c.mu.Lock()
	defer c.mu.Unlock()
	arrived := false
	for _, server := range known.Servers() {
		if len(server.Tools) > 0 && !c.considered[server.Name] {
			c.considered[server.Name], arrived = true, true
		}
	}
	if arrived {
		p.signatures = c.chosen
		c.chosen = choose(known, p, c.options.Used, pinned)
	}
	return slices.DeleteFunc(slices.Clone(c.chosen), func(s signature) bool { return find(known, s.server, s.tool) == nil })
}

// find is Catalog.Tool for real names alone, so that a tool that is gone is not taken for a twin.
func find(known *catalog.Catalog, server, name string) *catalog.Tool {
	if tool := known.Tool(server, name); tool != nil && tool.Server == server && tool.Name == name {
		return tool
	}
	return nil
}

// choose adds signatures to those on the page: all if they fit, and otherwise the used tools, then
// the rest of each used server that fits whole. What room is left goes to detail.
func choose(known *catalog.Catalog, p page, usedIDs, pinned []string) []signature {
	c := choice{known: known, page: p, room: p.room(), lines: map[*catalog.Tool]string{}, skipped: map[string]bool{}}
	for _, id := range pinned {
		c.skipped[id] = true
	}
	for _, s := range p.signatures {
		c.skipped[s.server+"/"+s.tool] = true
	}
	var used []*catalog.Tool
	for _, id := range usedIDs {
		server, name := splitID(id)
		if tool := find(known, server, name); tool != nil {
			used = append(used, tool)
		}
	}

	// The servers' names come before any signature, unless they would take most of the room.
	names := known.ServerDirectory(nil, func(text string) bool {
		return !strings.Contains(text, "\n") && len(text) <= c.room.bytes/2 && p.cost(text) <= c.room.tokens/2
	})
	c.take(c.growth("", names))
	c.show(callOnly, known.Tools()...)
	for _, tool := range used {
		c.show(withResult, tool)
	}
	for _, tool := range used {
		c.show(callOnly, known.Server(tool.Server).Tools...)
	}
	c.raise(withResult)
	p.signatures = c.signatures()
	c.take(c.growth(names, p.serverDirectory(known)))
	c.raise(withSummary)
	return c.signatures()
}

// choice is a set of signatures in the making.
type choice struct {
	known *catalog.Catalog
	page  page
	room  size
	// order holds the keys of lines, as they were added.
	order []*catalog.Tool
	lines map[*catalog.Tool]string
	// skipped holds the ids of the tools that the model already has.
	skipped map[string]bool
}

// show gives all the tools at least that detail if they fit together, and otherwise none of them.
func (c *choice) show(level detail, tools ...*catalog.Tool) {
	if (len(tools)-len(c.lines)-len(c.skipped))*cheapestSignature > max(c.room.tokens, 0) {
		return
	}
	var growth size
	longer := map[*catalog.Tool]string{}
	for _, tool := range tools {
		if c.skipped[tool.ID()] {
			continue
		}
		line := c.line(tool, level)
		if len(line) <= len(c.lines[tool]) || len(line) > longestSignature {
			continue
		}
		longer[tool] = line
		step := c.growth(c.lines[tool], line)
		growth = size{growth.tokens + step.tokens, growth.bytes + step.bytes}
		if growth.tokens > c.room.tokens || growth.bytes > c.room.bytes {
			return
		}
	}
	c.take(growth)
	for _, tool := range tools {
		if line := longer[tool]; line != "" {
			if c.lines[tool] == "" {
				c.order = append(c.order, tool)
			}
			c.lines[tool] = line
		}
	}
}

// raise gives more detail to each tool that is shown, while there is room.
func (c *choice) raise(level detail) {
	for _, tool := range c.order {
		c.show(level, tool)
	}
}

func (c *choice) growth(from, to string) size {
	return size{c.page.cost(to) - c.page.cost(from), len(to) + 1 - len(from)}
}

func (c *choice) take(s size) { c.room = size{c.room.tokens - s.tokens, c.room.bytes - s.bytes} }

func (c *choice) line(tool *catalog.Tool, level detail) string {
	line := c.known.ShortSignature(tool)
	if level >= withResult {
		if result := c.known.ShortResult(tool); result != "" {
			line += ": " + withoutStrings(result)
		}
	}
	var remarks []string
	if summary := tool.Summary(summaryBytes); level >= withSummary && summary != "" {
		remarks = append(remarks, summary)
	}
	// A model that skips the search would otherwise meet the gate halfway through its script.
	for _, rule := range c.known.Rules() {
		remark := "first read skill " + rule.Skill
		if rule.Skill != "" && catalog.MatchAny(rule.Tools, tool.ID()) && !slices.Contains(remarks, remark) {
			remarks = append(remarks, remark)
		}
	}
	if len(remarks) > 0 {
		line += " // " + strings.Join(remarks, "; ")
	}
	return line
}

// withoutStrings writes an observed type as the arguments are written, where no type means string.
// A type with a quoted key stays as it is, since the key may hold the same characters.
func withoutStrings(result string) string {
	if strings.Contains(result, `"`) {
		return result
	}
	return strings.NewReplacer(": string; ", ", ", ": string}", "}", "; ", ", ").Replace(result)
}

// signatures are sorted by name, so that a change in the order of use alone changes no text.
func (c *choice) signatures() []signature {
	all := slices.Clone(c.page.signatures)
	for tool, line := range c.lines {
		all = append(all, signature{tool.Server, tool.Name, line})
	}
	slices.SortFunc(all, func(a, b signature) int { return cmp.Or(cmp.Compare(a.server, b.server), cmp.Compare(a.tool, b.tool)) })
	return all
}
