package search

import (
	"cmp"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"codemode/catalog"
)

// plainBM25 is the baseline: textbook BM25 over the words of each tool's name and description, with
// identifiers split, and no stems, stop words or weights.
type plainBM25 struct {
	tools    []*catalog.Tool
	word     *regexp.Regexp
	postings map[string]map[int]float64
	lengths  []float64
	average  float64
}

func newPlainBM25(tools []*catalog.Tool) *plainBM25 {
	p := &plainBM25{
		tools:    tools,
		word:     regexp.MustCompile(`\p{Lu}*[\p{Ll}\p{Lo}\pN]+|\p{Lu}+`),
		postings: map[string]map[int]float64{},
	}
	for i, tool := range tools {
		words := p.words(tool.Name + " " + tool.Description)
		for _, word := range words {
			if p.postings[word] == nil {
				p.postings[word] = map[int]float64{}
			}
			p.postings[word][i]++
		}
		p.lengths = append(p.lengths, float64(len(words)))
		p.average += float64(len(words)) / float64(len(tools))
	}
	return p
}

func (p *plainBM25) words(text string) []string {
	words := p.word.FindAllString(text, -1)
	for i, word := range words {
		words[i] = strings.ToLower(word)
	}
	return words
}

func (p *plainBM25) search(query string, limit int) []string {
	const k1, b = 1.2, 0.75
	scores := map[int]float64{}
	for _, word := range p.words(query) {
		holders := float64(len(p.postings[word]))
		idf := math.Log(1 + (float64(len(p.tools))-holders+0.5)/(holders+0.5))
		for i, frequency := range p.postings[word] {
			scores[i] += idf * frequency * (k1 + 1) / (frequency + k1*(1-b+b*p.lengths[i]/p.average))
		}
	}
	ranked := slices.SortedFunc(maps.Keys(scores), func(i, j int) int { return cmp.Or(cmp.Compare(scores[j], scores[i]), i-j) })
	var ids []string
	for _, i := range ranked[:min(len(ranked), limit)] {
		ids = append(ids, p.tools[i].ID())
	}
	return ids
}
