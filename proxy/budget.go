package proxy

import (
	"slices"
	"strings"
	"unicode"

	"codemode/catalog"
)

// heavyBudget is the default for tools whose output is large by nature.
const heavyBudget Budget = 10_000

// chosenBudget returns the budget that the user gave a tool, if any. An exact name beats a glob, and a
// longer glob a shorter one.
func (e *entry) chosenBudget(tool *catalog.Tool) (Budget, bool) {
	if budget, ok := e.Budgets[tool.Name]; ok {
		return budget, true
	}
	best := ""
	for glob := range e.Budgets {
		if catalog.Match(glob, tool.Name) && (len(glob) > len(best) || len(glob) == len(best) && glob < best) {
			best = glob
		}
	}
	return e.Budgets[best], best != ""
}

func (p *policy) defaultBudget(tool *catalog.Tool) Budget {
	if p.config.DefaultBudgets == nil {
		return builtInBudget(tool)
	}
	for _, pattern := range p.config.DefaultBudgets {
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

// wordsOf splits a name at separators and at the humps of camel case.
func wordsOf(name string) words {
	var spaced strings.Builder
	runes := []rune(name)
	for i, r := range runes {
		if i > 0 && unicode.IsUpper(r) && (unicode.IsLower(runes[i-1]) || i+2 < len(runes) && unicode.IsLower(runes[i+1])) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) })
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
