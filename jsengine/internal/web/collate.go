package web

import (
	"bytes"
	"cmp"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"
)

// maxCollated is how much of a text the collator sees, since it cannot be interrupted.
const maxCollated = 4 << 10

// Collator orders text as a dictionary does. The zero value is ready for one goroutine.
type Collator struct {
	order    string
	collator *collate.Collator
}

// Compare returns -1, 0 or 1. order is a language tag, which may hold Unicode's collation options.
func (c *Collator) Compare(a, b []byte, order string) int {
	if c.collator == nil || order != c.order {
		tag := language.Make(order)
		c.order, c.collator = order, collate.New(tag, collate.OptionsFromTag(tag))
	}
	endA, endB := min(len(a), maxCollated), min(len(b), maxCollated)
	return cmp.Or(c.collator.Compare(a[:endA], b[:endB]), bytes.Compare(a[endA:], b[endB:]))
}
