package catalog

import (
	"fmt"
	"strings"

	"codemode/catalog/internal/typescript"
	"codemode/catalog/texts"
)

// MaxLimit is the most tools that one query returns.
const MaxLimit = 100

const (
	defaultLimit  = 5
	defaultBudget = 6000
	maxQueryBytes = 64 << 10
)

// Query is one request to the search tool, in any form but code.
type Query struct {
	Text, Server, Skill string
	// Limit is the most tools that Text returns, up to MaxLimit; 0 means 5. A text of several needs
	// gets that many for each, and 0 then means 3. Exact names and a hit's twins are not counted.
	Limit int
	// Budget is the most tokens that the answer may hold; 0 means 6,000.
	Budget int
	// Used holds the ids of the tools that the caller has called lately. They rank a little higher.
	Used []string
	// Places returns the folders or addresses that a server works on, to tell it from one with the same
	// tools. It may be nil.
	Places func(server string) []string
	// Count counts tokens. It is called only for a text that may be over the budget. With nil, such
	// a text is taken to be over it.
	Count func(string) int
}

// Answer is what the search tool says.
type Answer struct {
	Text string
	// Hits are the tools shown, in order, as "server/tool" in their original spelling.
	Hits []string
	// Skills are the names of the skills shown.
	Skills []string
	// Miss is set when a query matched nothing, or only weakly.
	Miss bool
	// Failed is set when the request was wrong, such as for an unknown skill. Text says why.
	Failed bool
}

func failure(format string, args ...any) Answer {
	return Answer{Text: fmt.Sprintf(format, args...), Failed: true}
}

// Search answers a query: a skill if one is named, else the tools and skills that match the text,
// else one server's tools, else an overview of everything.
func (c *Catalog) Search(q Query) Answer {
	b := budget{tokens: min(q.Budget, 1<<24), count: q.Count}
	if b.tokens <= 0 {
		b.tokens = defaultBudget
	}
	answer := c.answer(q, b)
	if answer.Failed {
		answer.Text = b.cut(answer.Text)
	}
	return answer
}

func (c *Catalog) answer(q Query, b budget) Answer {
	text, serverName, skill := strings.TrimSpace(q.Text), strings.TrimSpace(q.Server), strings.TrimSpace(q.Skill)
	switch size := len(text) + len(serverName) + len(skill); {
	case size > maxQueryBytes:
		return failure("The request is %d bytes long, and the limit is %d. Search with a few words.", size, maxQueryBytes)
	case q.Limit < 0:
		return failure("limit is %d. Give a number from 1 to %d.", q.Limit, MaxLimit)
	case skill != "":
		return c.readSkill(skill, b)
	}

	server, page := c.Server(serverName), 0
	if server == nil {
		serverName, page = splitPage(serverName)
		server = c.serverNamed(serverName)
	}
	switch {
	case server == nil && serverName != "":
		return failure("There is no server %s.%s\n%s", quoteSome(serverName), suggest(serverName, c.serverNames()), c.serverLine())
	case text != "":
		return c.find(q, server, b)
	case server != nil:
		return c.describeServer(server, page, b)
	}
	return c.overview(page, b)
}

// quoteSome quotes the start of a caller's text.
func quoteSome(text string) string { return typescript.Quote(texts.Clip(text, 100)) }

func suggest(name string, names []string) string {
	if nearest := texts.Nearest(name, names); len(nearest) > 0 {
		return " Nearest: " + strings.Join(nearest, ", ") + "."
	}
	return ""
}

func listSome(names []string, most int) string {
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}

// paragraphs joins the texts that are not empty with a blank line.
func paragraphs(texts ...string) string {
	var b strings.Builder
	for _, text := range texts {
		if text != "" && b.Len() > 0 {
			b.WriteString("\n\n")
		}
		b.WriteString(text)
	}
	return b.String()
}
