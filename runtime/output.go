package runtime

import (
	"fmt"
	"strings"

	"codemode/metrics"
	"codemode/proxy"
	"codemode/runtime/budget"
)

// maxUnbudgeted is as far as tools with no budget can raise a run's, in tokens.
const maxUnbudgeted = 25_000

// allowance works out a run's budget from the tools that it called.
type allowance struct {
	// Largest is the largest budget among them, and Extra the tokens from those that have none.
	Largest, Extra int
}

func (a *allowance) add(done *completion, limits Limits) {
	if done.tool == nil {
		return
	}
	tokens := int(done.budget)
	if !done.budgetSet || done.budget == proxy.NoBudget {
		// A default never lowers what the user allows every run.
		tokens = max(tokens, limits.Output)
	}
	a.Largest, a.Extra = max(a.Largest, tokens), a.Extra+done.tokens
}

func (a *allowance) tokens(limits Limits) int {
	base := a.Largest
	if base <= 0 {
		base = limits.Output
	}
	return limits.capOutput(max(base, min(base+a.Extra, maxUnbudgeted)))
}

// tokensOf measures a result. A small one is guessed at, which keeps the tokenizer unloaded.
func (rt *Runtime) tokensOf(data []byte) int {
	if len(data) <= 2048 {
		return len(data) / 3
	}
	return rt.options.Tokenizer.Estimate(data)
}

// compose turns a run that is over into its answer.
func (r *run) compose() *Answer {
	out := budget.Output{Logs: r.Logs.text()}
	info := &RunInfo{ID: r.id, Status: Done, Calls: countTools(r.Calls)}
	var media []Content
	if r.failure != nil {
		info.Status, info.Error = Failed, r.failure.code
		r.value, out.Error = value{}, r.failure.text
		out.Notices = append(r.epilogue(), r.Notices.beside(out.Error)...)
	} else {
		r.openGates()
		out.Value, out.IsJSON = r.value.data, r.value.isJSON
		if out.Value == nil {
			out.Value = []byte("null")
			if out.Logs == "" && !r.Direct {
				r.Notices.add("The script returned no value. Use return to see a result.")
			}
		}
		if out.IsJSON {
			out.Value, media = extractMedia(out.Value)
		}
		out.Notices = r.Notices.beside("")
	}

	fitted := r.fit(out)
	info.Truncated = fitted.Truncated || r.Logs.Cut
	answer := &Answer{IsError: r.failure != nil, Run: info}
	if answer.IsError {
		answer.Content = []Content{textBlock(fitted.Error)}
	} else {
		answer.Content = append([]Content{textBlock(fitted.Value)}, media...)
	}
	for _, text := range []string{fitted.Logs, strings.Join(fitted.Notices, "\n")} {
		if text != "" {
			answer.Content = append(answer.Content, textBlock(text))
		}
	}
	return answer
}

// epilogue is what the next script needs to know of a failed run.
func (r *run) epilogue() (texts []string) {
	// A direct call's error says it all, unless the call may still have had its effect.
	if !r.Direct || len(r.Calls) > 0 && r.Calls[0].Record.Outcome == metrics.OutcomeUnknown {
		if calls := recap(r.Calls); calls != "" {
			texts = append(texts, calls)
		}
	}
	if r.failure.code == CodeInterrupted && !r.Direct && r.Code != "" {
		texts = append(texts, "Its script was:\n"+r.Code)
	}
	return texts
}

// fit cuts the output to the run's budget. It offers the whole value only once the store has it.
func (r *run) fit(out budget.Output) budget.Fitted {
	tokens, options := r.Allowance.tokens(r.limits), &r.rt.options
	how, keepable := r.howToGetTheRest()
	fitted := budget.Fit(out, tokens, how, options.Tokenizer)
	if fitted.ValueCut && keepable && !r.rt.results.keep(r.caller, r.id, r.value, options.KeepResults, r.limits.Kept) {
		return budget.Fit(out, tokens, "The whole value is not kept, because codemode cannot write to its store.", options.Tokenizer)
	}
	return fitted
}

func (r *run) howToGetTheRest() (how string, keepable bool) {
	size, limit := int64(len(r.value.data)), min(maxKept, r.limits.Kept)
	switch {
	case r.searched != nil:
		return "Filter further, or return fewer fields.", false
	case size > limit:
		return fmt.Sprintf("The whole value is %s, and only up to %s is kept. Return less.", bytesText(size), bytesText(limit)), false
	}
	return `In execute, await codemode.result("` + r.id + `") gives the whole value, with no new call.`, true
}

// openGates credits the calls that gates wait for. A failed run earns nothing: the agent has not
// seen its results, and could pass a gate just by sending the same script again.
func (r *run) openGates() {
	var tools []string
	for _, c := range r.Calls {
		if c.Opens {
			tools = append(tools, c.Server+"/"+c.Name)
		}
	}
	if tools == nil {
		return
	}
	ctx, cancel := storeContext()
	defer cancel()
	if err := r.view.Finished(ctx, r.id, tools); err != nil {
		r.rt.options.Logger.Error("cannot open gates", "run", r.id, "error", err)
		r.Notices.add("The store could not record this run's calls, so the gates that wait for them stay shut. Try again later.")
	}
}

func countTools(calls []*call) (count int) {
	for _, c := range calls {
		if c.isTool() {
			count++
		}
	}
	return count
}

// refusal is the answer to a request that did not reach a run.
func refusal(id string, f *failure) *Answer {
	return &Answer{Content: []Content{textBlock(f.text)}, IsError: true, Run: &RunInfo{ID: id, Status: Failed, Error: f.code}}
}
