package catalog

import (
	"slices"
	"strings"
)

// Match reports whether a glob matches the whole of id. "*" stands for any run of characters, "/"
// included; every other character stands for itself.
func Match(glob, id string) bool {
	head, glob, starred := strings.Cut(glob, "*")
	if !starred {
		return head == id
	}
	id, ok := strings.CutPrefix(id, head)
	for ok {
		var part string
		part, glob, starred = strings.Cut(glob, "*")
		if !starred {
			return strings.HasSuffix(id, part)
		}
		_, id, ok = strings.Cut(id, part)
	}
	return false
}

// MatchAny reports whether any of the globs matches id.
func MatchAny(globs []string, id string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool { return Match(glob, id) })
}
