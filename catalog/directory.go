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

// DirectoryBudget says how many tokens the directory may take. Skills may also use what the
// servers leave of theirs.
type DirectoryBudget struct{ Servers, Skills int }

// Directory lists the servers and skills for the search tool's description. It stays within the
// budget also as a JSON string. count is called only when the text may be over it.
func (c *Catalog) Directory(limits DirectoryBudget, count func(string) int) string {
	// fits reports whether a text is within the tokens; unless exact, whether it plainly is.
	fits := func(text string, tokens int, exact bool) bool {
		b := budget{tokens: tokens}
		if exact {
			b.count = count
		}
		return b.fits(text) && b.fits(typescript.Quote(text))
	}
	servers := c.serverDirectory(func(text string, exact bool) bool { return fits(text, limits.Servers, exact) })
	skills := c.skillDirectory(func(text string) bool {
		return fits(servers+"\n"+text, limits.Servers+limits.Skills, true)
	})
	return strings.TrimSpace(servers + "\n" + skills)
}

func (c *Catalog) serverDirectory(fits func(text string, exact bool) bool) string {
	servers := c.source.Servers
	if len(servers) == 0 {
		return ""
	}
	// No entry is under two tokens, so a long list of servers need not be described to be ruled out.
	if fits(strings.Repeat("1,", 2*len(servers)), false) {
		for _, level := range []struct {
			bytes int
			exact bool
		}{{120, false}, {80, false}, {48, false}, {80, true}, {48, true}, {24, true}} {
			var lines []string
			for _, server := range servers {
				lines = append(lines, entry(c.serverLabel(server), c.servers[server.Name].about(level.bytes)))
			}
			if text := section("Servers (tools):", lines); fits(text, level.exact) {
				return text
			}
		}
	}
	var labels, names []string
	for _, server := range servers {
		labels = append(labels, c.serverLabel(server))
	}
	if text := "Servers (tools): " + strings.Join(labels, ", "); fits(text, true) {
		return text
	}
	for _, server := range slices.SortedStableFunc(slices.Values(servers), func(a, b *Server) int { return len(b.Tools) - len(a.Tools) }) {
		names = append(names, c.serverSpelling(server))
	}
	return shortList(fmt.Sprintf("%d servers with %d tools", len(servers), len(c.tools())), names, func(text string) bool { return fits(text, true) })
}

func (c *Catalog) serverLabel(server *Server) string {
	if server.Unavailable != "" {
		return c.serverSpelling(server)
	}
	return fmt.Sprintf("%s (%d)", c.serverSpelling(server), len(server.Tools))
}

func (c *Catalog) skillDirectory(fits func(string) bool) string {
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

// about says in so many bytes what a server is for. The words that its tools' names repeat do that
// better than most descriptions, and are the words to search with.
func (s *serverTools) about(bytes int) string {
	if bytes == 0 {
		return ""
	}
	summary, _ := firstSentence(brief(s.Description, 4*bytes))
	if summary = strings.TrimRight(summary, ". "); len(s.Tools) == 0 {
		return texts.Clip(summary, bytes)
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
