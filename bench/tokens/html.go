package tokens

import (
	_ "embed"
	"fmt"
	"html"
	"io"
	"strings"
)

//go:embed report.html
var pageStart string

// WriteHTML writes one page that needs no other file, no script and no network. It uses no
// template, since running one makes the linker keep every method of every type in the binary.
func (r *Report) WriteHTML(w io.Writer) error {
	var charts string
	var details []table
	if len(r.Sizes) > 1 {
		for _, c := range []chart{inputChart(), {"Cost, weighted for prompt caching", weighted, "All tasks together"}, {"Peak context", peak, "The largest task"}} {
			charts += c.draw(r)
		}
		details = append(details, r.matrixTable())
		for _, size := range r.Sizes {
			details = append(details, tasksTable(size))
		}
	} else if len(r.Definitions) > 0 {
		charts = drawDefinitions(r.Definitions)
	}

	var page strings.Builder
	page.WriteString(pageStart + element("p", "", r.Method[0]) + charts + "\n")
	for _, t := range r.tables() {
		page.WriteString(element("h2", "", t.Title) + t.html())
	}
	for i, t := range details {
		open := ""
		if i == 0 {
			page.WriteString("<h2>Each task</h2>\n")
			open = " open"
		}
		fmt.Fprintf(&page, "<details%s>%s%s</details>\n", open, element("summary", "", t.Title), t.html())
	}
	page.WriteString("<h2>Method</h2>\n<ul>")
	for _, line := range r.Method {
		page.WriteString(element("li", "", line))
	}
	_, err := io.WriteString(w, page.String()+"</ul>\n</html>\n")
	return err
}

func (t table) html() string {
	var out strings.Builder
	if len(t.Notes) > 0 {
		out.WriteString(element("p", "", strings.Join(t.Notes, " ")))
	}
	out.WriteString("<div class=\"scroll\"><table>\n<thead><tr>" + t.cells("th", t.Head) + "</tr></thead>\n<tbody>\n")
	for _, row := range t.Rows {
		start := "<tr>"
		if row[0] != "" {
			start = `<tr class="first">`
		}
		out.WriteString(start + t.cells("td", row) + "</tr>\n")
	}
	return out.String() + "</tbody>\n</table></div>\n"
}

func (t table) cells(tag string, row []string) (cells string) {
	for i, cell := range row {
		class := ""
		if t.Words[i] {
			class = "words"
		} else if strings.HasPrefix(cell, "-") && strings.HasSuffix(cell, "%") {
			class = "loss"
		}
		cells += element(tag, class, cell)
	}
	return cells
}

// element escapes its text.
func element(tag, class, text string) string {
	if class != "" {
		class = ` class="` + class + `"`
	}
	return "<" + tag + class + ">" + html.EscapeString(text) + "</" + tag + ">"
}

func (r *Report) matrixTable() table {
	t := table{Title: "Weighted cost that Code Mode saves, by task and size", Head: []string{"Task"}, Words: map[int]bool{0: true}}
	for _, size := range r.Sizes {
		t.Head = append(t.Head, number(size.Tools))
	}
	for _, b := range r.BreakEven {
		row := []string{b.Task}
		for _, size := range r.Sizes {
			cell := ""
			if task, ok := size.task(b.Task); ok {
				cell = percent(saved(task.Ways, CodeMode, weighted))
			}
			row = append(row, cell)
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}
