package agent

import "context"

// Parts are tokens, divided as codemode_tokens_total divides them.
type Parts struct{ Definitions, Search, Input, Output int }

// Sum adds the parts up.
func (p Parts) Sum() int { return p.Definitions + p.Search + p.Input + p.Output }

// Totals is what the runs so far did cost, and what their calls would have with a flat list.
type Totals struct{ Flat, CodeMode Parts }

// Tokens reads the App's own metrics, once they have counted every answer so far.
func (a *Agent) Tokens(ctx context.Context) (Totals, error) {
	if err := a.app.Audit.Flush(ctx); err != nil {
		return Totals{}, err
	}
	families, err := a.app.Recorder.Gather()
	sums := map[[2]string]int{}
	for _, family := range families {
		if family.GetName() != "codemode_tokens_total" {
			continue
		}
		for _, series := range family.GetMetric() {
			labels := map[string]string{}
			for _, label := range series.GetLabel() {
				labels[label.GetName()] = label.GetValue()
			}
			sums[[2]string{labels["mode"], labels["part"]}] += int(series.GetCounter().GetValue())
		}
	}
	parts := func(mode string) Parts {
		of := func(part string) int { return sums[[2]string{mode, part}] }
		return Parts{Definitions: of("definitions"), Search: of("search"), Input: of("input"), Output: of("output")}
	}
	return Totals{Flat: parts("flat"), CodeMode: parts("codemode")}, err
}
