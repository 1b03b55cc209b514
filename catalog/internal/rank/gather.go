package rank

// How much a stand-in for a word counts, where the word itself counts 1.
const (
	synonymWeight = 0.85
	typoWeight    = 0.7
	partWeight    = 0.6
)

// maxGuesses bounds the unknown words of one request for which the vocabulary is scanned.
const maxGuesses = 8

// gatherer collects the items that match one concept. An item scores by the best of the terms that
// stand for it, so that three synonyms in one description count once.
type gatherer struct {
	view  *View
	board *board
	// start is where the concept's matches begin on the board.
	start int
	err   error
}

func (v *View) gather(concepts []*concept, b *board) error {
	related, guesses := loadLanguage().related, 0
	for _, c := range concepts {
		g := gatherer{view: v, board: b, start: len(b.matches)}
		g.add(synonymWeight, related[c.term]...)
		own := g.lookup(c.term)
		if len(own) == 0 && related[c.term] == nil && !c.extra && c.weight >= 1 && guesses < maxGuesses {
			guesses++
			g.add(typoWeight, v.corrections(c.token)...)
			for _, part := range g.compoundParts(c.word) {
				g.add(partWeight, part)
				g.add(partWeight*synonymWeight, related[part]...)
			}
		}
		// Stand-ins are as rare as all of them together, and no rarer than the word itself: "purge"
		// is a rare word, but it is "delete" that the request means.
		standIns := b.matches[g.start:]
		rarity := v.rarity(max(len(standIns), len(own)))
		for i := range standIns {
			standIns[i].score *= rarity
		}
		g.merge(own, 1, v.rarity(len(own)))
		for _, joined := range c.joined {
			found := g.lookup(joined)
			g.merge(found, 1, v.rarity(len(found)))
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

// lookup returns matches that are valid until the next lookup.
func (g *gatherer) lookup(term string) []match {
	if g.err == nil {
		g.board.found, g.err = g.view.lookup(term, g.board.found[:0])
	}
	return g.board.found
}

// add lets terms stand in for the concept, with their rarity left for later.
func (g *gatherer) add(weight float32, terms ...string) {
	for _, term := range terms {
		g.merge(g.lookup(term), weight, 1)
	}
}

func (g *gatherer) merge(found []match, weight, rarity float32) {
	b := g.board
	for _, m := range found {
		m.score, m.named = m.score*weight*rarity, m.named*weight
		if slot := b.slots[m.position]; slot == 0 {
			b.matches = append(b.matches, m)
			b.slots[m.position] = int32(len(b.matches))
		} else {
			best := &b.matches[slot-1]
			best.score, best.named = max(best.score, m.score), max(best.named, m.named)
		}
	}
}

// compoundParts reads an unknown word as two known ones ("datasource"), or as a long one with a
// short prefix ("preprocess").
func (g *gatherer) compoundParts(word string) []string {
	const shortestHead, shortestTail = 3, 4
	for at := shortestHead; at <= len(word)-shortestTail; at++ {
		tail := stem(word[at:])
		if loadLanguage().related[tail] == nil && len(g.lookup(tail)) == 0 {
			continue
		}
		if head := stem(word[:at]); len(g.lookup(head)) > 0 {
			return []string{head, tail}
		}
		if at == shortestHead && len(tail) >= 2*shortestHead {
			return []string{tail}
		}
	}
	return nil
}
