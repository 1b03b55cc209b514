package budget

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// ellipsis begins every note on something that is missing.
const ellipsis = "…"

const (
	// textNoteSize is about the size of the note between a head and a tail.
	textNoteSize = 36
	// longestNumber is the longest run of digits that a cut goes round.
	longestNumber = 40
)

// text is valid UTF-8 that can be cut to its head and tail.
type text struct {
	whole      string
	characters int
}

func newText(whole string) *text { return &text{whole, utf8.RuneCountInString(whole)} }

// cut returns about size bytes.
func (t *text) cut(size int) string {
	if size >= len(t.whole) {
		return t.whole
	}
	size -= textNoteSize
	if size < 0 {
		return ellipsis
	}
	head, tail := t.whole[:t.boundary(size*2/3, -1)], t.whole[t.boundary(len(t.whole)-size/3, +1):]
	// Whole lines read better, where that costs little.
	if end := strings.LastIndexByte(head, '\n'); end >= len(head)*9/10 {
		head = head[:end+1]
	}
	if end := strings.IndexByte(tail, '\n'); end >= 0 && end <= len(tail)/10 {
		tail = tail[end:]
	}
	missing := t.characters - utf8.RuneCountInString(head) - utf8.RuneCountInString(tail)
	return fmt.Sprintf("%s[%s %d characters cut %[2]s]%[4]s", head, ellipsis, missing, tail)
}

// boundary moves an offset in a direction until it splits neither a character nor a number, since
// half an id looks like another id.
func (t *text) boundary(at, step int) int {
	inside := func(at int) bool { return at > 0 && at < len(t.whole) }
	isDigit := func(at int) bool { return '0' <= t.whole[at] && t.whole[at] <= '9' }
	for inside(at) && !utf8.RuneStart(t.whole[at]) {
		at += step
	}
	for moved := 0; moved < longestNumber && inside(at) && isDigit(at-1) && isDigit(at); moved++ {
		at += step
	}
	return at
}
