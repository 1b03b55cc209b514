package typescript

import (
	"slices"
	"strings"

	"codemode/catalog/texts"
)

// fillerWords add nothing to the name that they stand beside.
var fillerWords = strings.Fields("a an the of for to this your its optional use specify provide")

// kindWords say what kind of value is meant, so a neighbour's name does not make them obvious.
var kindWords = strings.Fields("id ids name names url uri path key number email type date time list all")

// repeatsName reports whether a member's description says no more than its name does, beside the
// names of the tool and of the other members: "Repository owner" for owner, next to repo.
func (r *renderer) repeatsName(description, name string, neighbours *node) bool {
	const maxBytes, maxNeighbours = 80, 40
	if description == "" || len(description) > maxBytes || len(name) > maxBytes || strings.ContainsAny(description, "/:<>=%$#@*`\"") {
		return false
	}
	own, words := texts.Words(name), texts.Words(description)
	if !slices.ContainsFunc(words, func(word string) bool { return holdsWord(own, word) }) {
		return false
	}
	var around []string
	for _, word := range words {
		if slices.Contains(fillerWords, word) || holdsWord(own, word) {
			continue
		}
		if around == nil {
			around = texts.Words(texts.Clip(r.tool.Name, maxBytes))
			for _, neighbour := range neighbours.members()[:min(len(neighbours.members()), maxNeighbours)] {
				// A longer name may hold a unit, as timeout_seconds does.
				if words := texts.Words(texts.Clip(neighbour.key, maxBytes)); len(words) == 1 {
					around = append(around, words[0])
				}
			}
		}
		if slices.Contains(kindWords, word) || !holdsWord(around, word) {
			return false
		}
	}
	return true
}

// holdsWord reports whether one of the words is this one, its plural, or short for it.
func holdsWord(words []string, word string) bool {
	const shortest = 3
	return slices.ContainsFunc(words, func(other string) bool {
		return other == word || other == word+"s" || len(other) >= shortest && strings.HasPrefix(word, other)
	})
}
