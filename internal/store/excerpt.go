package store

import (
	"strings"

	"codemode/catalog/texts"
)

// The audit log keeps this many bytes of each text.
const (
	keptScript = 32 << 10
	keptAnswer = 16 << 10
	keptArgs   = 16 << 10
	keptError  = 1 << 10
	// keptName leaves room for three names in a row of a PostgreSQL index.
	keptName = 512
	// longestSecret is how far past a cut secrets are looked for.
	longestSecret = 4 << 10
)

// LongestCallText is how much of a call's arguments or error the audit log reads.
const LongestCallText = keptArgs + longestSecret

// RedactWith sets what removes secrets from the texts that enter the audit log. Call it before the
// Store is shared.
func (s *Store) RedactWith(redact func(string) string) { s.redact = redact }

// excerpt is the one way of a free text into the audit log. It looks past the cut, so that a secret
// that the cut would split is still known for one.
func (s *Store) excerpt(text string, size int) string {
	if len(text) < size+longestSecret {
		return storable(texts.Clip(s.redact(text), size))
	}
	// Secrets may have shrunk the text, and its end may be the first half of one.
	text = s.redact(text[:size+longestSecret])
	return storable(texts.Clip(text, min(size, len(text)-longestSecret)))
}

// storable replaces what PostgreSQL refuses in a text.
func storable(text string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", "\uFFFD"), "\uFFFD")
}

func storableName(name string) string { return storable(texts.Clip(name, keptName)) }
