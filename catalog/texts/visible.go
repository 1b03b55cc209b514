package texts

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// blanks are symbols that fonts draw as nothing: the braille blank, the object replacement character,
// the Khitan filler, the blanks among the hieroglyphs, and the null notehead.
const blanks = "\u2800\ufffc\U00016fe4\U00013441\U00013442\U0001d159"

// mostMarks is more combining marks than any script puts on one letter.
const mostMarks = 4

// Visible writes each character that could hide in a text, reorder it or move a cursor as a \u escape
// of JSON. That includes a combining mark on an ASCII character, which may look like another letter.
func Visible(text string) string {
	var visible strings.Builder
	room := 0 // for marks on the character before
	for _, r := range text {
		isMark := r >= utf8.RuneSelf && unicode.IsMark(r)
		if isHidden(r) || isMark && room == 0 {
			for _, unit := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(&visible, `\u%04x`, unit)
			}
			room = 0
			continue
		}
		visible.WriteRune(r)
		switch {
		case isMark:
			room--
		case r < utf8.RuneSelf:
			room = 0
		default:
			room = mostMarks
		}
	}
	return visible.String()
}

func isHidden(r rune) bool {
	if r < utf8.RuneSelf {
		return !unicode.IsPrint(r)
	}
	return !unicode.IsPrint(r) || strings.ContainsRune(blanks, r) ||
		unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}
