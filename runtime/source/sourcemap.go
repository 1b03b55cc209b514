package source

import "strings"

// sentLines maps esbuild's lines, counted from 0, to ours: it also ends a line at U+2028 and U+2029.
func sentLines(input string) []int {
	lines := []int{1}
	for _, r := range input {
		switch line := lines[len(lines)-1]; r {
		case '\n':
			lines = append(lines, line+1)
		case '\u2028', '\u2029':
			lines = append(lines, line)
		}
	}
	return lines
}

// anchors reads the mappings of a source map. body is the generated code less its first line, and
// edits are what was inserted into it before it was compiled.
func anchors(mappings string, sentLines []int, body string, edits []insertion) []Anchor {
	var list []Anchor
	line, lineStart, sentLine, sentColumn := 0, 0, 0, 0
	for segments := range strings.SplitSeq(mappings, ";") {
		column, shift := 0, 0
		for segment := range strings.SplitSeq(segments, ",") {
			var fields [4]int
			if decodeVLQ(segment, fields[:]) < len(fields) {
				continue
			}
			column, sentLine, sentColumn = column+fields[0], sentLine+fields[2], sentColumn+fields[3]
			if line == 0 || lineStart >= len(body) || sentLine < 0 || sentLine >= len(sentLines) {
				continue
			}
			for ; len(edits) > 0 && edits[0].at <= lineStart+column; edits = edits[1:] {
				if edits[0].at >= lineStart {
					shift += len(edits[0].text)
				}
			}
			list = append(list, Anchor{Position{line, column + shift + 1}, Position{sentLines[sentLine], sentColumn + 1}})
		}
		if line > 0 {
			lineStart += strings.IndexByte(body[lineStart:], '\n') + 1
		}
		line++
	}
	return list
}

// decodeVLQ fills fields with the base64 variable-length numbers of a segment, and returns how many it read.
func decodeVLQ(segment string, fields []int) int {
	const digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
	const more, payload = 32, 31
	n, value, shift := 0, 0, 0
	for i := 0; i < len(segment) && n < len(fields); i++ {
		digit := strings.IndexByte(digits, segment[i])
		value |= digit & payload << shift
		shift += 5
		if digit&more != 0 {
			continue
		}
		fields[n] = value >> 1
		if value&1 != 0 {
			fields[n] = -fields[n]
		}
		n, value, shift = n+1, 0, 0
	}
	return n
}
