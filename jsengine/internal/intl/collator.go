package intl

import (
	"bytes"
	"cmp"
	"fmt"
	"strconv"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"
)

// CollatorOptions are what resolvedOptions returns.
type CollatorOptions struct {
	Locale            string `json:"locale"`
	Usage             string `json:"usage"`
	Sensitivity       string `json:"sensitivity"`
	IgnorePunctuation bool   `json:"ignorePunctuation"`
	Numeric           bool   `json:"numeric"`
	CaseFirst         string `json:"caseFirst"`
}

// Collator is Intl.Collator, for one goroutine.
type Collator struct {
	Options  CollatorOptions
	alphabet *alphabet
	// full makes the keys of texts that the simple characters cannot order. It is made when first needed.
	full     *collate.Collator
	keys     *collate.Buffer
	prepared [2][]byte
}

// NewCollator takes the constructor's arguments as JSON.
func NewCollator(locales, optionsJSON []byte) (*Collator, error) {
	l, err := findLocale(locales, "kn")
	if err != nil {
		return nil, err
	}
	options := readOptions("Intl.Collator", optionsJSON)
	options.Tolerate("collation", "default")
	_, numeric := l.tag.Extension('u')
	c := &Collator{alphabet: alphabetOf(l.file), Options: CollatorOptions{
		Locale:            l.tag.String(),
		Sensitivity:       options.Choice("sensitivity", "variant", "base", "accent", "case"),
		Numeric:           options.Bool("numeric", numeric && l.tag.TypeForKey("kn") != "false"),
		IgnorePunctuation: options.Bool("ignorePunctuation", l.file == "th"),
		CaseFirst:         options.Choice("caseFirst", "false", "upper", "lower"),
	}}
	usages := []string{"sort"}
	if c.alphabet.tag == language.English {
		usages = append(usages, "search") // Other languages search by other rules.
	}
	c.Options.Usage = options.Choice("usage", usages...)
	if l.file == "da" && options.Value("caseFirst") == nil {
		c.Options.CaseFirst = "upper"
	}
	return c, options.Err()
}

// maxCollated is how much of two texts is collated after their common start, since that cannot be
// interrupted. Texts that are still equal are ordered by their other bytes.
const maxCollated = 4 << 10

// Compare returns -1, 0 or 1 for two texts in UTF-8.
func (c *Collator) Compare(a, b []byte) int {
	if max(len(a), len(b)) <= maxCollated {
		return c.compare(a, b)
	}
	start := commonStart(a, b)
	a, b = a[start:], b[start:]
	endA, endB := min(len(a), maxCollated), min(len(b), maxCollated)
	return cmp.Or(c.compare(a[:endA], b[:endB]), bytes.Compare(a[endA:], b[endB:]))
}

// commonStart leaves some of what is common, since letters and digits depend on those before them.
func commonStart(a, b []byte) (start int) {
	const step = maxCollated / 4
	for start+2*step <= min(len(a), len(b)) && bytes.Equal(a[start:start+2*step], b[start:start+2*step]) {
		start += step
	}
	return start
}

func (c *Collator) compare(a, b []byte) int {
	if bytes.Equal(a, b) {
		return 0
	}
	if o := &c.Options; o.Numeric || o.IgnorePunctuation || o.CaseFirst == "upper" {
		c.prepared = [2][]byte{c.prepare(c.prepared[0][:0], a), c.prepare(c.prepared[1][:0], b)}
		a, b = c.prepared[0], c.prepared[1]
	}
	if order := c.compareSimple(a, b); order != 0 {
		return order
	}
	return c.compareKeys(a, b)
}

// prepare rewrites a text so that the plain order gives the one of the options.
func (c *Collator) prepare(out, text []byte) []byte {
	o := &c.Options
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		switch {
		case o.Numeric && '0' <= r && r <= '9':
			// A number goes after its length. x/text's own numeric order misplaces zero.
			size = len(text) - len(bytes.TrimLeft(text, "0123456789"))
			digits := bytes.TrimLeft(text[:size], "0")
			out = append(strconv.AppendInt(out, int64(10_000+len(digits)), 10), digits...)
		case o.IgnorePunctuation && (unicode.IsPunct(r) || unicode.IsSpace(r)):
		case o.CaseFirst == "upper":
			out = utf8.AppendRune(out, c.otherCase(r))
		default:
			out = append(out, text[:size]...)
		}
		text = text[size:]
	}
	return out
}

func (c *Collator) otherCase(r rune) rune {
	var special unicode.SpecialCase
	if c.alphabet.tag == language.Turkish {
		special = unicode.TurkishCase
	}
	lower, upper := special.ToLower(r), special.ToUpper(r)
	switch {
	case r == upper && special.ToUpper(lower) == r:
		return lower
	case r == lower && special.ToLower(upper) == r:
		return upper
	}
	return r
}

// compareSimple decides by the first base letters that differ. It returns 0 if there are none, or if
// a character on the way is not simple.
func (c *Collator) compareSimple(a, b []byte) int {
	for len(a) > 0 || len(b) > 0 {
		rankA, sizeA := c.simpleRank(a)
		rankB, sizeB := c.simpleRank(b)
		if rankA == 0 || rankB == 0 {
			return 0
		}
		a, b = a[sizeA:], b[sizeB:]
		if rankA != rankB {
			// An accent that follows may make another letter of either.
			nextA, _ := c.simpleRank(a)
			nextB, _ := c.simpleRank(b)
			if nextA == 0 || nextB == 0 {
				return 0
			}
			return cmp.Compare(rankA, rankB)
		}
	}
	return 0
}

// simpleRank returns the rank of the first character. The end of a text comes before all others.
func (c *Collator) simpleRank(text []byte) (rank int64, size int) {
	if len(text) == 0 {
		return -1, 0
	}
	if text[0] < utf8.RuneSelf {
		return c.alphabet.simple[text[0]], 1
	}
	if r, size := utf8.DecodeRune(text); int(r) < len(c.alphabet.simple) {
		return c.alphabet.simple[r], size
	}
	return 0, 0
}

func (c *Collator) compareKeys(a, b []byte) int {
	if c.full == nil {
		strength := map[string]string{"base": "ks-level1", "accent": "ks-level2", "case": "kc-true-ks-level1", "variant": "ks-level3"}
		options := language.Make(fmt.Sprint("und-u-", strength[c.Options.Sensitivity]))
		c.full, c.keys = collate.New(c.alphabet.tag, collate.OptionsFromTag(options)), new(collate.Buffer)
	}
	c.keys.Reset()
	keyA, keyB := c.full.Key(c.keys, a), c.full.Key(c.keys, b)
	for {
		var weightA, weightB int
		weightA, keyA = nextWeight(keyA)
		weightB, keyB = nextWeight(keyB)
		if weightA != weightB {
			return cmp.Compare(c.alphabet.rank(weightA), c.alphabet.rank(weightB))
		}
		if weightA == 0 {
			return bytes.Compare(keyA, keyB)
		}
	}
}
