package typescript

import (
	"cmp"
	"slices"
	"strings"

	"codemode/catalog/texts"
)

// expr is a rendered type, with the words that belong in a comment beside it.
type expr struct {
	text string
	// compound is set for a union or an intersection, which needs brackets inside another type.
	compound    bool
	description string
	notes       []string
}

const unknown = "unknown"

func (e expr) operand() string {
	if e.compound {
		return "(" + e.text + ")"
	}
	return e.text
}

func (e expr) comment() string {
	if len(e.notes) == 0 {
		return e.description
	}
	notes := strings.Join(e.notes, ", ")
	if e.description == "" {
		return notes
	}
	return e.description + " (" + notes + ")"
}

// commented puts a comment at the end of the first line of code.
func commented(code, comment string) string {
	if comment == "" {
		return code
	}
	first, rest, more := strings.Cut(code, "\n")
	if more {
		return first + " // " + comment + "\n" + rest
	}
	return code + " // " + comment
}

func union(parts []expr) expr {
	if len(parts) == 0 || slices.ContainsFunc(parts, func(e expr) bool { return e.text == unknown }) {
		joined := join(parts, "")
		joined.text, joined.compound = unknown, false
		return joined
	}
	return join(parts, " | ")
}

// labelled ties each branch's comment to its type, so that it is not read as true of the whole union.
func labelled(branches []expr) []expr {
	const maxLabel = 40
	others := 0
	for _, branch := range branches {
		if branch.text != "null" {
			others++
		}
	}
	for i, branch := range branches {
		comment := branch.comment()
		switch {
		case others < 2 || comment == "":
		case strings.Contains(branch.text, "\n"):
			branches[i] = expr{text: commented(branch.text, comment), compound: branch.compound}
		default:
			branches[i] = expr{text: branch.text, compound: branch.compound, notes: []string{texts.Clip(branch.text, maxLabel) + ": " + comment}}
		}
	}
	return branches
}

func intersection(parts []expr) expr {
	joined := join(parts, "")
	parts = slices.DeleteFunc(parts, func(e expr) bool { return e.text == unknown })
	if slices.ContainsFunc(parts, func(e expr) bool { return e.text != "object" }) {
		parts = slices.DeleteFunc(parts, func(e expr) bool { return e.text == "object" })
	}
	kept := join(parts, " & ")
	joined.text, joined.compound = cmp.Or(kept.text, unknown), kept.compound
	return joined
}

// join combines the distinct parts, and keeps the first description and the first few notes.
func join(parts []expr, operator string) expr {
	const maxNotes = 40
	if len(parts) == 1 {
		return parts[0]
	}
	var joined expr
	var texts []string
	seen := map[string]bool{}
	for _, part := range parts {
		joined.description = cmp.Or(joined.description, part.description)
		for _, note := range part.notes {
			if len(joined.notes) < maxNotes && !slices.Contains(joined.notes, note) {
				joined.notes = append(joined.notes, note)
			}
		}
		if operator == "" || seen[part.text] {
			continue
		}
		seen[part.text] = true
		if operator == " & " {
			texts = append(texts, part.operand())
		} else {
			texts = append(texts, part.text)
		}
		joined.compound = joined.compound || part.compound || len(texts) > 1
	}
	joined.text = strings.Join(texts, operator)
	return joined
}
