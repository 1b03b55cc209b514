// Package search scores the catalog's ranking on labelled queries, beside plain BM25.
package search

import (
	"fmt"
	"slices"
	"strings"

	"codemode/catalog"
	"codemode/catalog/texts"
)

// Scores are means over the queries, each from 0 to 1.
type Scores struct {
	// Recall is the share of the relevant tools among the hits.
	Recall float64 `json:"recall"`
	// First is the share of queries whose first hit is relevant.
	First float64 `json:"first"`
	// MRR is the reciprocal rank of the first relevant hit, or 0 without one.
	MRR float64 `json:"mrr"`
}

// Miss is a query for which codemode did not find every relevant tool.
type Miss struct {
	Query   string   `json:"query"`
	Missing []string `json:"missing"`
	Hits    []string `json:"hits"`
}

// Report is the outcome for one set of queries.
type Report struct {
	Tools int `json:"tools"`
	// Queries counts those that have an answer in the catalog, and Unanswerable the others.
	Queries      int    `json:"queries"`
	Unanswerable int    `json:"unanswerable"`
	Limit        int    `json:"limit"`
	Codemode     Scores `json:"codemode"`
	PlainBM25    Scores `json:"plainBM25"`
	// Tokens is the mean size of an answer.
	Tokens float64 `json:"tokens"`
	// RightlyWeak counts the unanswerable queries whose answer said that its matches are weak, and
	// WronglyWeak those that said so above a relevant tool.
	RightlyWeak int    `json:"rightlyWeak"`
	WronglyWeak int    `json:"wronglyWeak"`
	Misses      []Miss `json:"misses"`
}

// Run sends each query through the search that agents get, and through plain BM25, and scores the
// first limit hits. A label that names no tool of the catalog is an error, as it would skew both scores.
func Run(c *catalog.Catalog, queries []Query, limit int, countTokens func(string) int) (Report, error) {
	report := Report{Tools: len(c.Tools()), Limit: limit, Misses: []Miss{}}
	for _, query := range queries {
		if len(query.Relevant) > 0 {
			report.Queries++
		}
	}
	report.Unanswerable = len(queries) - report.Queries
	baseline, share := newPlainBM25(c.Tools()), 1/float64(report.Queries)
	for _, query := range queries {
		relevant, err := resolve(c, query)
		if err != nil {
			return Report{}, err
		}
		// Ranking is what is measured, so no budget may drop a hit.
		answer := c.Search(catalog.Query{Text: query.Query, Limit: limit, Budget: 1 << 20})
		if answer.Failed {
			return Report{}, fmt.Errorf("line %d: %s", query.Line, answer.Text)
		}
		report.Tokens += float64(countTokens(answer.Text)) / float64(len(queries))
		if len(relevant) == 0 {
			if answer.Miss {
				report.RightlyWeak++
			}
			continue
		}
		hits := answer.Hits[:min(len(answer.Hits), limit)]
		report.PlainBM25.add(baseline.search(query.Query, limit), relevant, share)
		missing := report.Codemode.add(hits, relevant, share)
		if len(missing) > 0 {
			report.Misses = append(report.Misses, Miss{query.Query, missing, hits})
		}
		if answer.Miss && len(missing) < len(relevant) {
			report.WronglyWeak++
		}
	}
	return report, nil
}

// resolve returns a query's distinct labels in their original spelling.
func resolve(c *catalog.Catalog, query Query) ([]string, error) {
	var ids []string
	for _, label := range query.Relevant {
		server, name, _ := strings.Cut(label, "/")
		tool := c.Tool(server, name)
		if tool == nil {
			var all []string
			for _, tool := range c.Tools() {
				all = append(all, tool.ID())
			}
			way := "labels have the form server/tool"
			if nearest := texts.Nearest(label, all); len(nearest) > 0 {
				way = "nearest: " + strings.Join(nearest, ", ")
			}
			return nil, fmt.Errorf("line %d: the catalog has no tool %q; %s", query.Line, label, way)
		}
		if !slices.Contains(ids, tool.ID()) {
			ids = append(ids, tool.ID())
		}
	}
	return ids, nil
}

// add counts one query, which has the given share of the mean, and returns the tools not found.
func (s *Scores) add(hits, relevant []string, share float64) (missing []string) {
	missing = slices.DeleteFunc(slices.Clone(relevant), func(id string) bool { return slices.Contains(hits, id) })
	s.Recall += share * float64(len(relevant)-len(missing)) / float64(len(relevant))
	if at := slices.IndexFunc(hits, func(id string) bool { return slices.Contains(relevant, id) }); at >= 0 {
		s.MRR += share / float64(at+1)
		if at == 0 {
			s.First += share
		}
	}
	return missing
}
