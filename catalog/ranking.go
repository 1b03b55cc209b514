package catalog

import (
	"cmp"
	"slices"
	"strings"

	"codemode/catalog/internal/rank"
	"codemode/catalog/texts"
)

const (
	// Up to maxLikely hits with likelyShare of the best score get a whole signature.
	maxLikely   = 3
	likelyShare = 0.88
	// A hit is strong when its cosine and coverageWeight of its coverage reach strongMeaning. That is
	// calibrated on requests with no answer in the catalog: see docs/search.md.
	strongMeaning  = 0.42
	coverageWeight = 0.3
	// twinRoom is how many hits are ranked for each that is shown, since twins share a place.
	twinRoom = 3
)

// ranker ranks the tools and skills for the needs of one query.
type ranker struct {
	*Catalog
	view *rank.View
	// only is the one server to search, or nil.
	only                *Server
	toolSpan, skillSpan rank.Span
	limit               int
}

func (c *Catalog) rankNeeds(needs []string, q Query, only *Server) ([]findings, error) {
	// The index is built in the background, so it is opened before the model is asked.
	collection, similarities := c.collection(), c.similarities(needs)
	view, err := collection.View()
	if err != nil {
		return nil, err
	}
	r := ranker{Catalog: c, view: view, only: only, limit: min(cmp.Or(q.Limit, defaultLimit), MaxLimit)}
	if len(needs) > 1 && q.Limit == 0 {
		r.limit = needLimit
	}
	tools := len(c.tools())
	r.toolSpan = rank.Span{To: tools, Limit: twinRoom * r.limit}
	r.skillSpan = rank.Span{From: tools, To: tools + len(c.source.Skills), Limit: maxSkillHits}
	if only != nil {
		r.toolSpan.From = c.servers[only.Name].first
		r.toolSpan.To = r.toolSpan.From + len(only.Tools)
	}
	results, favour := make([]findings, len(needs)), c.favour(q.Used)
	for i, need := range needs {
		request := rank.Request{Text: need, Similarities: similarities[i], Favour: favour}
		if request.Similarities != nil {
			request.InNamedGroup = c.inNamedServer(need)
		}
		if results[i], err = r.rank(request); err != nil {
			return nil, err
		}
	}
	return results, nil
}

// rank finds the tools and skills that a need names, and after them those that match it best.
func (r *ranker) rank(request rank.Request) (findings, error) {
	ranked, err := r.view.Search(request, r.toolSpan, r.skillSpan)
	if err != nil {
		return findings{}, err
	}
	isStrong := matchesWords
	if request.Similarities != nil {
		isStrong = matchesMeaning
	}
	f := findings{after: []string{r.pendingLine()}}
	for _, tool := range r.exactNames(request.Text, r.only).tools {
		f.add(hit{tool: tool, likely: true})
	}
	for _, tool := range r.toolsCalled(request.Text) {
		r.addTool(&f, tool, len(f.hits) < maxLikely)
	}
	named, best := len(f.hits), ranked[0][:min(len(ranked[0]), r.limit)]
	f.miss = named == 0 && !slices.ContainsFunc(best, isStrong)
	if f.miss && !slices.ContainsFunc(best, isRelated) {
		ranked[0] = nil
	}
	for _, h := range ranked[0] {
		tool := r.tools()[h.Position]
		isContender := !f.miss && named == 0 && h.Score >= likelyShare*best[0].Score && !isDeprecated(tool)
		r.addTool(&f, tool, len(f.hits) == 0 || len(f.hits) < maxLikely && isContender)
	}
	r.addSkills(&f, request.Text, ranked[1], best)
	return f, nil
}

// toolsCalled returns the tools whose bare name is the text: as it is written, and then in another spelling.
func (r *ranker) toolsCalled(text string) []*Tool {
	var exact, alike []*Tool
	for _, tool := range r.toolsByName()[texts.Fold(text)] {
		switch {
		case r.only != nil && tool.Server != r.only.Name:
		case tool.Name == text:
			exact = append(exact, tool)
		case !isDeprecated(tool):
			alike = append(alike, tool)
		}
	}
	return append(exact, alike...)
}

func (r *ranker) addTool(f *findings, tool *Tool, isLikely bool) {
	if len(f.hits) >= r.limit {
		return
	}
	h := hit{tool: tool, likely: isLikely}
	if r.only == nil {
		h.twins = r.twinsOf(tool)
	}
	f.add(h)
}

func (r *ranker) addSkills(f *findings, text string, skills, tools []rank.Hit) {
	for _, name := range []string{text, r.SkillFor(text)} {
		if skill := r.skills[name]; skill != nil {
			f.addSkill(skill)
			f.miss = false
		}
	}
	var best rank.Hit
	for _, tool := range tools {
		best.Words, best.Score = max(best.Words, tool.Words), max(best.Score, tool.Score)
	}
	for _, h := range skills {
		// A skill costs the reader a second request, so it has to be a contender.
		isStrong := matchesWords(h) || h.Similarity >= strongMeaning && h.Score >= 0.8*best.Score
		if (isStrong || h.Words > 0.6*best.Words) && h.Score >= 0.5*skills[0].Score {
			f.addSkill(r.source.Skills[h.Position-r.skillSpan.From])
			f.miss = f.miss && !isStrong
		}
	}
}

// matchesWords reports whether a hit matches enough of the request, or the request enough of its
// name, to be more than a shared word.
func matchesWords(h rank.Hit) bool { return h.Coverage > 0.5 || h.Coverage+h.Named > 0.65 }

// matchesMeaning also trusts a hit that has all of the request's words, since the model cannot read a typo.
func matchesMeaning(h rank.Hit) bool {
	return h.Similarity+coverageWeight*h.Coverage >= strongMeaning || h.Coverage > 0.99 && h.Named > 0
}

// isRelated reports whether a weak hit is worth showing. Some tool is always a little like any request.
func isRelated(h rank.Hit) bool { return h.Words > 0 || h.Similarity >= 0.25 }

// pendingLine names the servers with tools that the view lacks.
func (r *ranker) pendingLine() string {
	var pending []string
	for _, position := range r.view.Missing {
		if position < r.toolSpan.From || position >= r.toolSpan.To || len(pending) == maxListedServers {
			continue
		}
		if server := r.tools()[position].Server; !slices.Contains(pending, server) {
			pending = append(pending, server)
		}
	}
	if len(pending) == 0 {
		return ""
	}
	return "New tools of " + strings.Join(pending, ", ") + " are still being indexed: search again in a moment."
}
