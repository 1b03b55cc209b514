package runtime

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"codemode/catalog/texts"
	"codemode/jsengine"
	"codemode/metrics"
	"codemode/proxy"
	"codemode/runtime/budget"
	"codemode/runtime/internal/answer"
	"codemode/runtime/internal/calls"
	"codemode/runtime/internal/durable"
	"codemode/runtime/internal/kept"
	"codemode/runtime/internal/script"
)

// subject is the run that a request is about, whether it is live or only in the store. With the run's
// journal, it is enough to write the run's answers and to report it.
type subject struct {
	rt      *Runtime
	id      string
	request Request
	view    *proxy.View
	limits  Limits
	// unshown is metrics.Run.Unshown.
	unshown string
}

func (rt *Runtime) newSubject(id string, request Request) subject {
	view := rt.options.Hub.View(request.Caller).Forwarding(request.Forwarded)
	return subject{rt: rt, id: id, request: request, view: view, limits: rt.limitsOf(request.Caller.Tenant)}
}

// progress is one line on how far a run has come.
func progress(journal durable.Journal) string {
	text := journal.Calls.Progress()
	if line := journal.Script.Logs.Last(); line != "" {
		text += "; last log: " + texts.Clip(line, 120)
	}
	return text
}

func (s subject) unfinished(status Status, journal durable.Journal, text string) *Answer {
	return &Answer{Content: []Content{answer.TextBlock(text)}, Run: &RunInfo{ID: s.id, Status: status, Calls: journal.Calls.Tools()}}
}

func (s subject) running(journal durable.Journal) *Answer {
	return s.unfinished(Running, journal, fmt.Sprintf(`Still running (%s). Do not start it again: `+
		`call execute with {"resume": %q} to wait for it, or with {"cancel": %[2]q} to end it.`, progress(journal), s.id))
}

func (s subject) awaitingApproval(journal durable.Journal, approval *Approval) *Answer {
	var text strings.Builder
	held := journal.Calls.Shown(func(c *calls.Call) bool { return c.ID == journal.Held })
	fmt.Fprintf(&text, "Paused before %s, which needs a person's approval (%s).", cmp.Or(answer.ListCalls(held), approval.Tool), approval.Code)
	if approval.Reason != "" {
		text.WriteString(" Reason: " + texts.Clip(approval.Reason, 400))
	}
	if approval.Changed {
		text.WriteString("\nAn earlier approval does not cover it, because the server's settings or the gates that ask are not the same.")
	}
	if approval.Skill != "" {
		text.WriteString("\n" + proxy.SkillAdvice(approval.Skill))
	}
	fmt.Fprintf(&text, "\nTell the user that request %s waits for a decision, which a person gives with `%s`, "+
		"or with deny in place of approve. Never run that command yourself. Do not run the script again or look for another way: "+
		`call execute with {"resume": %q} to go on once it is decided, or with {"cancel": %[3]q} to end the run.`,
		approval.ID, s.rt.options.Command(s.request.Caller, "approvals approve "+approval.ID), s.id)
	return s.unfinished(AwaitingApproval, journal, text.String())
}

// compose writes the final answer.
func (s subject) compose(journal durable.Journal, end script.Ending, cpu *jsengine.Account) *Answer {
	room := s.room(journal)
	ending := s.ending(journal, end, room)
	final := s.fit(ending, room, cpu)
	if s.request.Whole && end.Failure == nil {
		final.Whole = answer.Uncut(ending)
	}
	return final
}

// fit cuts an ending to its room, and keeps the whole of a value that does not fit in it.
func (s subject) fit(ending answer.Ending, room answer.Room, cpu *jsengine.Account) *Answer {
	size, limit := int64(len(ending.Value.Data)), min(kept.MaxSize, s.limits.Kept)
	room.Rest = `In execute, await codemode.result("` + s.id + `") gives the whole value, with no new call.`
	if size > limit {
		room.Rest = fmt.Sprintf("The whole value is %s, and only up to %s is kept. Return less.", answer.Size(size), answer.Size(limit))
	}
	final := composeOn(cpu, ending, room)
	if !final.ValueCut || size > limit {
		return final
	}
	ctx, cancel := context.WithTimeout(context.Background(), durable.StorePatience)
	defer cancel()
	if !s.rt.results.Keep(ctx, s.request.Caller, s.id, ending.Value, s.limits.Kept) {
		room.Rest = "The whole value is not kept, because codemode cannot write to its store."
		final = composeOn(cpu, ending, room)
	}
	return final
}

