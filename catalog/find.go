package catalog

import (
	"slices"
	"strings"
)

const (
	maxSkillHits = 3
	// A query of up to maxNeeds short parts asks for each by itself, and gets needLimit tools for each.
	maxNeeds     = 8
	maxNeedWords = 12
	needLimit    = 3
)

// hit is a tool in an answer.
type hit struct {
	tool *Tool
	// likely is set when the model will probably call it.
	likely bool
	// twins are the same tool on other servers.
	twins []*Tool
}

// findings is an answer before it is fitted to the budget.
type findings struct {
	// before and after stand around the signatures.
	before, after []string
	hits          []hit
	skills        []*Skill
	// resources lists those that match.
	resources string
	// size is the size at which signatures are tried first.
	size int
	miss bool
}

// add keeps a hit unless its tool or a twin is there already.
func (f *findings) add(h hit) {
	at := slices.IndexFunc(f.hits, func(other hit) bool { return other.tool == h.tool || slices.Contains(other.twins, h.tool) })
	if at < 0 {
		f.hits = append(f.hits, h)
	} else if h.likely {
		f.hits[at].likely = true
	}
}

func (f *findings) addSkill(skill *Skill) {
	if len(f.skills) < maxSkillHits && !slices.Contains(f.skills, skill) {
		f.skills = append(f.skills, skill)
	}
}

func (c *Catalog) find(q Query, only *Server, b budget) Answer {
	text := strings.TrimSpace(q.Text)
	if name, page := splitPage(text); page > 0 {
		if tool, _, _ := c.toolNamed(name); tool != nil {
			return c.open(tool, page, b)
		}
	}
	names := c.exactNames(text, only)
	if names.rest == "" && len(names.tools) == 1 {
		return c.open(names.tools[0], 0, b)
	}
	f := findings{size: usualSize}
	if names.rest == "" && len(names.tools) > 1 {
		f.size = wholeSize
		for _, tool := range names.tools {
			f.hits = append(f.hits, hit{tool: tool, likely: true})
		}
		return c.present(f, b)
	}

	needs := splitNeeds(text)
	results, err := c.rankNeeds(needs, q, only)
	if err != nil {
		return failure("The search index failed: %v. Exact names and search({code}) work without it.", err)
	}
	f.before = names.notes
	f.resources = c.resourceHits(text, only)
	f.merge(needs, results)
	f.after = append(f.after, f.resources)
	if f.miss {
		f.after = append(f.after, c.serverLine())
	}
	tools := toolsOf(f.hits)
	f.after = append(f.after, c.twinsNote(tools, q.Places), c.instructionsLine(tools), c.missingLine(only))
	return c.present(f, b)
}

// splitNeeds reads "open a page; send a message" as two requests. Prose and code that happen to hold
// a semicolon or a line break stay one.
func splitNeeds(text string) []string {
	var needs []string
	for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ';' || r == '；' || r == '\n' }) {
		if words := strings.Fields(part); len(words) > maxNeedWords || len(needs) == maxNeeds && len(words) > 0 {
			return []string{text}
		} else if len(words) > 0 {
			needs = append(needs, strings.TrimSpace(part))
		}
	}
	if len(needs) < 2 {
		return []string{text}
	}
	return needs
}

// merge joins the findings for each need, the best hits of all first, and says which needs were missed.
func (f *findings) merge(needs []string, results []findings) {
	const wayOut = "other words, or list a server's tools with search({server})."
	longest := 0
	var missed []string
	for i, result := range results {
		longest = max(longest, len(result.hits))
		for _, skill := range result.skills {
			f.addSkill(skill)
		}
		if result.miss {
			missed = append(missed, quoteSome(needs[i]))
		}
	}
	for place := range longest {
		for _, result := range results {
			if place < len(result.hits) {
				f.add(result.hits[place])
			}
		}
	}
	f.after, f.miss = results[0].after, len(missed) > 0
	switch {
	case len(f.hits)+len(f.skills) == 0 && f.resources != "":
		f.before = append(f.before, "No tool matches.")
	case len(f.hits)+len(f.skills) == 0:
		f.before = append(f.before, "Nothing matches "+strings.Join(missed, " or ")+". Try "+wayOut)
	case f.miss && len(needs) == 1:
		f.before = append(f.before, "Only weak matches. If none fits, try "+wayOut)
	case f.miss:
		f.before = append(f.before, "Only weak matches for "+strings.Join(missed, " and ")+". If none fits, try "+wayOut)
	}
}

func toolsOf(hits []hit) []*Tool {
	var tools []*Tool
	for _, h := range hits {
		tools = append(append(tools, h.tool), h.twins[:min(len(h.twins), maxTwins)]...)
	}
	return tools
}
