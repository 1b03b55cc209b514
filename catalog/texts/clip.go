package texts

import (
	"strings"
	"unicode/utf8"
)

// Ellipsis marks where Clip cut a text.
const Ellipsis = "…"

// Clip keeps at most size bytes of a text, and marks the cut. It cuts between words when that loses
// little, and never inside a character. Redact a text first, since half a secret cannot be recognised.
func Clip(text string, size int) string {
	if len(text) <= size {
		return text
	}
	if size <= 0 {
		return ""
	}
	for size > 0 && !utf8.RuneStart(text[size]) {
		size--
	}
	const longestWord = 64
	if space := strings.LastIndexAny(text[:size+1], " \n"); space > max(size*2/3, size-longestWord) {
		size = space
	}
	return strings.TrimRight(text[:size], " \n,;:.") + Ellipsis
}
