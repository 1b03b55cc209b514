// Package texts splits names into words, finds the name that a slip was meant for, and shortens text.
package texts

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Words splits a name at its separators and where its letter case changes, and gives the words in
// lower case: "getHTTPStatus_v2" is get, http, status, v2.
func Words(name string) []string {
	var words []string
	for field := range strings.FieldsFuncSeq(name, func(r rune) bool { return !IsWordRune(r) }) {
		for part := range CamelParts(field) {
			words = append(words, strings.ToLower(part))
		}
	}
	return words
}

// CamelParts splits one word where its letter case changes, and keeps the case.
func CamelParts(word string) iter.Seq[string] {
	return func(yield func(string) bool) {
		start := 0
		var previous rune
		for i, r := range word {
			if i > 0 && unicode.IsUpper(r) && (!unicode.IsUpper(previous) || endsAcronym(word[i:])) {
				if !yield(word[start:i]) {
					return
				}
				start = i
			}
			previous = r
		}
		yield(word[start:])
	}
}

// endsAcronym reports whether the capital that starts rest begins a word, as the S of "HTTPStatus"
// does. The L of "URLs" does not.
func endsAcronym(rest string) bool {
	_, size := utf8.DecodeRuneInString(rest)
	next, _ := utf8.DecodeRuneInString(rest[size:])
	return unicode.IsLower(next) && rest[size:] != "s"
}

// IsWordRune reports whether r is a letter, a digit or an accent.
func IsWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) }

// Fold drops a name's separators and letter case, so that its spellings compare equal.
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		if IsWordRune(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}
