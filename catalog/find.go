package catalog

import (
	"slices"
	"strings"

	"codemode/catalog/internal/rank"
	"codemode/catalog/texts"
)

const maxSkillHits = 3

// findings is an answer before it is fitted to the budget.
type findings struct {
	// before and after stand around the signatures.
	before, after []string
	tools         []*Tool
	skills        []*Skill
	// size is the size at which signatures are tried first.
	size int
	miss bool
}

func (c *Catalog) find(text string, only *Server, limit int, b budget) Answer {
	if name, page := splitPage(text); page > 0 {
		if tool, _, _ := c.toolNamed(name); tool != nil {
			return c.open(tool, page, b)
		}
	}
	names := c.exactNames(text, only)
	if names.rest == "" && len(names.tools) == 1 {
		return c.open(names.tools[0], 0, b)
	}
	if names.rest == "" && len(names.tools) > 1 {
		return c.present(findings{tools: names.tools, size: wholeSize}, b)
	}

	f := findings{before: names.notes, tools: names.tools, size: usualSize}
	for _, tool := range c.toolsByName()[texts.Fold(text)] {
		if len(f.tools) < limit && (only == nil || tool.Server == only.Name) && !slices.Contains(f.tools, tool) {
			// The name as it is written comes before its look-alikes.
			if tool.Name == text {
				f.tools = slices.Insert(f.tools, 0, tool)
			} else {
				f.tools = append(f.tools, tool)
			}
		}
	}
	if err := c.rank(&f, text, only, limit); err != nil {
		return failure("The search index failed: %v. Exact names and search({code}) work without it.", err)
	}
	switch {
	case len(f.tools)+len(f.skills) == 0:
		f.before = append(f.before, "Nothing matches "+quoteSome(text)+". Try other words, or list a server's tools with search({server}).")
	case f.miss:
		f.before = append(f.before, "Only weak matches. If none fits, try other words, or list a server's tools with search({server}).")
	}
	if f.miss {
		f.after = append(f.after, c.serverLine())
	}
	f.after = append(f.after, c.instructionsLine(f.tools), c.missingLine(only))
	return c.present(f, b)
}

// rank adds the best tools and skills to those that were named.
func (c *Catalog) rank(f *findings, text string, only *Server, limit int) error {
	tools := c.tools()
	toolSpan := rank.Span{To: len(tools), Limit: limit}
	if only != nil {
		toolSpan.From = c.servers[only.Name].first
		toolSpan.To = toolSpan.From + len(only.Tools)
	}
	view, err := c.collection().View()
	if err != nil {
		return err
	}
	hits, err := view.Search(text, toolSpan, rank.Span{From: len(tools), To: len(tools) + len(c.source.Skills), Limit: maxSkillHits})
	if err != nil {
		return err
	}
	toolHits, skillHits := hits[0], hits[1]
	f.miss = len(f.tools) == 0 && !slices.ContainsFunc(toolHits, isStrong)
	for _, hit := range toolHits {
		if tool := tools[hit.Position]; len(f.tools) < limit && !slices.Contains(f.tools, tool) {
			f.tools = append(f.tools, tool)
		}
	}

	for _, name := range []string{text, c.SkillFor(text)} {
		if skill := c.skills[name]; skill != nil && !slices.Contains(f.skills, skill) {
			f.skills, f.miss = append(f.skills, skill), false
		}
	}
	for _, hit := range skillHits {
		// A skill costs the reader a second request, so it has to be a contender.
		contends := len(toolHits) == 0 || hit.Score >= 0.6*toolHits[0].Score || isStrong(hit)
		skill := c.source.Skills[hit.Position-len(tools)]
		if contends && hit.Score >= 0.5*skillHits[0].Score && len(f.skills) < maxSkillHits && !slices.Contains(f.skills, skill) {
			f.skills, f.miss = append(f.skills, skill), f.miss && !isStrong(hit)
		}
	}

	var pending []string
	for _, position := range view.Missing {
		if position >= toolSpan.From && position < toolSpan.To && !slices.Contains(pending, tools[position].Server) {
			if pending = append(pending, tools[position].Server); len(pending) == maxListedServers {
				break
			}
		}
	}
	if len(pending) > 0 {
		f.after = append(f.after, "New tools of "+strings.Join(pending, ", ")+" are still being indexed: search again in a moment.")
	}
	return nil
}

// isStrong reports whether a hit matches enough of the request, or the request enough of its name,
// to be more than a shared word.
func isStrong(hit rank.Hit) bool { return hit.Coverage > 0.5 || hit.Coverage+hit.Named > 0.65 }

// present fits findings into the budget: first by folding types, then by leaving tools out.
func (c *Catalog) present(f findings, b budget) Answer {
	answer := Answer{Miss: f.miss}
	before := slices.Clone(f.before)
	if len(f.skills) > 0 {
		before = append(before, "Matching skills. Read one with search({skill: NAME}) before you act:")
	}
	for _, skill := range f.skills {
		answer.Skills = append(answer.Skills, skill.Name)
		before = append(before, "- "+skill.Name+": "+skill.Summary(min(300, b.tokens/4)))
	}
	var signatures []string
	compose := func(shown int) string {
		parts := append([]string{strings.Join(before, "\n")}, signatures[:shown]...)
		if left := f.tools[shown:]; len(left) > 0 {
			var names []string
			for _, tool := range left {
				names = append(names, c.queryName(tool))
			}
			parts = append(parts, "No room for these; search for them by name: "+listSome(names, max(1, b.tokens/100)))
		}
		return paragraphs(append(parts, f.after...)...)
	}
	shown, fitted := len(f.tools), false
	for _, size := range []int{min(wholeSize, b.tokens*bytesPerToken), usualSize, smallSize, tinySize} {
		if size > f.size && f.size < wholeSize || size == tinySize && b.fits(compose(min(shown, 2))) {
			continue
		}
		signatures = signatures[:0]
		for _, tool := range f.tools {
			signatures = append(signatures, c.signature(tool, style{size: size}))
		}
		if answer.Text = compose(shown); b.fits(answer.Text) {
			fitted = true
			break
		}
	}
	if !fitted {
		shown = largestThatFits(shown, func(n int) bool { return b.fits(compose(n)) })
		answer.Text = b.cut(compose(shown))
	}
	for _, tool := range f.tools[:shown] {
		answer.Hits = append(answer.Hits, tool.ID())
	}
	return answer
}
