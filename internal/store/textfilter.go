package store

import (
	"iter"
	"unicode"
	"unicode/utf8"
)

// Stored filters depend on these numbers and on positionsOf. A change needs a migration that deletes them.
const (
	filterBits = 1 << 19
	pieceBytes = 5
)

// textFilter is a Bloom filter of every piece of some texts, whatever their letter case. It can tell
// that none of them holds a given text. An empty one is not built yet, and rules nothing out.
type textFilter []byte

func newTextFilter() textFilter { return make(textFilter, filterBits/8) }

func (f textFilter) add(text string) {
	for position := range positionsOf(text) {
		f[position/8] |= 1 << (position % 8)
	}
}

func (f textFilter) mayHold(text string) bool {
	if len(f) == 0 {
		return true
	}
	for position := range positionsOf(text) {
		if f[position/8]&(1<<(position%8)) == 0 {
			return false
		}
	}
	return true
}

// positionsOf yields two bits of a filter for each piece of a text. A text shorter than a piece has none.
func positionsOf(text string) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		var piece uint64
		for i, b := range foldCase(text) {
			piece = (piece<<8 | uint64(b)) % (1 << (8 * pieceBytes))
			hash := piece * 0x9e3779b97f4a7c15
			if i >= pieceBytes-1 && (!yield(hash>>45%filterBits) || !yield(hash>>26%filterBits)) {
				return
			}
		}
	}
}

// foldCase writes each letter as the first of its cases.
func foldCase(text string) []byte {
	folded := make([]byte, 0, len(text))
	for _, r := range text {
		first := unicode.ToUpper(r)
		if r >= utf8.RuneSelf {
			first = r
			for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
				first = min(first, other)
			}
		}
		folded = utf8.AppendRune(folded, first)
	}
	return folded
}
