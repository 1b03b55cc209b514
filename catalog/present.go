package catalog

import (
	"fmt"
	"slices"
	"strings"
)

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
	blocks := make([]string, len(f.hits))
	compose := func(shown int) string {
		parts := []string{strings.Join(before, "\n"), joinBlocks(f.hits, blocks[:shown])}
		if left := f.hits[shown:]; len(left) > 0 {
			var names []string
			for _, h := range left {
				names = append(names, c.queryName(h.tool))
			}
			parts = append(parts, "No room for these; search for them by name: "+listSome(names, max(1, b.tokens/100)))
		}
		return paragraphs(append(parts, f.after...)...)
	}
	shown, fitted := len(f.hits), false
	for _, size := range []int{min(wholeSize, b.tokens*bytesPerToken), usualSize, smallSize, tinySize} {
		if size > f.size && f.size < wholeSize || size == tinySize && b.fits(compose(min(shown, 2))) {
			continue
		}
		for i, h := range f.hits {
			blocks[i] = c.block(h, style{size: size, ranked: f.size < wholeSize})
		}
		answer.Text = compose(shown)
		if b.fits(answer.Text) {
			fitted = true
			break
		}
	}
	if !fitted {
		shown = largestThatFits(shown, func(n int) bool { return b.fits(compose(n)) })
		answer.Text = b.cut(compose(shown))
	}
	for _, tool := range toolsOf(f.hits[:shown]) {
		answer.Hits = append(answer.Hits, tool.ID())
	}
	return answer
}

// block shows a hit and its twins.
func (c *Catalog) block(h hit, s style) string {
	var text string
	if h.likely {
		text = c.signature(h.tool, s)
	} else {
		text = c.line(h.tool)
	}
	for _, twin := range h.twins[:min(len(h.twins), maxTwins)] {
		text += "\n" + c.ruleComments(twin) + c.call(twin, "…") + " // The same tool on another server."
	}
	if left := len(h.twins) - maxTwins; left > 0 {
		text += fmt.Sprintf("\n// And on %d more; search({server, query}) searches one.", left)
	}
	return text
}

// joinBlocks puts a blank line around each whole signature.
func joinBlocks(hits []hit, blocks []string) string {
	var b strings.Builder
	for i, block := range blocks {
		if i > 0 {
			b.WriteString("\n")
		}
		if i > 0 && (hits[i].likely || hits[i-1].likely) {
			b.WriteString("\n")
		}
		b.WriteString(block)
	}
	return b.String()
}
