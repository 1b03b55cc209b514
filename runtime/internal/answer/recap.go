package answer

import (
	"fmt"
	"slices"
	"strings"

	"codemode/metrics"
)

const (
	maxRecapLines = 20
	// maxRanges bounds a list of calls' numbers.
	maxRanges = 12
)

// Call is a call as an answer shows it.
type Call struct {
	// Number counts a run's calls to tools from 1. It is zero for any other.
	Number int
	// Label names the call as a script would, and Args is the start of its arguments.
	Label, Args string
	Outcome     metrics.Outcome
	// Code is a refusal's. Detail is the shape of the result, or the start of the error.
	Code, Detail string
	// Value is the JSON of a small result.
	Value string
	// Kept is set when codemode.result has the result.
	Kept bool
}

// Recap says what became of a failed run's calls, so that the next script neither repeats an effect
// nor guesses at a result. Calls of one tool with one outcome share a line. Small results are shown
// by value, in up to valueBytes together.
func Recap(calls []Call, valueBytes int) string {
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
		lines = append(lines, "- "+verdictOn(groups[k], &valueBytes))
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

func verdictOn(calls []Call, valueBytes *int) string {
	list, last := ListCalls(calls), calls[len(calls)-1]
	switch last.Outcome {
	case metrics.OutcomeOK:
		return strings.TrimSpace(numbersOf(calls) + " succeeded: " + listResults(calls, valueBytes))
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

// listResults gives each call its value if all have one and there is room, and else ends with one shape.
func listResults(calls []Call, valueBytes *int) string {
	size, allSmall := 0, true
	list := listEnds(calls, func(c Call) string {
		size += len(c.Value)
		allSmall = allSmall && c.Value != ""
		return c.String() + " → " + c.Value
	})
	if allSmall && size <= *valueBytes {
		*valueBytes -= size
		return list
	}
	if shape := calls[len(calls)-1].Detail; shape != "" {
		return ListCalls(calls) + " → " + shape
	}
	return ListCalls(calls)
}

// String writes the call as a script would.
func (c Call) String() string { return c.Label + "(" + c.Args + ")" }

// ListCalls writes calls as a script would. Of a long list it shows both ends.
func ListCalls(calls []Call) string { return listEnds(calls, Call.String) }

func listEnds(calls []Call, show func(Call) string) string {
	const eachEnd = 3
	var shown []string
	for i, c := range calls {
		switch {
		case i < eachEnd || i >= len(calls)-eachEnd || len(calls) == 2*eachEnd+1:
			shown = append(shown, show(c))
		case i == eachEnd:
			shown = append(shown, fmt.Sprintf("… %d more …", len(calls)-2*eachEnd))
		}
	}
	return strings.Join(shown, ", ")
}

// numbersOf writes the numbers of calls, as in "#1-3, #7".
func numbersOf(calls []Call) string {
	var ranges []string
	for first := 0; first < len(calls) && calls[first].Number > 0; {
		last := first
		for last+1 < len(calls) && calls[last+1].Number == calls[last].Number+1 {
			last++
		}
		text := fmt.Sprintf("#%d", calls[first].Number)
		if last > first {
			text += fmt.Sprintf("-%d", calls[last].Number)
		}
		ranges = append(ranges, text)
		first = last + 1
	}
	if len(ranges) > maxRanges {
		ranges = slices.Replace(ranges, maxRanges-1, len(ranges)-1, "…")
	}
	return strings.Join(ranges, ", ")
}

// OfferResults says in one line how the next script gets what a failed run's calls returned, or returns "".
func OfferResults(run string, calls []Call) string {
	var dropped []Call
	anyKept := false
	for _, c := range calls {
		anyKept = anyKept || c.Kept
		if c.Number > 0 && c.Outcome == metrics.OutcomeOK && !c.Kept {
			dropped = append(dropped, c)
		}
	}
	offer := fmt.Sprintf("Do not repeat these calls: await codemode.result(%q, n) gives what #n returned.", run)
	switch {
	case dropped == nil && !anyKept:
		return ""
	case dropped == nil:
		return offer
	case anyKept:
		return offer + " Dropped for lack of room: " + numbersOf(dropped) + "."
	}
	return "The results of " + numbersOf(dropped) + " were dropped, so a later run cannot get them."
}
