package rank

import (
	"cmp"
	"slices"
)

// How much a stand-in for a word counts, where the word itself counts 1.
const (
	synonymWeight = 0.7
	typoWeight    = 0.7
	partWeight    = 0.6
)

// maxGuesses bounds the unknown words of one request for which the vocabulary is scanned.
const maxGuesses = 8

// gatherer collects the items that match one concept. An item scores by the best of the terms that
// stand for it, so that three synonyms in one description count once.
type gatherer struct {
	view    *View
	board   *board
	concept *concept
	// start is where the concept's matches begin on the board.
	start int
	// ceiling is the rarity of the word itself: a rare stand-in for a common word says no more than it.
	ceiling float32
	err     error
}

func (v *View) gather(concepts []*concept, b *board) error {
	related, guesses := loadLanguage().related, 0
	for _, c := range concepts {
		g := gatherer{view: v, board: b, concept: c, start: len(b.matches)}
		own := g.add(1, c.term)
		g.add(1, c.joined...)
		g.ceiling = own
		g.add(synonymWeight, related[c.term]...)
		if own == 0 && related[c.term] == nil && !c.extra && c.weight >= 1 && guesses < maxGuesses {
			guesses++
			g.add(typoWeight, v.corrections(c.token)...)
			for _, part := range g.compoundParts() {
				g.add(partWeight, part)
				g.add(partWeight*synonymWeight, related[part]...)
			}
		}
		if g.err != nil {
			return g.err
		}
		c.matches = b.matches[g.start:]
		for _, m := range c.matches {
			b.slots[m.position] = 0
		}
	}
	return nil
}

func (g *gatherer) lookup(term string) []match {
	if g.err == nil {
		g.board.found, g.err = g.view.lookup(term, g.board.found[:0])
	}
	return g.board.found
}

// add lets terms stand for the concept, and returns the rarity of the last that any item holds.
func (g *gatherer) add(weight float32, terms ...string) (rarity float32) {
	b := g.board
	for _, term := range terms {
		found := g.lookup(term)
		if len(found) == 0 {
			continue
		}
		rarity = g.view.rarity(len(found))
		factor := min(rarity, cmp.Or(g.ceiling, rarity)) * weight * g.concept.weight
		for _, m := range found {
			m.score, m.named = m.score*factor, m.named*weight
			if slot := b.slots[m.position]; slot == 0 {
				b.matches = append(b.matches, m)
				b.slots[m.position] = int32(len(b.matches))
			} else {
				best := &b.matches[slot-1]
				best.score, best.named = max(best.score, m.score), max(best.named, m.named)
			}
		}
	}
	return rarity
}

// compoundParts reads an unknown word as two known ones ("datasource"), or as one with a prefix.
func (g *gatherer) compoundParts() []string {
	const shortestHead, shortestTail = 3, 4
	word := g.concept.word
	for at := shortestHead; at <= len(word)-shortestTail; at++ {
		tail := stem(word[at:])
		if loadLanguage().related[tail] == nil && len(g.lookup(tail)) == 0 {
			continue
		}
		if slices.Contains([]string{"sub", "pre", "auto", "multi"}, word[:at]) {
			return []string{tail}
		}
		if head := stem(word[:at]); len(g.lookup(head)) > 0 {
			return []string{head, tail}
		}
	}
	return nil
}
