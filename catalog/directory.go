package catalog

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"codemode/catalog/internal/rank"
	"codemode/catalog/internal/typescript"
	"codemode/catalog/texts"
)

// mostNamedTools is more names than a directory has room for.
const mostNamedTools = 500

// ServerDirectory lists the servers in the fullest form that fits: with their tools' names, with what
// each is for, by name, or only the first names. shown names each server's tools whose signatures
// the reader has.
func (c *Catalog) ServerDirectory(shown map[string][]string, fits func(string) bool) string {
	servers := c.source.Servers
	if len(servers) == 0 {
		return ""
	}
	largestFirst := slices.SortedStableFunc(slices.Values(servers), func(a, b *Server) int { return len(b.Tools) - len(a.Tools) })
	names := c.spellFavouredFirst(largestFirst, shown)
	plain := "Servers: " + strings.Join(names, ", ")
	if !fits(plain) {
		return shortList(fmt.Sprintf("%d servers with %d tools", len(servers), len(c.tools())), names, fits)
	}
	describe := func(about func(*serverTools) string) string {
		lines := make([]string, len(servers))
		for i, server := range servers {
			lines[i] = entry(c.serverLabel(server), about(c.servers[server.Name]))
		}
		return section("Servers (tools):", lines)
	}
	// A tool's name is found without fail, where other words may miss it and cost a turn.
	if len(c.tools()) <= mostNamedTools {
		if text := describe(func(s *serverTools) string { return s.withToolNames(shown[s.Name]) }); fits(text) {
			return text
		}
	}
	for _, bytes := range []int{120, 80, 48, 24} {
		text := describe(func(s *serverTools) string {
			if len(shown[s.Name]) == len(s.Tools) {
				return s.summary(bytes)
			}
			return s.about(bytes)
		})
		if fits(text) {
			return text
		}
	}
	return plain
}

// withToolNames says what a server is for, and names its tools but the given ones.
func (s *serverTools) withToolNames(but []string) string {
	var names []string
	for _, tool := range s.Tools {
		if !slices.Contains(but, tool.Name) {
			names = append(names, typescript.OneLine(tool.Name))
		}
	}
	return strings.Trim(s.summary(80)+"; "+strings.Join(names, ", "), "; ")
}

// ServerNames spells the servers as scripts do, those with the most favoured tools first. The order
// does not depend on which tools are known yet, since a handshake does not wait for them.
func (c *Catalog) ServerNames(favoured map[string][]string) []string {
	return c.spellFavouredFirst(c.source.Servers, favoured)
}

func (c *Catalog) spellFavouredFirst(servers []*Server, favoured map[string][]string) []string {
	servers = slices.SortedStableFunc(slices.Values(servers), func(a, b *Server) int {
		return len(favoured[b.Name]) - len(favoured[a.Name])
	})
	names := make([]string, len(servers))
	for i, server := range servers {
		names[i] = c.serverSpelling(server)
	}
	return names
}

func (c *Catalog) serverLabel(server *Server) string {
	if server.Unavailable != "" {
		return c.serverSpelling(server)
	}
	return fmt.Sprintf("%s (%d)", c.serverSpelling(server), len(server.Tools))
}

// SkillDirectory lists the skills in the fullest form that fits.
func (c *Catalog) SkillDirectory(fits func(string) bool) string {
	skills := c.source.Skills
	if len(skills) == 0 {
		return ""
	}
	const title = "Skills (when one fits the task, read it first)"
	for _, bytes := range []int{400, 280, 200, 140, 100, 60} {
		var lines []string
		for _, skill := range skills {
			lines = append(lines, skillEntry(skill, bytes))
		}
		if text := section(title+":", lines); fits(text) {
			return text
		}
	}
	return shortList(title, c.skillNames(), fits)
}

// shortList gives as many of the names as fit, and the way to the others.
func shortList(title string, names []string, fits func(string) bool) string {
	list := func(n int) string {
		switch n {
		case len(names):
			return title + ": " + strings.Join(names, ", ")
		case 0:
			return title + ": search({}) lists them."
		}
		return title + ": " + listSome(names, n) + ". A query searches all; search({}) lists them."
	}
	if all := list(len(names)); fits(all) {
		return all
	}
	if text := list(largestThatFits(len(names)-1, func(n int) bool { return fits(list(n)) })); fits(text) {
		return text
	}
	return ""
}

// Summary is the first sentence of the tool's description, on one line of about so many bytes.
func (t *Tool) Summary(bytes int) string { return summarise(cmp.Or(t.Description, t.Title), bytes) }

func (s *serverTools) summary(bytes int) string { return summarise(s.Description, bytes) }

func summarise(description string, bytes int) string {
	sentence, _ := firstSentence(brief(strings.TrimSpace(description), 4*bytes))
	return texts.Clip(strings.TrimRight(sentence, ". "), bytes)
}

// about says in so many bytes what a server is for. The words that its tools' names repeat do that
// better than most descriptions, and are the words to search with.
func (s *serverTools) about(bytes int) string {
	if bytes == 0 {
		return ""
	}
	summary := s.summary(bytes)
	if len(s.Tools) == 0 {
		return summary
	}
	var about string
	if summary != "" && len(summary) <= bytes*2/3 {
		about = summary + ";"
	}
	s.wordsOnce.Do(s.findWords)
	for _, word := range s.words {
		if len(about)+1+len(word) <= bytes {
			about += " " + word
		}
	}
	return strings.Trim(about, " ;")
}

func (s *serverTools) findWords() {
	const sample, most = 400, 24
	var names []string
	for i := 0; i < len(s.Tools); i += 1 + len(s.Tools)/sample {
		names = append(names, texts.Clip(s.Tools[i].Name, texts.MaxNameBytes))
	}
	counts := rank.CountWords(names)
	for word := range rank.CountWords([]string{s.Name, "get list set create update delete add remove read take tool"}) {
		delete(counts, word)
	}
	s.words = slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	s.words = s.words[:min(len(s.words), most)]
}
