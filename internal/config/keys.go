package config

import (
	"maps"
	"slices"
	"strings"

	"codemode/catalog/texts"
	"codemode/internal/config/document"
)

// fields maps each key of a section to what reads its value.
type fields map[string]func(value)

// section reads a mapping that is ours alone, where any unknown key is a mistake.
func (r *reader) section(v value, known fields) {
	r.dispatch(v, known, func(key value) {
		if nearest := misspelt(key.Value, known); nearest != "" {
			r.fail(key, "unknown key; did you mean %q?", nearest)
		} else {
			r.fail(key, "unknown key; the keys here are %s", strings.Join(slices.Sorted(maps.Keys(known)), ", "))
		}
	})
}

// sharedSection reads a mapping that clients write too. It returns the keys that it ignored and
// does not know as a client's. A key that looks like one of ours, or is one of ours from another
// level, is a mistake: ignoring it could leave a tool enabled or a gate open.
func (r *reader) sharedSection(v value, known fields, clientKeys, misplaced string) (ignored []string) {
	r.dispatch(v, known, func(key value) {
		folded := document.Fold(key.Value)
		if hasWord(clientKeys, folded) || strings.HasPrefix(key.Value, "x-") {
			return
		}
		if hasWord(misplaced, folded) {
			r.fail(key, "this key does not belong at this level; check its indentation")
		} else if nearest := misspelt(key.Value, known); nearest != "" {
			r.fail(key, "unknown key; did you mean %q?", nearest)
		} else if _, filters := known["disabledTools"]; filters && strings.HasSuffix(strings.TrimSuffix(folded, "s"), "tool") {
			r.fail(key, "unknown key; did you mean \"disabledTools\" or \"enabledTools\"?")
		} else {
			ignored = append(ignored, key.Value)
		}
	})
	return ignored
}

func (r *reader) dispatch(v value, known fields, unknown func(key value)) {
	folded := make(fields, len(known))
	for key, read := range known {
		folded[document.Fold(key)] = read
	}
	r.entries(v, document.Fold, func(key, v value) {
		if read := folded[document.Fold(key.Value)]; read != nil {
			read(v)
		} else {
			unknown(key)
		}
	})
}

func hasWord(words, word string) bool {
	return strings.Contains(" "+words+" ", " "+word+" ")
}

// misspelt returns the known key that key is probably a slip for, or "". It is stricter than a
// suggestion, since a match turns a client's own key into a mistake.
func misspelt(key string, known fields) string {
	for _, candidate := range texts.Nearest(key, slices.Collect(maps.Keys(known))) {
		allowed := 1 + len(candidate)/6
		if texts.Distance(texts.Fold(key), texts.Fold(candidate), allowed) <= allowed {
			return candidate
		}
	}
	return ""
}
