package answer

import (
	"fmt"
	"slices"
	"strings"

	"codemode/metrics"
)

const maxRecapLines = 20

// Call is a call as an answer shows it.
type Call struct {
	// Label names the call as a script would, and Args is the start of its arguments.
	Label, Args string
	Outcome     metrics.Outcome
	// Code is a refusal's. Detail is the shape of the result, or the start of the error.
	Code, Detail string
}

// Recap says what became of a failed run's calls, so that the next script neither repeats an effect
// nor guesses at a result. Calls of one tool with one outcome share a line.
func Recap(calls []Call) string {
	if len(calls) == 0 {
		return ""
	}
	if !slices.ContainsFunc(calls, func(c Call) bool { return c.Outcome.Sent() }) {
		return "No call was sent."
	}
	type kind struct {
		label   string
		outcome metrics.Outcome
	}
	var order []kind
	groups := map[kind][]Call{}
	for _, c := range calls {
		k := kind{c.Label, c.Outcome}
		if groups[k] == nil {
			order = append(order, k)
		}
		groups[k] = append(groups[k], c)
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

func verdictOn(calls []Call) string {
	list, last := ListCalls(calls), calls[len(calls)-1]
	switch last.Outcome {
	case metrics.OutcomeOK:
		return "succeeded: " + list + " → " + last.Detail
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

// ListCalls writes calls as a script would. Of a long list it shows both ends.
func ListCalls(calls []Call) string {
	const eachEnd = 3
	var shown []string
	for i, c := range calls {
		switch {
		case i < eachEnd || i >= len(calls)-eachEnd || len(calls) == 2*eachEnd+1:
			shown = append(shown, c.Label+"("+c.Args+")")
		case i == eachEnd:
			shown = append(shown, fmt.Sprintf("… %d more …", len(calls)-2*eachEnd))
		}
	}
	return strings.Join(shown, ", ")
}
