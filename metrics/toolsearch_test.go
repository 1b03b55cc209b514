package metrics

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"codemode/internal/testkit/expect"
)

// fixedDefinitions have texts of fixed sizes, and note for which tools the always-on text was asked.
type fixedDefinitions struct{ asked [][]string }

func (d *fixedDefinitions) Tools() Tools { return d }
func (d *fixedDefinitions) AlwaysOn(used []string) string {
	d.asked = append(d.asked, used)
	return words(10)
}
func (*fixedDefinitions) FlatList() string              { return words(300) }
func (*fixedDefinitions) Names() string                 { return words(30) }
func (*fixedDefinitions) Definition(_, _ string) string { return words(7) }

func callOf(tool string, outcome Outcome, result int) Call {
	return Call{Server: "s", Tool: tool, Outcome: outcome, Args: Counted(2), Result: Counted(result)}
}

func TestWhatAClientWithToolSearchWouldHavePaid(t *testing.T) {
	const spent = 10 + 100
	small, huge := callOf("a", OutcomeOK, 50), callOf("a", OutcomeOK, 3e6)
	for name, test := range map[string]struct {
		status string
		calls  []Call
		want   int64
	}{
		"one call":                   {"done", []Call{small}, 30 + 7 + 52},
		"each tool is loaded once":   {"done", []Call{small, small, callOf("b", OutcomeOK, 50)}, 30 + 2*7 + 3*52},
		"a result is cut":            {"done", []Call{huge}, 30 + 7 + 2 + 25_000},
		"the context is full":        {"done", slices.Repeat([]Call{huge}, 40), 200_000},
		"no call, no turn":           {"done", nil, 0},
		"calls that never left":      {"done", []Call{callOf("a", OutcomeRefused, 0), callOf("", OutcomeInvalid, 0)}, 0},
		"the script fails":           {"failed", []Call{huge, huge}, 0},
		"a tool fails":               {"failed", []Call{huge, callOf("b", OutcomeError, 5)}, 30 + 7 + 7},
		"a tool fails, at length":    {"failed", []Call{callOf("b", OutcomeError, 9000)}, spent},
		"the script handles a fault": {"done", []Call{callOf("b", OutcomeError, 9000)}, 30 + 7 + 9002},
	} {
		r := NewRecorder(Options{Tokenizer: tokenizer})
		_, balance := r.CountRun(&Run{Status: test.status, Script: words(100), Calls: test.calls, Definitions: new(fixedDefinitions)})
		if balance.ToolSearch() != test.want || balance.Saved() != test.want-spent {
			t.Errorf("%s: %+v, want %d", name, balance, test.want)
		}
	}
}

func TestSavingsStayWithinBoundsAndAddUp(t *testing.T) {
	random, r := rand.New(rand.NewPCG(1, 9)), NewRecorder(Options{Tokenizer: tokenizer})
	definitions := new(fixedDefinitions)
	var all Totals
	var sinceLastRun int64
	for range 500 {
		if random.IntN(3) == 0 {
			search := r.CountSearch(&Search{Answer: words(random.IntN(50))})
			all.Add(search)
			sinceLastRun += search.Tokens.Search
			continue
		}
		run := &Run{Status: pick(random, "done", "failed"), Script: words(random.IntN(50)), Definitions: definitions}
		for range random.IntN(30) {
			outcome := pick(random, "ok", "ok", "error", "refused", "unknown")
			run.Calls = append(run.Calls, callOf(pick(random, "a", "b", "c"), Outcome(outcome), random.IntN(60_000)))
		}
		totals, balance := r.CountRun(run)
		if balance.ToolSearch() > contextLimit || run.Status == "failed" && balance.Saved() > 0 {
			t.Fatalf("a run that is %s has %+v", run.Status, balance)
		}
		all.Add(totals)
		sinceLastRun = 0
	}
	expect.Equal(t, all.Tokens.Saved(), all.SavedInRuns-sinceLastRun)
	exported, _ := sum(t, r, "codemode_tokens_total", "mode=tool_search")
	expect.Equal(t, int64(exported), all.Tokens.ToolSearch())
}

func TestAlwaysOnTextIsCountedForEachCallerAndNewTool(t *testing.T) {
	r, definitions := NewRecorder(Options{Tokenizer: tokenizer}), new(fixedDefinitions)
	run := func(caller, tool string) {
		r.CountRun(&Run{Caller: caller, Status: "done", Calls: []Call{callOf(tool, OutcomeOK, 1)}, Definitions: definitions})
	}
	run("ann", "a")
	run("ann", "a")
	run("bob", "a")
	run("ann", "b")
	expect.Equal(t, fmt.Sprint(definitions.asked), "[[s/a] [s/a] [s/a s/b]]")
	for i := range 1000 {
		run("ann", fmt.Sprint(i))
	}
	expect.Equal(t, len(definitions.asked), mostUsed+1)
}
