package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
)

// report is Markdown: each way against the client alone, then each task's figures.
func (b *bench) report(rounds []*round) string {
	var text strings.Builder
	text.WriteString(row("Client", "Tools", "Way", "Turns, median task", "Tasks with fewer turns", "With more", "Input, median task", "Tools' cost, median task", "Input, all tasks"))
	text.WriteString(row("---", "---:", "---", "---:", "---:", "---:", "---:", "---:", "---:"))
	for _, r := range rounds {
		for _, way := range b.ways {
			text.WriteString(row(slices.Concat([]string{r.client.Name, fmt.Sprint(r.size), way.name}, r.summary(way))...))
		}
	}

	head := []string{"Task"}
	for _, r := range rounds {
		head = append(head, fmt.Sprint(r.client.Name, ", ", r.size))
	}
	text.WriteString("\nTurns of each task: alone, cold, and with history.\n\n")
	text.WriteString(row(head...) + row(slices.Repeat([]string{"---"}, len(head))...))
	for i, task := range b.tasks {
		cells := []string{task.Name}
		for _, r := range rounds {
			cells = append(cells, fmt.Sprintf("%d, %d, %d", r.costs[alone][i].turns, r.costs[cold][i].turns, r.costs[warm][i].turns))
		}
		text.WriteString(row(cells...))
	}
	return text.String()
}

// summary gives the client alone in turns and tokens, and another way as a change from that. The
// median of a change is taken over the tasks' own changes.
func (r *round) summary(way way) []string {
	var turns, input, tools []float64
	var fewer, more, sum, rivalSum int
	for i, spent := range r.costs[way] {
		rival := r.costs[alone][i]
		sum, rivalSum = sum+spent.tokens, rivalSum+rival.tokens
		if way == alone {
			turns = append(turns, float64(spent.turns))
			input = append(input, float64(spent.tokens))
			tools = append(tools, float64(spent.tokens-r.bare))
			continue
		}
		turns = append(turns, float64(spent.turns-rival.turns))
		input = append(input, change(spent.tokens, rival.tokens))
		tools = append(tools, change(spent.tokens-r.bare, rival.tokens-r.bare))
		if spent.turns < rival.turns {
			fewer++
		} else if spent.turns > rival.turns {
			more++
		}
	}
	if way == alone {
		return []string{fmt.Sprint(median(turns)), "", "", humanize.Comma(int64(median(input))), humanize.Comma(int64(median(tools))), humanize.Comma(int64(sum))}
	}
	percent := func(change float64) string { return fmt.Sprintf("%+.0f%%", change) }
	return []string{fmt.Sprintf("%+g", median(turns)), fmt.Sprint(fewer), fmt.Sprint(more), percent(median(input)), percent(median(tools)), percent(change(sum, rivalSum))}
}

func change(ours, theirs int) float64 { return 100 * float64(ours-theirs) / float64(theirs) }

func median(values []float64) float64 {
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

func row(cells ...string) string { return "| " + strings.Join(cells, " | ") + " |\n" }
