package catalog

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

const (
	maxNearest   = 3
	maxNameBytes = 256
)

// Nearest returns up to three of the names that name may be a slip for, the likeliest first, and
// none when nothing is close. Letter case and separators do not count as a difference.
func Nearest(name string, names []string) []string {
	wanted := bareLetters(name)
	if wanted == "" || len(name) > maxNameBytes {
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
		if len(other) > maxNameBytes {
			continue
		}
		letters := bareLetters(other)
		distance := levenshtein.ComputeDistance(wanted, letters)
		switch {
		case distance > 1 && len(letters) == len(wanted) && (swapped(wanted, letters) || sortedWords(other) == wantedWords):
			near = append(near, candidate{other, 1})
		case distance <= allowed,
			min(len(wanted), len(letters)) >= 3 && (strings.Contains(letters, wanted) || strings.Contains(wanted, letters)):
			near = append(near, candidate{other, distance})
		}
	}
	slices.SortFunc(near, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(a.distance, b.distance), cmp.Compare(a.name, b.name))
	})
	var nearest []string
	for _, c := range near[:min(len(near), maxNearest)] {
		nearest = append(nearest, c.name)
	}
	return nearest
}

func sortedWords(name string) string {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !isWordRune(r) })
	slices.Sort(words)
	return strings.Join(words, " ")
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

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) }

func bareLetters(name string) string {
	return strings.Map(func(r rune) rune {
		if isWordRune(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}
