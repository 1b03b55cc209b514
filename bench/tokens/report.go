package tokens

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/dustin/go-humanize"
)

// Way is a way to give a model its tools.
type Way string

// The four ways.
const (
	Flat       Way = "flat list"
	ToolSearch Way = "tool search"
	CodeMode   Way = "Code Mode"
	WithSkill  Way = "Code Mode + skill"
)

func ways() []Way { return []Way{Flat, ToolSearch, CodeMode, WithSkill} }

// Report is all that a benchmark measured.
type Report struct {
	Method      []string      `json:"method"`
	Definitions []Definitions `json:"definitions"`
	Sizes       []Size        `json:"sizes"`
	// BreakEven has a row for each task, when more than one size was measured.
	BreakEven []BreakEven `json:"breakEven"`
}

// Definitions is what a whole catalog costs on every turn.
type Definitions struct {
	Name     string `json:"name"`
	Servers  int    `json:"servers"`
	Tools    int    `json:"tools"`
	Flat     int    `json:"flat"`
	AlwaysOn int    `json:"alwaysOn"`
	// Unavailable names each server whose tools are missing from the counts, with the reason.
	Unavailable []string `json:"unavailable,omitempty"`
}

// Size holds the tasks on a catalog of one size. One that needs more tools than that is left out.
type Size struct {
	Tools int          `json:"tools"`
	Tasks []TaskResult `json:"tasks"`
	Total map[Way]Cost `json:"total"`
}

// TaskResult is one task, done in each way.
type TaskResult struct {
	Name string       `json:"name"`
	Ways map[Way]Cost `json:"ways"`
}

// BreakEven says from how many tools Code Mode costs no more than the flat list, by Cost.Input and
// by Cost.Weighted. The figure is interpolated; 0 means that it still loses at the largest size.
type BreakEven struct {
	Task     string `json:"task"`
	Smallest int    `json:"smallestSize"`
	Input    int    `json:"input"`
	Weighted int    `json:"weighted"`
}

// A measure picks the figure by which ways are compared.
type measure func(Cost) int

func input(c Cost) int    { return c.Input }
func weighted(c Cost) int { return c.Weighted }
func peak(c Cost) int     { return c.Peak }

// saved is the share of the flat list's cost that a way saves, and negative for a loss.
func saved(costs map[Way]Cost, way Way, by measure) float64 {
	return 1 - float64(by(costs[way]))/float64(by(costs[Flat]))
}

func (s Size) median(of func(TaskResult) float64) float64 {
	values := make([]float64, len(s.Tasks))
	for i, task := range s.Tasks {
		values[i] = of(task)
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

func (s Size) medianSaved(way Way, by measure) float64 {
	return s.median(func(t TaskResult) float64 { return saved(t.Ways, way, by) })
}

func (s Size) losses(way Way, by measure) (names []string) {
	for _, task := range s.Tasks {
		if saved(task.Ways, way, by) < 0 {
			names = append(names, task.Name)
		}
	}
	return names
}

func (s Size) task(name string) (TaskResult, bool) {
	i := slices.IndexFunc(s.Tasks, func(t TaskResult) bool { return t.Name == name })
	if i < 0 {
		return TaskResult{}, false
	}
	return s.Tasks[i], true
}

// summarise fills in what follows from the tasks' costs.
func (r *Report) summarise() {
	for i, size := range r.Sizes {
		total := map[Way]Cost{}
		for _, task := range size.Tasks {
			for way, cost := range task.Ways {
				total[way] = total[way].plus(cost)
			}
		}
		r.Sizes[i].Total = total
	}
	if len(r.Sizes) < 2 {
		return
	}
	for _, task := range r.largest().Tasks {
		row := BreakEven{Task: task.Name}
		row.Smallest, row.Input = r.breakEven(task.Name, input)
		_, row.Weighted = r.breakEven(task.Name, weighted)
		r.BreakEven = append(r.BreakEven, row)
	}
}

func (r *Report) largest() Size { return r.Sizes[len(r.Sizes)-1] }

// breakEven finds the last size at which Code Mode loses, and the crossing after it.
func (r *Report) breakEven(name string, by measure) (smallest, from int) {
	var lostAt, lostBy int
	for _, size := range r.Sizes {
		task, ok := size.task(name)
		if !ok {
			continue
		}
		smallest = cmp.Or(smallest, size.Tools)
		switch extra := by(task.Ways[CodeMode]) - by(task.Ways[Flat]); {
		case extra > 0:
			from, lostAt, lostBy = 0, size.Tools, extra
		case lostAt == 0:
			from = smallest
		case from == 0:
			from = lostAt + int(math.Ceil(float64(size.Tools-lostAt)*float64(lostBy)/float64(lostBy-extra)))
		}
	}
	return smallest, from
}

// verdict says in a sentence from which size half of the tasks gain, and all of them.
func (r *Report) verdict(label string, pick func(BreakEven) int) string {
	sizes := make([]int, len(r.BreakEven))
	for i, row := range r.BreakEven {
		sizes[i] = cmp.Or(pick(row), math.MaxInt)
	}
	slices.Sort(sizes)
	half, all := sizes[(len(sizes)-1)/2], sizes[len(sizes)-1]
	largest := number(r.largest().Tools)
	switch {
	case half == math.MaxInt:
		return fmt.Sprintf("By %s, Code Mode still loses on most tasks at %s tools, the largest size tried.", label, largest)
	case all == math.MaxInt:
		return fmt.Sprintf("By %s, Code Mode wins half of the tasks from %s tools, and still loses some at %s.", label, number(half), largest)
	}
	return fmt.Sprintf("By %s, Code Mode wins half of the tasks from %s tools, and all of them from %s.", label, number(half), number(all))
}

func number(n int) string { return humanize.Comma(int64(n)) }

// percent keeps a decimal where rounding would claim that everything was saved.
func percent(share float64) string {
	if share > 0.99 {
		return fmt.Sprintf("%.1f%%", math.Floor(share*1000)/10)
	}
	return number(int(math.Round(share*100))) + "%"
}

// WriteJSON writes every figure.
func (r *Report) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(r)
}
