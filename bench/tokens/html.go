package tokens

import (
	_ "embed"
	"html/template"
	"io"
	"strings"
)

//go:embed report.html
var page string

// WriteHTML writes one page that needs no other file, no script and no network.
func (r *Report) WriteHTML(w io.Writer) error {
	t, err := template.New("report").Funcs(template.FuncMap{
		"loss": func(cell string) bool { return strings.HasPrefix(cell, "-") && strings.HasSuffix(cell, "%") },
	}).Parse(page)
	if err != nil {
		return err
	}
	data := struct {
		Method          []string
		Charts          []template.HTML
		Tables, Details []table
	}{Method: r.Method, Tables: r.tables()}
	if len(r.Sizes) > 1 {
		for _, c := range []chart{inputChart(), {"Cost, weighted for prompt caching", weighted, "All tasks together"}, {"Peak context", peak, "The largest task"}} {
			data.Charts = append(data.Charts, template.HTML(c.draw(r)))
		}
		data.Details = append(data.Details, r.matrixTable())
		for _, size := range r.Sizes {
			data.Details = append(data.Details, tasksTable(size))
		}
	} else if len(r.Definitions) > 0 {
		data.Charts = append(data.Charts, template.HTML(drawDefinitions(r.Definitions)))
	}
	return t.Execute(w, data)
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
