package catalog

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"

	"codemode/catalog/internal/typescript"
)

// overview lists the rules, servers and skills: with descriptions if they fit, else by name, in pages.
func (c *Catalog) overview(page int, b budget) Answer {
	var text string
	for _, bytes := range []int{300, 80, 0} {
		var servers, skills []string
		for _, server := range c.source.Servers {
			servers = append(servers, c.serverEntry(server, bytes))
		}
		for _, skill := range c.source.Skills {
			skills = append(skills, skillEntry(skill, bytes))
		}
		text = paragraphs(
			section("Servers; search({server: NAME}) lists one's tools:", servers),
			section("Skills; read one with search({skill: NAME}):", skills),
			section("Rules in force:", c.ruleLines(c.source.Rules)),
		)
		if b.fits(text) {
			break
		}
	}
	if len(c.source.Servers) == 0 {
		text = paragraphs(c.serverLine(), text)
	}
	return b.page(text, page, "server", "")
}

func section(title string, lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return title + "\n" + strings.Join(lines, "\n")
}

func (c *Catalog) ruleLines(rules []Rule) []string {
	var lines []string
	for _, rule := range rules {
		lines = append(lines, strings.Join(rule.Tools, ", ")+": "+rule.sentence())
	}
	return lines
}

// serverEntry is a server's spelling and size, and up to so many bytes on what it is for.
func (c *Catalog) serverEntry(server *Server, bytes int) string {
	if server.Unavailable != "" {
		return c.serverSpelling(server) + " (" + brief(server.Unavailable, max(bytes, 80)) + ")"
	}
	return entry(fmt.Sprintf("%s (%s)", c.serverSpelling(server), english.Plural(len(server.Tools), "tool", "")), c.servers[server.Name].about(bytes))
}

func skillEntry(skill *Skill, bytes int) string {
	return entry(skill.Name, skill.Summary(bytes))
}

func entry(name, about string) string {
	if about == "" {
		return name
	}
	return name + ": " + about
}

// describeServer gives a server's own instructions, its rules and the names of its tools, with a
// line on each if there is room.
func (c *Catalog) describeServer(server *Server, page int, b budget) Answer {
	global := c.serverSpelling(server)
	if server.Unavailable != "" {
		return Answer{Text: b.cut(c.missingLine(server))}
	}
	var rules []Rule
	for _, rule := range c.rulesNear(server.Name) {
		for _, tool := range server.Tools {
			if rule.bearsOn(tool) {
				rules = append(rules, rule)
				break
			}
		}
	}
	head := paragraphs(
		entry(fmt.Sprintf("%s (%s)", global, english.Plural(len(server.Tools), "tool", "")), typescript.OneLine(server.Description)),
		section("The server's own instructions:", strings.FieldsFunc(server.Instructions, func(r rune) bool { return r == '\n' || r == '\r' })),
		section("Rules in force:", c.ruleLines(rules)),
	)
	var text string
	for _, bytes := range []int{100, 0} {
		var lines []string
		for _, tool := range server.Tools {
			name := strings.TrimPrefix(c.queryName(tool), global+".")
			summary, _ := firstSentence(strings.TrimSpace(tool.Description))
			lines = append(lines, entry(typescript.OneLine(name), brief(summary, bytes)))
		}
		title := "Tools; " + searchCall("query", strings.Trim(global, `"`)+".NAME") + " gives a signature, and search({server, query}) ranks them:"
		text = paragraphs(head, section(title, lines), resourceSection(server, bytes))
		if b.fits(text) {
			break
		}
	}
	return b.page(text, page, "server", server.Name)
}
