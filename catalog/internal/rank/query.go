package rank

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxConcepts = 128
	maxIntents  = 12
)

// How much a word of the request counts, where an ordinary one counts 1.
const (
	valueWeight = 0.5
	extraWeight = 0.4
	// Each repetition adds repeatBonus, up to repeatedWeight.
	repeatBonus    = 0.2
	repeatedWeight = 1.4
)

// concept is one word of a request.
type concept struct {
	token
	// joined is the term for this word and its neighbour written as one: "keyvault" for "key vault".
	joined []string
	weight float32
	// intents has a bit for each clause that holds the word.
	intents uint16
	matches []match
}

// parsed is a search text as concepts.
type parsed struct {
	concepts []*concept
	intents  int
}

func parse(text string) parsed {
	var r parsed
	analyzer := newAnalyzer()
	for _, clause := range clauses(text) {
		var previous *concept
		intent := min(r.intents, maxIntents-1)
		for _, chunk := range clause {
			weight := float32(1)
			if implied, isValue := readValue(chunk); isValue {
				weight = valueWeight
				analyzer.analyze(implied, func(t token) { r.add(t, 1, intent) })
			}
			analyzer.analyze(chunk, func(t token) {
				if t.extra {
					r.add(t, weight*extraWeight, intent)
					return
				}
				c := r.add(t, weight, intent)
				if c != nil && previous != nil && t.word != "" && len(previous.joined) < 2 {
					joined := stem(previous.word + t.word)
					previous.joined = append(previous.joined, joined)
					c.joined = []string{joined}
				}
				previous = c
			})
		}
	}
	return r
}

// add returns the token's concept, or nil when the request has too many.
func (r *parsed) add(t token, weight float32, intent int) *concept {
	at := slices.IndexFunc(r.concepts, func(c *concept) bool { return c.term == t.term })
	switch {
	case at >= 0:
		r.concepts[at].weight = min(max(r.concepts[at].weight, weight)+repeatBonus*weight, repeatedWeight)
	case len(r.concepts) == maxConcepts:
		return nil
	default:
		at = len(r.concepts)
		r.concepts = append(r.concepts, &concept{token: t, weight: weight})
	}
	r.concepts[at].intents |= 1 << intent
	r.intents = intent + 1
	return r.concepts[at]
}

// readValue recognises an argument, which says less about the tool than a word does: an address, a
// path, a number or a placeholder. implied is the word for its kind, if that helps.
func readValue(chunk string) (implied string, isValue bool) {
	chunk = strings.TrimLeft(chunk, "`'\"(")
	switch path := strings.TrimLeft(chunk, "~."); {
	case strings.Contains(chunk, "://"):
		return "url", true
	case len(path) > 1 && path[0] == '/', strings.Contains(chunk, `:\`):
		return "file", true
	}
	return "", strings.HasPrefix(chunk, "<") || strings.Contains(chunk, "@") || !strings.ContainsFunc(chunk, unicode.IsLetter)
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
