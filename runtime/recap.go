package runtime

import (
	"fmt"
	"slices"
	"strings"

	"codemode/catalog"
	"codemode/metrics"
)

const (
	// maxHeldResults bounds the results that a run holds on to for the sake of their shapes.
	maxHeldResults = 2 << 20
	maxRecapLines  = 20
	maxShapeSize   = 400
)

// holdForShape keeps a result until a failure needs its shape. Past a bound, it takes the shape now.
func (r *run) holdForShape(c *call, result value) {
	c.result = result
	if !result.isJSON || r.traffic.resultBytes+len(result.data) > maxHeldResults {
		c.takeShape()
	}
	r.traffic.resultBytes += len(c.result.data)
}

// takeShape lets go of the call's result.
func (c *call) takeShape() { c.Detail, c.result = c.detail(), value{} }

// detail is the shape of the call's result, or the start of its error.
func (c *call) detail() string {
	switch {
	case c.Detail != "" || c.Record.Outcome != metrics.OutcomeOK:
		return c.Detail
	case !c.result.isJSON:
		return "string"
	}
	shape, _ := catalog.Learn(nil, c.result.data)
	return clip(shape.String(), maxShapeSize)
}

// recap says what became of a failed run's calls, so that the next script neither repeats an effect
// nor guesses at a result. Calls of one tool with one outcome share a line.
func recap(calls []*call) string {
	type kind struct {
		label   string
		outcome metrics.Outcome
	}
	var order []kind
	groups := map[kind][]*call{}
	sent := false
	for _, c := range calls {
		k := kind{c.label(), c.Record.Outcome}
		if groups[k] == nil {
			order = append(order, k)
		}
		groups[k] = append(groups[k], c)
		sent = sent || k.outcome.Sent()
	}
	if !sent {
		if len(calls) > 0 {
			return "No call was sent."
		}
		return ""
	}
	// What may have had an effect comes first, in case the list is cut.
	slices.SortStableFunc(order, func(a, b kind) int { return urgency(a.outcome) - urgency(b.outcome) })
	lines := []string{"Calls of this run (their effects stand):"}
	for i, k := range order {
		if i == maxRecapLines {
			lines = append(lines, fmt.Sprintf("- and calls of %d more kinds", len(order)-i))
			break
		}
		lines = append(lines, "- "+verdictOn(groups[k]))
	}
	return strings.Join(lines, "\n")
}

func urgency(outcome metrics.Outcome) int {
	switch outcome {
	case metrics.OutcomeUnknown:
		return 0
	case metrics.OutcomeOK:
		return 1
	}
	return 2
}

func verdictOn(calls []*call) string {
	list, last := listCalls(calls), calls[len(calls)-1]
	switch last.Record.Outcome {
	case metrics.OutcomeOK:
		return "succeeded: " + list + " → " + last.detail()
	case metrics.OutcomeError:
		reason, _, _ := strings.Cut(last.Detail, "\n")
		return "failed: " + list + " → " + reason
	case metrics.OutcomeUnknown:
		return "outcome unknown, check before repeating: " + list
	case metrics.OutcomeRefused:
		return "refused (" + last.Code + "): " + list
	}
	return "not sent: " + list
}

// listCalls writes calls as a script would. Of a long list it shows both ends.
func listCalls(calls []*call) string {
	const eachEnd = 3
	var shown []string
	for i, c := range calls {
		switch {
		case i < eachEnd || i >= len(calls)-eachEnd || len(calls) == 2*eachEnd+1:
			args := c.Preview
			if !c.isTool() {
				args = fmt.Sprintf("%q", clip(c.Name, previewSize))
			}
			shown = append(shown, c.label()+"("+args+")")
		case i == eachEnd:
			shown = append(shown, fmt.Sprintf("… %d more …", len(calls)-2*eachEnd))
		}
	}
	return strings.Join(shown, ", ")
}
