package rank

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxConcepts    = 128
	maxIntents     = 12
	maxCorrections = 8
)

// concept is one word of a request, with all the terms that may stand for it.
type concept struct {
	token
	// joined is the term for this word and the next written as one: "keyvault" for "key vault".
	joined string
	weight float32
	// intents has a bit for each clause that holds the word.
	intents uint16
	matches []match
	// rarity is that of the word itself, or of its best stand-in when no item holds it.
	rarity float32
}

// parse splits a request into concepts, and counts its clauses.
func parse(text string) (concepts []*concept, intents int) {
	analyzer := newAnalyzer()
	byTerm := map[string]*concept{}
	for _, clause := range clauses(text) {
		var previous *concept
		for _, chunk := range clause {
			weight := float32(1)
			if isValue(chunk) {
				weight = valueWeight
			}
			analyzer.analyze(chunk, func(t token) {
				weight := weight
				if t.extra {
					weight *= extraWeight
				}
				c := byTerm[t.term]
				switch {
				case c != nil:
					c.weight = min(max(c.weight, weight)+repeatBonus*weight, 1+2*repeatBonus)
				case len(concepts) == maxConcepts:
					return
				default:
					c = &concept{token: t, weight: weight}
					byTerm[t.term], concepts = c, append(concepts, c)
				}
				c.intents |= 1 << min(intents, maxIntents-1)
				if t.extra || t.word == "" {
					return
				}
				if previous != nil && previous.joined == "" {
					previous.joined = stem(previous.word + t.word)
					c.joined = previous.joined
				}
				previous = c
			})
		}
		if len(concepts) > 0 && slices.ContainsFunc(concepts, func(c *concept) bool { return c.intents>>intents != 0 }) {
			intents++
		}
	}
	return concepts, intents
}

// isValue reports whether a chunk is an argument rather than a description of the tool: a path, an
// address, a number or a placeholder.
func isValue(chunk string) bool {
	return strings.HasPrefix(chunk, "/") || strings.HasPrefix(chunk, "~/") || strings.HasPrefix(chunk, "<") ||
		strings.Contains(chunk, "://") || strings.Contains(chunk, "@") || !strings.ContainsFunc(chunk, unicode.IsLetter)
}

// clauses splits a request at punctuation and conjunctions, and each clause at white space.
func clauses(text string) [][]string {
	for _, mark := range []string{"，", "。", "；", "、", "然后", "并且", "\n"} {
		text = strings.ReplaceAll(text, mark, " ; ")
	}
	all := [][]string{nil}
	for chunk := range strings.FieldsSeq(text) {
		switch strings.ToLower(chunk) {
		case "and", "then", "also", "plus", "&", "+", "и", "затем", "потом":
			all = append(all, nil)
			continue
		}
		all[len(all)-1] = append(all[len(all)-1], chunk)
		if last, _ := utf8.DecodeLastRuneInString(chunk); strings.ContainsRune(",;.?!", last) {
			all = append(all, nil)
		}
	}
	return all
}

// gather finds the items that match each concept. An item scores by the best of a concept's terms,
// so that three synonyms in one description count once.
func (v *View) gather(concepts []*concept, b *board) error {
	related, corrections := loadLanguage().related, 0
	for _, c := range concepts {
		start := len(b.matches)
		add := func(weight float32, terms ...string) error {
			for _, term := range terms {
				if err := v.addTerm(c, term, weight, b, start); err != nil {
					return err
				}
			}
			return nil
		}
		if err := add(1, c.term); err != nil {
			return err
		}
		unknown := len(b.matches) == start && len(related[c.term]) == 0
		if err := add(1, c.joined); err != nil {
			return err
		}
		if err := add(synonymWeight, related[c.term]...); err != nil {
			return err
		}
		if unknown && !c.extra && c.weight >= 1 && corrections < maxCorrections {
			corrections++
			if err := add(typoWeight, v.corrections(c.token)...); err != nil {
				return err
			}
		}
		c.matches = b.matches[start:]
		for _, m := range c.matches {
			b.slots[m.position] = 0
		}
	}
	return nil
}

func (v *View) addTerm(c *concept, term string, weight float32, b *board, start int) (err error) {
	if b.found, err = v.lookup(term, b.found[:0]); err != nil || len(b.found) == 0 {
		return err
	}
	// A rare synonym of a common word says no more than the word does.
	rarity := v.rarity(len(b.found))
	if term == c.term {
		c.rarity = rarity
	} else if c.rarity > 0 && term != c.joined {
		rarity = min(rarity, c.rarity)
	}
	for _, m := range b.found {
		m.score *= rarity * weight * c.weight
		m.named *= weight
		if slot := b.slots[m.position]; slot == 0 {
			b.matches = append(b.matches, m)
			b.slots[m.position] = int32(len(b.matches) - start)
		} else {
			best := &b.matches[start+int(slot)-1]
			best.score, best.named = max(best.score, m.score), max(best.named, m.named)
		}
	}
	return nil
}
