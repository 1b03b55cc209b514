package texts

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

const (
	// MaxNearest is how many names Nearest suggests.
	MaxNearest = 3
	// MaxNameBytes is the length past which a text is not taken for a name.
	MaxNameBytes = 256
)

// Nearest returns up to three of the names that name may be a slip for, the likeliest first, and
// none when nothing is close. Letter case and separators do not count as a difference.
func Nearest(name string, names []string) []string {
	wanted := Fold(name)
	if wanted == "" || len(name) > MaxNameBytes {
		return nil
	}
	type candidate struct {
		name     string
		distance int
	}
	var near []candidate
	allowed := max(1, (utf8.RuneCountInString(wanted)+1)/3)
	wantedWords := sortedWords(name)
	for _, other := range names {
		if len(other) > MaxNameBytes {
			continue
		}
		letters := Fold(other)
		nested := min(len(wanted), len(letters)) >= 3 && (strings.Contains(letters, wanted) || strings.Contains(wanted, letters))
		distance := Distance(wanted, letters, allowed)
		if distance > 1 && len(letters) == len(wanted) && slices.Equal(sortedWords(other), wantedWords) {
			distance = 1
		}
		if distance <= allowed || nested {
			near = append(near, candidate{other, distance})
		}
	}
	slices.SortFunc(near, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(a.distance, b.distance), cmp.Compare(a.name, b.name))
	})
	var nearest []string
	for _, c := range near[:min(len(near), MaxNearest)] {
		nearest = append(nearest, c.name)
	}
	return nearest
}

// Distance counts the edits that turn a into b, where two exchanged neighbours are one edit. A
// count above limit may be too low, since it is then not worked out.
func Distance(a, b string, limit int) int {
	difference := utf8.RuneCountInString(a) - utf8.RuneCountInString(b)
	if least := max(difference, -difference); least > limit {
		return least
	}
	distance := levenshtein.ComputeDistance(a, b)
	if distance == 2 && swapped(a, b) {
		return 1
	}
	return distance
}

// swapped reports whether b is a with two neighbouring characters exchanged.
func swapped(a, b string) bool {
	x, y := []rune(a), []rune(b)
	for i := range min(len(x), len(y)) - 1 {
		if x[i] != y[i] {
			x[i], x[i+1] = x[i+1], x[i]
			return slices.Equal(x, y)
		}
	}
	return false
}

func sortedWords(name string) []string {
	words := Words(name)
	slices.Sort(words)
	return words
}