func (s subject) ending(journal durable.Journal, end script.Ending, room answer.Room) answer.Ending {
	ending := answer.Ending{
		Run: s.id, Calls: journal.Calls.Tools(), Value: end.Value, Failure: end.Failure,
		Notices: journal.Notices, Logs: journal.Script.Logs.Text(), LogsCut: journal.Script.Logs.Cut,
	}
	if end.Failure == nil {
		if end.Value.Data == nil && ending.Logs == "" && !journal.Direct {
			ending.Notices.Add("The script returned no value. Use return to see a result.")
		}
		return ending
	}
	// A direct call's error says it all, unless the call may still have had its effect.
	shown := journal.Calls.Shown(func(c *calls.Call) bool { return !journal.Direct || c.Outcome == metrics.OutcomeUnknown })
	if len(shown) > 0 {
		ending.Epilogue = append(ending.Epilogue, answer.Recap(shown, room.Limit()/2)) // A token is at least a byte.
	}
	if offer := answer.OfferResults(s.id, shown); offer != "" {
		ending.Epilogue = append(ending.Epilogue, offer)
	}
	if end.Failure.Code == CodeInterrupted && !journal.Direct && journal.Code != "" {
		ending.Epilogue = append(ending.Epilogue, "Its script was:\n"+journal.Code)
	}
	return ending
}

func (s subject) room(journal durable.Journal) answer.Room {
	return answer.Room{
		Tokens:  s.limits.Budget(journal.Calls.Budget.Tokens(s.limits.Output)),
		Counter: s.rt.options.Tokenizer, Bytes: s.request.MaxBytes, Lines: s.request.MaxLines,
	}
}

// composeOn charges the cutting of an answer to its run. A run gets an answer even when it has no
// time left, since its calls have had their effects.
func composeOn(cpu *jsengine.Account, ending answer.Ending, room answer.Room) (final *Answer) {
	room.Counter = &limitedCounter{room.Counter, cpu.Left(), ending.Run}
	compose := func() { final = answer.Compose(ending, room) }
	const small = 2 << 10
	if len(ending.Value.Data)+len(ending.Logs) < small && ending.Failure == nil || cpu.Work(context.Background(), compose) != nil {
		compose()
	}
	return final
}

// limitedCounter counts tokens until its time is up. After that it counts bytes, which are never fewer.
type limitedCounter struct {
	tokens budget.Counter
	left   time.Duration
	// run is counted as costliestID, so that the same value is always cut in the same place.
	run string
}

// costliestID takes a token for each of its digits.
const costliestID = "run_1a1a1a1a1a1a1a1a"

func (c *limitedCounter) Count(text string) (count int) {
	if c.left <= 0 {
		return len(text)
	}
	c.left -= jsengine.Measure(func() { count = c.tokens.Count(strings.ReplaceAll(text, c.run, costliestID)) })
	return count
}

// openGates records the calls that gates wait for. Only a run that is done gets here: the agent has not
// seen a failed one's results, and could pass a gate just by sending the same script again.
func (s subject) openGates(journal *durable.Journal) {
	var tools []string
	for _, c := range journal.Calls.Calls {
		if c.Opens && c.Stage == calls.Settled {
			tools = append(tools, c.Server+"/"+c.Name)
		}
	}
	if tools == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), durable.StorePatience)
	defer cancel()
	if err := s.view.Finished(ctx, s.id, tools); err != nil {
		s.rt.options.Logger.Error("cannot open gates", "run", s.id, "error", err)
		journal.Notices.Add("The store could not record this run's calls, so the gates that wait for them stay shut. Try again later.")
	}
}
