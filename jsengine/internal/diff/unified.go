package diff

import (
	"bytes"
	"fmt"
	"math"
	"strings"

	"codemode/jsengine/internal/native"
)

// lineSize is the memory that a line takes in all the lists and maps.
const lineSize = 128

// Unified returns the unified diff that turns one text into another. It is empty if they are equal.
func Unified(budget native.Budget, before, after, optionsJSON []byte) ([]byte, error) {
	options := native.ReadOptions("codemode.diff", optionsJSON)
	context := int32(options.Int("context", 3, 0, math.MaxInt32/4))
	from, to := options.String("from", "a"), options.String("to", "b")
	if strings.ContainsAny(from+to, "\r\n") {
		return nil, native.RangeError("codemode.diff: the names from and to must each be one line")
	}
	if err := options.Err(); err != nil || bytes.Equal(before, after) {
		return nil, err
	}

	numbers := map[string]int32{}
	w := writer{out: native.Buffer{Budget: budget}}
	number := func(text []byte) (lines []int32) {
		for line := range bytes.Lines(text) {
			budget.Hold(lineSize)
			budget.Spend(lineSize + len(line))
			n, known := numbers[string(line)]
			if !known {
				budget.Hold(len(line))
				n = int32(len(w.texts))
				numbers[string(line)], w.texts = n, append(w.texts, line)
			}
			lines = append(lines, n)
		}
		return lines
	}
	w.a, w.b = number(before), number(after)
	changes := changesBetween(match(budget, w.a, w.b, len(w.texts)), pair{int32(len(w.a)), int32(len(w.b))})

	fmt.Fprintf(&w.out, "--- %s\n+++ %s\n", from, to)
	for len(changes) > 0 {
		count := 1
		for count < len(changes) && changes[count].from.a-changes[count-1].to.a <= 2*context {
			count++
		}
		w.hunk(changes[:count], context)
		changes = changes[count:]
	}
	return w.out.Bytes, nil
}

// change is a run of lines that differ.
type change struct{ from, to pair }

func changesBetween(common []pair, end pair) (changes []change) {
	next := pair{}
	for _, p := range append(common, end) {
		if p != next {
			changes = append(changes, change{next, p})
		}
		next = pair{p.a + 1, p.b + 1}
	}
	return changes
}

type writer struct {
	out   native.Buffer
	a, b  []int32
	texts [][]byte
}

func (w *writer) hunk(changes []change, context int32) {
	first, last := changes[0].from, changes[len(changes)-1].to
	above, below := min(context, first.a), min(context, int32(len(w.a))-last.a)
	fmt.Fprintf(&w.out, "@@ -%s +%s @@\n", span(first.a-above, last.a+below), span(first.b-above, last.b+below))
	next := first.a - above
	for _, c := range changes {
		w.lines(" ", w.a[next:c.from.a])
		w.lines("-", w.a[c.from.a:c.to.a])
		w.lines("+", w.b[c.from.b:c.to.b])
		next = c.to.a
	}
	w.lines(" ", w.a[next:next+below])
}

func span(from, to int32) string {
	switch to - from {
	case 0:
		return fmt.Sprintf("%d,0", from)
	case 1:
		return fmt.Sprint(from + 1)
	}
	return fmt.Sprintf("%d,%d", from+1, to-from)
}

func (w *writer) lines(sign string, lines []int32) {
	for _, line := range lines {
		w.out.AddString(sign)
		w.out.Add(w.texts[line])
		if !bytes.HasSuffix(w.texts[line], []byte("\n")) {
			w.out.AddString("\n\\ No newline at end of file\n")
		}
	}
}
