package bert

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// maxWordRunes is the length past which the reference implementation reads a word as unknown.
const maxWordRunes = 100

// Tokenizer cuts text into the word pieces of an uncased BERT model.
type Tokenizer struct {
	ids                 map[string]int
	first, last, absent int
}

// NewTokenizer reads a vocabulary, which has one piece a line.
func NewTokenizer(vocabulary string) *Tokenizer {
	ids := make(map[string]int, strings.Count(vocabulary, "\n"))
	id := 0
	for line := range strings.Lines(vocabulary) {
		ids[strings.TrimSuffix(line, "\n")] = id
		id++
	}
	return &Tokenizer{ids: ids, first: ids["[CLS]"], last: ids["[SEP]"], absent: ids["[UNK]"]}
}

// Tokens returns at most limit tokens for the start of a text, the two that enclose it included.
// A "[SEP]" in the text is text like any other.
func (t *Tokenizer) Tokens(text string, limit int) []int {
	tokens := []int{t.first}
	for word := range strings.FieldsSeq(normalize(text)) {
		if len(tokens) >= limit-1 {
			break
		}
		tokens = t.appendPieces(tokens, word)
	}
	return append(tokens[:min(len(tokens), limit-1)], t.last)
}

// appendPieces covers a word with the longest known pieces, from its start.
func (t *Tokenizer) appendPieces(tokens []int, word string) []int {
	if utf8.RuneCountInString(word) > maxWordRunes {
		return append(tokens, t.absent)
	}
	before := len(tokens)
	for prefix := ""; word != ""; prefix = "##" {
		id, size := t.longestPiece(prefix, word)
		if size == 0 {
			return append(tokens[:before], t.absent)
		}
		tokens = append(tokens, id)
		word = word[size:]
	}
	return tokens
}

func (t *Tokenizer) longestPiece(prefix, word string) (id, size int) {
	piece := prefix + word
	for end := len(piece); end > len(prefix); end-- {
		if id, ok := t.ids[piece[:end]]; ok {
			return id, end - len(prefix)
		}
	}
	return 0, 0
}

// normalize drops accents, letter case and invisible characters, and puts spaces around each
// character that is a word by itself.
func normalize(text string) string {
	var b strings.Builder
	for _, r := range norm.NFD.String(text) {
		switch {
		case r == '\t' || r == '\n' || r == '\r':
			b.WriteByte(' ')
		case r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co, unicode.Mn):
		case unicode.IsPunct(r) || r < utf8.RuneSelf && unicode.IsSymbol(r) || unicode.Is(ideographs, r):
			b.WriteString(" " + string(r) + " ")
		default:
			b.WriteRune(unicode.ToLower(r))
		}
	}
	return b.String()
}

// ideographs are the blocks that BERT reads character by character. unicode.Han holds a few more.
var ideographs = &unicode.RangeTable{
	R16: []unicode.Range16{{Lo: 0x3400, Hi: 0x4dbf, Stride: 1}, {Lo: 0x4e00, Hi: 0x9fff, Stride: 1}, {Lo: 0xf900, Hi: 0xfaff, Stride: 1}},
	R32: []unicode.Range32{{Lo: 0x20000, Hi: 0x2a6df, Stride: 1}, {Lo: 0x2a700, Hi: 0x2ceaf, Stride: 1}, {Lo: 0x2f800, Hi: 0x2fa1f, Stride: 1}},
}
