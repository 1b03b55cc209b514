package sim

import (
	"fmt"
	"slices"
	"strings"
)

const diffContext = 2

// unifiedDiff gives the change as one hunk, from the first line that differs to the last.
func unifiedDiff(path, before, after string) string {
	old, now := slices.Collect(strings.Lines(before)), slices.Collect(strings.Lines(after))
	shared := min(len(old), len(now))
	head, tail := 0, 0
	for head < shared && old[head] == now[head] {
		head++
	}
	for head+tail < shared && old[len(old)-1-tail] == now[len(now)-1-tail] {
		tail++
	}
	start, beyond := max(0, head-diffContext), max(0, tail-diffContext)

	var b strings.Builder
	source := "a/" + path
	if len(old) == 0 {
		source = "/dev/null"
	}
	fmt.Fprintf(&b, "--- %s\n+++ b/%s\n@@ -%d,%d +%d,%d @@\n", source, path,
		min(start+1, len(old)), len(old)-beyond-start, min(start+1, len(now)), len(now)-beyond-start)
	write := func(mark string, lines []string) {
		for _, line := range lines {
			b.WriteString(mark + strings.TrimSuffix(line, "\n") + "\n")
		}
	}
	write(" ", old[start:head])
	write("-", old[head:len(old)-tail])
	write("+", now[head:len(now)-tail])
	write(" ", old[len(old)-tail:len(old)-beyond])
	return b.String()
}
