package skills

import (
	"strings"
	"unicode"

	"codemode/catalog"
)

// copiedWords is how many words in a row make a copy rather than a common phrase.
const copiedWords = 20

// word is a word of a skill's prose in lower case, or one character of a script without spaces.
type word struct {
	text string
	line int
}

// checkCopies reports each run of words that an earlier skill also has, however it is wrapped or
// emphasised.
func (l *linter) checkCopies() {
	type place struct {
		skill *catalog.Skill
		line  int
	}
	owners := map[[copiedWords]string]place{}
	for _, skill := range l.catalog.Skills() {
		words, reportedUpTo := l.proseWords(skill), -1
		for start := 0; start+copiedWords <= len(words); start++ {
			var run [copiedWords]string
			for i := range run {
				run[i] = words[start+i].text
			}
			owner, known := owners[run]
			if !known {
				owners[run] = place{skill, words[start].line}
			} else if owner.skill != skill {
				if start > reportedUpTo {
					l.report(skill, words[start].line, "a passage is copied between this skill and %s (line %d): %q; keep it in one and link to it from the other",
						owner.skill.Name, owner.line, strings.Join(run[:8], " ")+"…")
				}
				reportedUpTo = start + copiedWords
			}
		}
	}
}

// proseWords leaves out the list items that name a tool: skills that use the same tools list them alike.
func (l *linter) proseWords(skill *catalog.Skill) []word {
	toolLines := map[int]bool{}
	for _, mention := range l.withDisabled.Mentions(skill) {
		toolLines[mention.Line] = true
	}
	var words []word
	for _, passage := range skill.Passages() {
		if toolLines[passage.Line] && strings.HasPrefix(passage.Text, "`") {
			continue
		}
		for text := range strings.FieldsFuncSeq(strings.ToLower(passage.Text), func(r rune) bool {
			return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_'
		}) {
			if !strings.ContainsFunc(text, func(r rune) bool { return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana) }) {
				words = append(words, word{text, passage.Line})
				continue
			}
			for _, r := range text {
				words = append(words, word{string(r), passage.Line})
			}
		}
	}
	return words
}
