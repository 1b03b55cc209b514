package tokens

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf8"
)

// table is a section of the report, for both text and HTML.
type table struct {
	Title string
	Notes []string
	Head  []string
	Rows  [][]string
	// Words holds the columns that are not figures, and so are aligned left.
	Words map[int]bool
}

func (r *Report) tables() []table {
	tables := []table{r.definitionsTable()}
	switch {
	case len(r.Sizes) == 1:
		tables = append(tables, r.savingsTable(), tasksTable(r.Sizes[0]))
	case len(r.Sizes) > 1:
		tables = append(tables, r.savingsTable(), r.breakEvenTable(), r.totalsTable())
	}
	return tables
}

func (r *Report) definitionsTable() table {
	t := table{
		Title: "Definitions", Notes: []string{"Tokens that are in the context on every turn, before any work is done."},
		Head: []string{"Catalog", "Servers", "Tools", "Flat list", "Code Mode", "Saved"}, Words: map[int]bool{0: true},
	}
	for _, d := range r.Definitions {
		share := "-"
		if d.Tools > 0 {
			share = percent(1 - float64(d.AlwaysOn)/float64(d.Flat))
		}
		t.Rows = append(t.Rows, []string{d.Name, number(d.Servers), number(d.Tools), number(d.Flat), number(d.AlwaysOn), share})
		for _, server := range d.Unavailable {
			t.Notes = append(t.Notes, "Not counted in "+d.Name+": "+server)
		}
	}
	return t
}

func (r *Report) savingsTable() table {
	t := table{
		Title: "What Code Mode saves", Notes: []string{
			"Flat list and Always on are the two ways' definitions, in tokens. Skills are left out.",
			"A negative figure is a loss, and Lost counts the tasks with one.",
			"The sum of all tasks is ruled by those that move much data; the median task is the typical one.",
		},
		Head: []string{"Tools", "Flat list", "Always on", "Tasks", "Input: median", "Sum", "Lost", "Weighted: median", "Sum", "Lost"},
	}
	for _, size := range r.Sizes {
		row := []string{number(size.Tools), number(size.Total[Flat].Definitions), number(size.Total[CodeMode].Definitions), number(len(size.Tasks))}
		for _, by := range []measure{input, weighted} {
			row = append(row, percent(size.medianSaved(CodeMode, by)), percent(saved(size.Total, CodeMode, by)), number(len(size.losses(CodeMode, by))))
		}
		t.Rows = append(t.Rows, row)
	}
	if len(r.Sizes[0].Tasks) < len(r.largest().Tasks) {
		t.Notes = append(t.Notes, "A task is left out of a catalog that is too small to hold its tools.")
	}
	return t
}

func (r *Report) breakEvenTable() table {
	t := table{
		Title: "Break-even, and where Code Mode loses", Notes: []string{
			r.verdict("input tokens", func(b BreakEven) int { return b.Input }),
			r.verdict("weighted cost", func(b BreakEven) int { return b.Weighted }),
			"Each figure is interpolated between the two sizes around it.",
		},
		Head: []string{"Task", "By input tokens", "By weighted cost"}, Words: map[int]bool{0: true, 1: true, 2: true},
	}
	for _, b := range r.BreakEven {
		words := func(from int) string {
			switch from {
			case 0:
				return "still loses at " + number(r.largest().Tools) + " tools"
			case b.Smallest:
				return "wins at every size"
			}
			return "loses below " + number(from) + " tools"
		}
		t.Rows = append(t.Rows, []string{b.Task, words(b.Input), words(b.Weighted)})
	}
	return t
}

func costsTable(title, first string, notes ...string) table {
	return table{
		Title: title, Notes: notes, Words: map[int]bool{0: true, 1: true},
		Head: []string{first, "Way", "Turns", "Misses", "Peak", "Input", "Output", "Cached input", "Weighted", "Saved"},
	}
}

func (t *table) addCosts(label string, costs map[Way]Cost) {
	for _, way := range ways() {
		c, share := costs[way], ""
		if way != Flat {
			share = percent(saved(costs, way, weighted))
		}
		t.Rows = append(t.Rows, []string{label, string(way), number(c.Turns), number(c.Misses), number(c.Peak),
			number(c.Input), number(c.Output), number(c.CachedInput), number(c.Weighted), share})
		label = ""
	}
}

func (r *Report) totalsTable() table {
	t := costsTable("The four ways", "Tools", "Sums over the tasks; Peak is the largest context of any. Misses counts the searches that a miss made necessary.",
		"Saved compares the weighted cost with the flat list's.")
	for _, size := range r.Sizes {
		t.addCosts(number(size.Tools), size.Total)
	}
	cheaper := func(by measure) (tasks int) {
		for _, task := range r.largest().Tasks {
			if by(task.Ways[ToolSearch]) < by(task.Ways[CodeMode]) {
				tasks++
			}
		}
		return tasks
	}
	t.Notes = append(t.Notes, fmt.Sprintf("At %s tools, tool search is cheaper than Code Mode on %d of the %d tasks by input tokens, and on %d by weighted cost.",
		number(r.largest().Tools), cheaper(input), len(r.largest().Tasks), cheaper(weighted)))
	return t
}

func tasksTable(size Size) table {
	t := costsTable("Each task at "+number(size.Tools)+" tools", "Task")
	if lost := size.losses(CodeMode, weighted); len(lost) > 0 {
		t.Notes = []string{"By weighted cost, Code Mode loses on: " + strings.Join(lost, ", ") + "."}
	}
	for _, task := range size.Tasks {
		t.addCosts(task.Name, task.Ways)
	}
	return t
}

// WriteText writes the tables as Markdown that is aligned for a terminal.
func (r *Report) WriteText(w io.Writer) error {
	var b strings.Builder
	for _, t := range r.tables() {
		t.write(&b)
	}
	b.WriteString("## Method\n\n")
	for _, line := range r.Method {
		b.WriteString("- " + line + "\n")
	}
	_, err := io.WriteString(w, b.String())
	return err
}

func (t table) write(b *strings.Builder) {
	fmt.Fprintf(b, "## %s\n\n", t.Title)
	if len(t.Notes) > 0 {
		b.WriteString(strings.Join(t.Notes, "\n") + "\n\n")
	}
	widths := make([]int, len(t.Head))
	for _, row := range append(t.Rows, t.Head) {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	rule := make([]string, len(t.Head))
	for i, width := range widths {
		rule[i] = strings.Repeat("-", width-1) + ":"
		if t.Words[i] {
			rule[i], widths[i] = strings.Repeat("-", width), -width
		}
	}
	oneCell := strings.NewReplacer("|", `\|`, "\n", " ")
	for _, row := range append([][]string{t.Head, rule}, t.Rows...) {
		for i, cell := range row {
			fmt.Fprintf(b, "| %*s ", widths[i], oneCell.Replace(cell))
		}
		b.WriteString("|\n")
	}
	b.WriteString("\n")
}
