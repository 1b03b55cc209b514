package rank

import (
	"cmp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"codemode/catalog/texts"

	"github.com/blugelabs/bluge/analysis"
	"github.com/blugelabs/bluge/analysis/lang/en"
	"github.com/blugelabs/bluge/analysis/lang/ru"
	"golang.org/x/text/unicode/norm"
)

// maxWordBytes leaves out hashes and encoded data.
const maxWordBytes = 48

// language is the word lists, which are read once and never changed.
type language struct {
	stopWords analysis.TokenMap
	// related maps a stem to the stems that may stand for it.
	related map[string][]string
}

var loadLanguage = sync.OnceValue(func() *language {
	l := &language{stopWords: en.StopWords(), related: map[string][]string{}}
	for word := range ru.StopWords() {
		l.stopWords[word] = true
	}
	for word := range strings.FieldsSeq(politeWords) {
		l.stopWords[word] = true
	}
	// In the name of an operation these carry meaning: scale_up, turn_off, log_out.
	for _, word := range []string{"all", "up", "down", "off", "out"} {
		delete(l.stopWords, word)
	}
	l.readSynonyms()
	return l
})

// stem returns the stem of a lower-case English or Russian word, and any other word as it is.
func stem(word string) string {
	token := analysis.TokenStream{{Term: []byte(word)}}
	switch first, _ := utf8.DecodeRuneInString(word); {
	case first < utf8.RuneSelf:
		en.StemmerFilter().Filter(token)
	case unicode.Is(unicode.Cyrillic, first):
		token[0].Term = []byte(strings.ReplaceAll(word, "ё", "е"))
		ru.StemmerFilter().Filter(token)
	}
	return string(token[0].Term)
}

// token is one term of a text.
type token struct {
	term string
	// word is the lower-case word that the term is the stem of.
	word string
	// extra marks a second reading of text that other tokens already cover: "github" beside "git"
	// and "hub", or one Chinese character beside the pairs that it is part of.
	extra bool
}

// analyzer turns text into tokens, the same way for documents and queries.
type analyzer struct {
	*language
	// known spares stemming a word twice. A stop word has no term.
	known map[string]token
}

func newAnalyzer() *analyzer { return &analyzer{language: loadLanguage(), known: map[string]token{}} }

func isIdeographic(r rune) bool {
	return r >= 0x1100 && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul))
}

func isSeparator(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && (r < utf8.RuneSelf || !unicode.IsMark(r))
}

func (a *analyzer) analyze(text string, emit func(token)) {
	for run := range strings.FieldsFuncSeq(norm.NFKC.String(text), isSeparator) {
		for run != "" {
			first, _ := utf8.DecodeRuneInString(run)
			ideographic := isIdeographic(first)
			end := strings.IndexFunc(run, func(r rune) bool { return isIdeographic(r) != ideographic })
			if end < 0 {
				end = len(run)
			}
			if ideographic {
				emitPairs(run[:end], emit)
			} else if end <= maxWordBytes {
				a.emitParts(run[:end], emit)
			}
			run = run[end:]
		}
	}
}

// emitPairs covers text that has no spaces by overlapping pairs of characters.
func emitPairs(run string, emit func(token)) {
	previous := -1
	for i, r := range run {
		end := i + utf8.RuneLen(r)
		if previous >= 0 {
			emit(token{term: run[previous:end]})
		}
		if alone := end-i == len(run); alone || unicode.Is(unicode.Han, r) {
			emit(token{term: run[i:end], extra: !alone})
		}
		previous = i
	}
}

// emitParts splits an identifier where its letter case changes: getHTTPStatus is get, http, status.
func (a *analyzer) emitParts(word string, emit func(token)) {
	for part := range texts.CamelParts(word) {
		a.emitWord(part, false, emit)
		if len(part) == len(word) {
			return
		}
	}
	a.emitWord(word, true, emit)
}

func (a *analyzer) emitWord(word string, extra bool, emit func(token)) {
	t, ok := a.known[word]
	if !ok {
		t.word = strings.ToLower(word)
		if len(word) > 1 && !a.stopWords[t.word] {
			t.term = stem(t.word)
		}
		a.known[word] = t
	}
	if t.term != "" {
		t.extra = extra
		emit(t)
	}
}

// CountWords counts the words of names, each under the first form in which it is met.
func CountWords(names []string) map[string]int {
	analyzer, forms, counts := newAnalyzer(), map[string]string{}, map[string]int{}
	for _, name := range names {
		analyzer.analyze(name, func(t token) {
			if t.extra || len(t.term) < 3 {
				return
			}
			if forms[t.term] == "" {
				forms[t.term] = cmp.Or(t.word, t.term)
			}
			counts[forms[t.term]]++
		})
	}
	return counts
}
