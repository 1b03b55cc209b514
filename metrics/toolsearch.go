package metrics

// A client with tool search cuts each result at resultLimit tokens, and its context holds contextLimit.
const (
	resultLimit  = 25_000
	contextLimit = 200_000
)

// addToolSearch works out what a run's calls would have cost a client with tool search: the names of
// all tools, the definition of each tool that it calls, and the calls' arguments and results. t must
// hold the run's own cost.
func (t *Tokens) addToolSearch(run *Run, tools *countedTools) {
	failed := run.Status != statusDone
	room := int64(contextLimit)
	if failed {
		room = min(room, t.Spent()) // A failed run saves nothing.
	}
	take := func(part *int64, tokens int64) {
		tokens = min(tokens, room)
		room -= tokens
		*part += tokens
	}
	loaded := map[toolName]bool{}
	for i := range run.Calls {
		call := &run.Calls[i]
		// The agent has not seen the good results of a failed run, and its repair is credited with them.
		if !call.Outcome.Sent() || failed && call.Outcome != OutcomeError {
			continue
		}
		// With no call, that client would have needed no turn, and so would not have read the names.
		if len(loaded) == 0 {
			take(&t.ToolSearchNames, tools.names)
		}
		if name := call.name(); !loaded[name] {
			loaded[name] = true
			take(&t.ToolSearchLoads, tools.definition(name))
		}
		take(&t.ToolSearchInput, int64(call.Args.Count()))
		take(&t.ToolSearchOutput, min(int64(call.Result.Count()), resultLimit))
	}
}
