package rank

import (
	"cmp"
	"slices"
)

const (
	// nameBonus is what an item gains when the request holds every word of its name.
	nameBonus = 0.4
	// A clause asks for something of its own when its best hit has intentShare of the best score.
	intentShare = 0.6
	// A clause is served by any hit with intentMargin of its best score.
	intentMargin = 0.8
)

// With meaning, an item scores its cosine, and up to wordShare for its words. It gets half of that
// when it is the best match by words with a score of faintWords, so that one shared word weighs little.
const (
	wordShare  = 0.5
	faintWords = 3
	// namedGroupBonus goes to the items of a server that the request names.
	namedGroupBonus = 0.15
	// Below unrelated, an item that matches no word is no hit.
	unrelated = 0.2
)

// MaxFavour is the largest factor that Request.Favour may return.
const MaxFavour = 1.1

// Request is what to search for.
type Request struct {
	Text string
	// Similarities holds each item's cosine with the text. With nil, words alone count.
	Similarities []float32
	// InNamedGroup reports whether the text names an item's server. It is set with Similarities.
	InNamedGroup func(position int) bool
	// Favour returns a factor for an item's score. It may be nil.
	Favour func(position int) float32
}

// Span asks for the best Limit items among the positions from From up to To.
type Span struct{ From, To, Limit int }

// Hit is an item that matches.
type Hit struct {
	Position int
	Score    float32
	// Words and Similarity are what the score is made of.
	Words, Similarity float32
	// Coverage is the share of the request's words, or of one of its clauses', that the item matches.
	Coverage float32
	// Named is the share of the item's name that the request holds.
	Named float32
}

// board is the scratch space of one search.
type board struct {
	found, matches []match
	slots          []int32
	tallies        []tally
	touched        []int32
}

type tally struct{ score, named, covered float32 }

// Search returns the hits for each span, the best first. A request with several clauses gets the
// best hit of each, as far as the limit allows.
func (v *View) Search(r Request, spans ...Span) ([][]Hit, error) {
	b, _ := v.boards.Get().(*board)
	if b == nil {
		b = &board{slots: make([]int32, len(v.items)), tallies: make([]tally, len(v.items))}
	}
	b.matches = b.matches[:0]
	text := parse(r.Text)
	concepts, intents := text.concepts, text.intents
	if err := v.gather(concepts, b); err != nil {
		return nil, err
	}
	hits := v.best(r, concepts, b, spans)
	if intents > 1 {
		var byIntent [][][]Hit
		for intent := range intents {
			own := slices.DeleteFunc(slices.Clone(concepts), func(c *concept) bool { return c.intents&(1<<intent) == 0 })
			byIntent = append(byIntent, v.best(r, own, b, spans))
		}
		for i, span := range spans {
			var rankings [][]Hit
			for _, ranking := range byIntent {
				rankings = append(rankings, ranking[i])
			}
			hits[i] = serveIntents(hits[i], rankings, span.Limit)
		}
	}
	v.boards.Put(b)
	return hits, nil
}

// best scores the items by the given concepts, and by their meaning.
func (v *View) best(r Request, concepts []*concept, b *board, spans []Span) [][]Hit {
	v.tally(concepts, b)
	hits := make([][]Hit, len(spans))
	var bestWords float32
	for _, position := range b.touched {
		if slices.ContainsFunc(spans, func(span Span) bool { return span.holds(int(position)) }) {
			bestWords = max(bestWords, b.tallies[position].score)
		}
	}
	consider := func(position int) {
		t := b.tallies[position]
		hit := Hit{Position: position, Score: t.score, Words: t.score, Coverage: t.covered, Named: t.named}
		if r.Similarities != nil {
			hit.Similarity = r.Similarities[position]
			hit.Score = max(0, hit.Similarity) + wordShare*hit.Words/(bestWords+faintWords)
			if r.InNamedGroup(position) {
				hit.Score += namedGroupBonus
			}
		}
		for i, span := range spans {
			if !span.holds(position) || len(hits[i]) == span.Limit && hit.Score*MaxFavour < hits[i][span.Limit-1].Score {
				continue
			}
			if r.Favour != nil {
				hit.Score *= r.Favour(position)
			}
			hits[i] = insert(hits[i], hit, span.Limit)
		}
	}
	for _, position := range b.touched {
		consider(int(position))
	}
	for position, similarity := range r.Similarities {
		if similarity >= unrelated && b.tallies[position].covered == 0 {
			consider(position)
		}
	}
	for _, position := range b.touched {
		b.tallies[position] = tally{}
	}
	b.touched = b.touched[:0]
	return hits
}

func (s Span) holds(position int) bool { return position >= s.From && position < s.To }

// tally puts on the board how well each item's words match the concepts.
func (v *View) tally(concepts []*concept, b *board) {
	var total float32
	for _, c := range concepts {
		total += c.weight
		for _, m := range c.matches {
			t := &b.tallies[m.position]
			if t.covered == 0 {
				b.touched = append(b.touched, m.position)
			}
			t.score, t.named, t.covered = t.score+m.score*c.weight, t.named+m.named, t.covered+c.weight
		}
	}
	for _, position := range b.touched {
		t := &b.tallies[position]
		t.named = min(1, t.named/v.items[position].nameTerms)
		t.score *= 1 + nameBonus*t.named
		t.covered /= total
	}
}

// insert keeps the best hits in order. Of two with one score, the earlier item comes first.
func insert(hits []Hit, hit Hit, limit int) []Hit {
	at := len(hits)
	for at > 0 && (hit.Score > hits[at-1].Score || hit.Score == hits[at-1].Score && hit.Position < hits[at-1].Position) {
		at--
	}
	if at >= limit {
		return hits
	}
	return slices.Insert(hits[:min(len(hits), limit-1)], at, hit)
}

// serveIntents makes room among the hits for a whole request for the best hit of each clause that
// asks for something of its own.
func serveIntents(whole []Hit, rankings [][]Hit, limit int) []Hit {
	if len(whole) == 0 {
		return nil
	}
	chosen := []Hit{whole[0]}
	index := func(hits []Hit, hit Hit) int {
		return slices.IndexFunc(hits, func(h Hit) bool { return h.Position == hit.Position })
	}
	rankings = slices.DeleteFunc(rankings, func(ranking []Hit) bool {
		return len(ranking) == 0 || ranking[0].Words <= intentShare*whole[0].Words && (ranking[0].Named < 0.5 || ranking[0].Coverage < 1)
	})
	slices.SortStableFunc(rankings, func(a, b []Hit) int { return cmp.Compare(b[0].Score, a[0].Score) })
	for _, ranking := range rankings {
		// Of the hits that serve the clause about equally, the rest of the request picks one.
		good := slices.DeleteFunc(slices.Clone(ranking), func(h Hit) bool { return h.Score < intentMargin*ranking[0].Score })
		if at := slices.IndexFunc(chosen, func(h Hit) bool { return index(good, h) >= 0 }); at >= 0 {
			own := good[index(good, chosen[at])]
			chosen[at].Coverage = max(chosen[at].Coverage, own.Coverage)
		} else {
			chosen = append(chosen, ranking[0])
		}
	}
	for _, hit := range whole {
		if index(chosen, hit) < 0 {
			chosen = append(chosen, hit)
		}
	}
	return chosen[:min(len(chosen), limit)]
}
