package runtime

import (
	"unicode/utf8"

	"github.com/dustin/go-humanize"
)

// clip shortens a text to about size bytes, between characters.
func clip(text string, size int) string {
	if len(text) <= size {
		return text
	}
	for size > 0 && !utf8.RuneStart(text[size]) {
		size--
	}
	return text[:size] + "…"
}

func bytesText(size int64) string { return humanize.IBytes(uint64(size)) }
