package policy

import (
	"slices"
	"strings"
	"unicode"

	"codemode/catalog"
	"codemode/catalog/texts"
)

// heavyBudget is the default for tools whose output is large by nature.
const heavyBudget Budget = 10_000

// Budget returns a tool's budget, and reports whether the user chose it.
func (p *Policy) Budget(server *Server, tool *catalog.Tool) (budget Budget, chosen bool) {
	if budget, ok := server.chosenBudget(tool); ok {
		return budget, true
	}
	return p.defaultBudget(tool), false
}

// chosenBudget returns the budget that the user gave a tool, if any. An exact name beats a glob, and a
// longer glob a shorter one.
func (s *Server) chosenBudget(tool *catalog.Tool) (Budget, bool) {
	if budget, ok := s.Budgets[tool.Name]; ok {
		return budget, true
	}
	best := ""
	for glob := range s.Budgets {
		if catalog.Match(glob, tool.Name) && (len(glob) > len(best) || len(glob) == len(best) && glob < best) {
			best = glob
		}
	}
	return s.Budgets[best], best != ""
}

// defaultBudget returns the budget of a tool for which the user chose none.
func (p *Policy) defaultBudget(tool *catalog.Tool) Budget {
	if p.Config.DefaultBudgets == nil {
		return builtInBudget(tool)
	}
	for _, pattern := range p.Config.DefaultBudgets {
		if catalog.Match(pattern.Glob, tool.Name) || strings.Contains(pattern.Glob, "/") && catalog.Match(pattern.Glob, tool.ID()) {
			return pattern.Budget
		}
	}
	return 0
}

// builtInBudget judges a tool by the whole words of its name, so that "login" and "catalog" are no "log".
func builtInBudget(tool *catalog.Tool) Budget {
	name := wordsOf(tool.Name)
	const reading = "read get fetch download show view open load cat pack"
	switch {
	case name.has("create delete remove update write set put upload add clear list") && !name.has("log logs diff diffs"),
		name.has("create delete remove write upload clear"):
		return 0
	case name.has("websearch webfetch scrape crawl research consult"),
		name.has("search") && (name.has("web internet") || name.hasEngine() || len(name) == 1 && wordsOf(tool.Server).hasEngine()),
		name.has("fetch") && (len(name) == 1 || name.has("page pages web html markdown txt")),
		name.has("fetch read extract") && name.has("url urls webpage website"),
		name.has("ask") && (len(name) == 1 || name.has("question model llm ai gpt chatgpt openai claude gemini grok deepseek codex") || name.hasEngine()),
		name.has("chat") && name.has("completion completions"):
		return NoBudget
	case name.has("diff diffs logs json cat"),
		name.has("log") && !name.has("in out on off level"),
		name.has(reading) && name.has("file files contents blob repo repository codebase") && !name.has("info metadata"),
		name.has("tree") && name.has("directory repo repository"):
		return heavyBudget
	}
	return 0
}

type words []string

// wordsOf drops the numbers that end words, so that "diff2" is a diff.
func wordsOf(name string) words {
	found := texts.Words(name)
	for i, word := range found {
		found[i] = strings.TrimFunc(word, unicode.IsDigit)
	}
	return slices.DeleteFunc(found, func(word string) bool { return word == "" })
}

// has reports whether any word is in a list that is separated by spaces.
func (w words) has(list string) bool {
	for word := range strings.FieldsSeq(list) {
		if slices.Contains(w, word) {
			return true
		}
	}
	return false
}

func (w words) hasEngine() bool {
	return w.has("bing brave duckduckgo exa firecrawl kagi perplexity searxng serper tavily")
}
