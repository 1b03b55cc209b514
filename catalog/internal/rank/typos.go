package rank

import (
	"math/bits"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// spelling is a term, or a word that it is the stem of, with what is needed to rule it out quickly
// as the correction of a typo.
type spelling struct {
	text    string
	term    string
	letters uint32
	length  int32
}

func newSpelling(text, term string) spelling {
	s := spelling{text: text, term: term}
	for _, r := range text {
		s.letters |= 1 << (r % 32)
		s.length++
	}
	return s
}

// corrections returns the terms that an unknown word may be a slip or an abbreviation for. They
// come from whole shards, so some may match nothing in the view.
func (v *View) corrections(t token) []string {
	const minLetters = 4
	if utf8.RuneCountInString(t.word) < minLetters || strings.ContainsFunc(t.word, unicode.IsDigit) {
		return nil
	}
	typo, word := newSpelling(t.term, t.term), newSpelling(t.word, t.term)
	allowed := 1
	if word.length >= 9 {
		allowed = 2
	}
	var near []string
	for _, p := range v.parts {
		for i := range p.shard.vocabulary {
			known := &p.shard.vocabulary[i]
			if known.length >= 3 && (word.isNear(known, allowed) || known.text == known.term && (typo.isNear(known, allowed) || word.sharesStart(known))) {
				near = append(near, known.term)
			}
		}
	}
	slices.Sort(near)
	return slices.Compact(near)
}

func (s *spelling) isNear(known *spelling, edits int) bool {
	if gap := int(s.length - known.length); gap > edits || -gap > edits || bits.OnesCount32(s.letters^known.letters) > 2*edits {
		return false
	}
	a, b := []rune(s.text), []rune(known.text)
	// Among short words, another first or last letter makes another word.
	if len(a) == len(b) && len(a) < 5 && s.letters != known.letters || len(a) < 6 && a[0] != b[0] && s.letters != known.letters {
		return false
	}
	return withinEdits(a, b, edits)
}

// sharesStart catches an abbreviation ("config"), and a slip in an ending that the stemmer would
// have taken off ("navigaet").
func (s *spelling) sharesStart(known *spelling) bool {
	if s.length < known.length {
		return s.letters&^known.letters == 0 && strings.HasPrefix(known.text, s.text)
	}
	return known.letters&^s.letters == 0 && known.length >= 5 && s.length-known.length <= 4 && strings.HasPrefix(s.text, known.text)
}

// withinEdits counts an insertion, a deletion, a replacement and a swap of neighbours as one edit each.
func withinEdits(a, b []rune, edits int) bool {
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if len(a) == 0 || len(b) == 0 {
		return len(a)+len(b) <= edits
	}
	edits--
	if edits < 0 {
		return false
	}
	return withinEdits(a[1:], b, edits) || withinEdits(a, b[1:], edits) || withinEdits(a[1:], b[1:], edits) ||
		len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0] && withinEdits(a[2:], b[2:], edits)
}
