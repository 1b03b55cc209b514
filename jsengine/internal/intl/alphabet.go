package intl

import (
	"math"
	"slices"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"
)

// alphabet is a language's order of base letters. It rests on x/text's weights, and adds what those
// lack: a language's own script comes first, and newer symbols come before the digits.
type alphabet struct {
	tag language.Tag
	// digit and letter are the weights of 0 and of a.
	digit, letter int
	// first has the weights of the scripts that come first.
	first []struct{ least, most int }
	// simple has the rank of each character that has one weight, whatever stands next to it, or 0.
	simple [0x500]int64
}

// firstScripts is from the reorder rules of the CLDR.
var firstScripts = map[string][]*unicode.RangeTable{
	"ar": {unicode.Arabic}, "ur": {unicode.Arabic}, "el": {unicode.Greek}, "he": {unicode.Hebrew}, "th": {unicode.Thai},
	"ru": {unicode.Cyrillic}, "uk": {unicode.Cyrillic}, "zh": {unicode.Han}, "ko": {unicode.Hangul, unicode.Han},
	"hi": {unicode.Devanagari, unicode.Bengali}, "bn": {unicode.Bengali, unicode.Devanagari},
	"ja": {unicode.Latin, unicode.Hiragana, unicode.Han},
}

// digraphStarts are the letters that a language may read as one with the next.
var digraphStarts = map[string]string{"cs": "c", "da": "a", "nb": "a", "hu": "cdglnstz"}

var alphabets sync.Map

func alphabetOf(file string) *alphabet {
	if known, ok := alphabets.Load(file); ok {
		return known.(*alphabet)
	}
	base, _, _ := strings.Cut(file, "-")
	a := &alphabet{tag: language.Make(base)}
	switch file {
	case "fr-CA":
		a.tag = language.CanadianFrench
	case "nb":
		a.tag = language.Make("nn") // x/text finds no rules under nb, and the two share them.
	case "zh-TW", "zh-HK":
		a.tag = language.TraditionalChinese
	}
	a.measure(base)
	alphabets.Store(file, a)
	return a
}

func (a *alphabet) measure(base string) {
	collator, buffer := collate.New(a.tag), new(collate.Buffer)
	// weigh returns 0 unless r has exactly one weight.
	weigh := func(r rune) int {
		buffer.Reset()
		weight, rest := nextWeight(collator.KeyFromString(buffer, string(r)))
		if another, _ := nextWeight(rest); weight == 0 || another != 0 {
			return 0
		}
		return weight
	}
	a.digit, a.letter = weigh('0'), weigh('a')
	for _, script := range firstScripts[base] {
		least, most := math.MaxInt, 0
		for _, span := range script.R16 {
			for r := rune(span.Lo); r <= rune(span.Hi); r += rune(span.Stride) {
				if weight := weigh(r); a.letter <= weight && weight < unknownWeights && unicode.In(r, unicode.Ll, unicode.Lo, unicode.M) {
					least, most = min(least, weight), max(most, weight)
				}
			}
		}
		a.first = append(a.first, struct{ least, most int }{least, most})
	}
	for r := range rune(len(a.simple)) {
		joins := unicode.IsMark(r) || r == '·' || r == '\u0387' || strings.ContainsRune(digraphStarts[base], unicode.ToLower(r))
		if weight := weigh(r); weight != 0 && !joins {
			a.simple[r] = a.rank(weight)
		}
	}
}

// nextWeight reads a primary weight from a key of x/text. It is 0 where they end.
func nextWeight(key []byte) (weight int, rest []byte) {
	switch {
	case len(key) < 2:
		return 0, nil
	case key[0] < 0x80:
		return int(key[0])<<8 | int(key[1]), key[2:]
	}
	return int(key[0]&0x7f)<<16 | int(key[1])<<8 | int(key[2]), key[3:]
}

// Where x/text's weights start for the characters that are newer than its tables, and for Han in a
// language's own order.
const unknownWeights, ownHanWeights = 0x50000, 0x160000

func (a *alphabet) rank(weight int) int64 {
	const symbols, newSymbols, digits, scripts = 0, 1, 2, 3
	group := scripts + len(a.first)
	switch {
	case weight < a.digit:
		group = symbols
	case weight < a.letter:
		group = digits
	case weight >= ownHanWeights && len(a.first) > 0:
		// Han is the last of the scripts that come first, and these go before the rest of it.
		group, weight = group-1, weight-ownHanWeights-unknownWeights
	case weight >= unknownWeights && unicode.IsSymbol(rune(weight-unknownWeights)):
		group = newSymbols
	default:
		for i, script := range slices.Backward(a.first) {
			if script.least <= weight && weight <= script.most {
				group = scripts + i
			}
		}
	}
	return int64(group)<<32 + int64(weight)
}
