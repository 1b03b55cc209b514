package source

import (
	"strings"
	"unicode"
)

// normalizeLineEnds leaves "\n" as the only line end. JavaScript does the same, in templates too.
func normalizeLineEnds(code string) string {
	code = strings.TrimPrefix(code, "\ufeff")
	return strings.ReplaceAll(strings.ReplaceAll(code, "\r\n", "\n"), "\r", "\n")
}

// Unwrapped returns a script without what only a message to execute may have round it.
func Unwrapped(code string) string { return unwrapText(normalizeLineEnds(code)) }

// unwrapText removes a fence around the whole script and disarms a shebang. Lines keep their numbers.
func unwrapText(code string) string {
	code = stripFence(code)
	if rest := strings.TrimLeftFunc(code, unicode.IsSpace); strings.HasPrefix(rest, "#!") {
		return code[:len(code)-len(rest)] + "//" + rest[2:]
	}
	return code
}

func stripFence(code string) string {
	fenced := strings.TrimLeftFunc(code, unicode.IsSpace)
	if !strings.HasPrefix(fenced, "```") && !strings.HasPrefix(fenced, "~~~") {
		return code
	}
	mark := fenced[:1]
	opened := strings.TrimRightFunc(strings.TrimLeft(fenced, mark), unicode.IsSpace)
	fence := fenced[:len(fenced)-len(strings.TrimLeft(fenced, mark))]
	body, closed := strings.CutSuffix(opened, fence)
	if !closed {
		return code
	}
	// A closing fence on a line of its own may be longer than the opening one.
	if shorter := strings.TrimRight(body, mark); strings.HasSuffix(shorter, "\n") {
		body = shorter
	}
	return code[:len(code)-len(fenced)] + body[infoLength(body):]
}

// infoLength measures the language name and attributes after an opening fence, where code may stand too.
func infoLength(body string) int {
	line, _, multiline := strings.Cut(body, "\n")
	word, _, _ := strings.Cut(strings.TrimLeft(line, " \t"), " ")
	switch strings.ToLower(word) {
	case "js", "javascript", "ts", "typescript", "jsx", "tsx", "mjs", "node":
		end := strings.Index(line, word) + len(word)
		rest := strings.TrimSpace(line[end:])
		if multiline && (strings.HasPrefix(rest, "title=") || strings.HasPrefix(rest, "filename=")) {
			return len(line)
		}
		return end
	}
	if multiline && !strings.ContainsAny(strings.TrimSpace(line), " ({[;") {
		return len(line)
	}
	return 0
}
