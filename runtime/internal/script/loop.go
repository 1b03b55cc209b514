package script

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/dustin/go-humanize/english"

	"codemode/jsengine"
	"codemode/metrics"
	"codemode/runtime/internal/answer"
	"codemode/runtime/internal/calls"
)

var errStalled = answer.Failf(answer.CodeStalled, "The script awaits a promise that can never settle: no call and no timer is pending. "+
	"Check that each new Promise is resolved.")

// Run hands results and timers to the script until it has failed, has returned and its calls are over,
// or waits for nothing but an approval. After Parked, Run may be called again.
func (s *Script) Run() Ending {
	if s.loop() {
		return Ending{Parked: true}
	}
	if s.err == nil || errors.Is(s.err, errStalled) {
		s.noteUnobserved()
	}
	if s.err != nil {
		return Ending{Failure: s.Explain(s.err)}
	}
	s.noteLeftovers()
	return Ending{Value: s.value}
}

func (s *Script) loop() (parked bool) {
	queue := s.options.Calls
	var graceOver <-chan time.Time
	var alarm alarm
	defer alarm.stop()
	for {
		if s.fail(context.Cause(s.ctx)); s.err != nil {
			return false
		}
		queue.Dispatch(s.returned)
		idle := queue.InFlight() == 0
		switch {
		case idle && s.returned:
			return false
		case idle && queue.FirstHeld() != nil:
			return true
		case idle && len(s.state.Timers.Pending) == 0:
			s.fail(errStalled)
			return false
		case s.returned && graceOver == nil:
			graceOver = time.After(calls.Grace)
		}
		var ring <-chan time.Time
		if !s.returned {
			ring = alarm.set(&s.state.Timers, s.options.Clock())
		}

		var result *calls.Result
		rang, outOfGrace := false, false
		s.options.Waiting.Add(1)
		select {
		case result = <-queue.Results():
		case <-ring:
			rang = true
		case <-graceOver:
			outOfGrace = true
		case <-s.ctx.Done():
		}
		s.options.Waiting.Add(-1)
		switch {
		case result != nil:
			queue.Settle(result, s.deliver)
			if s.options.Clock() < s.options.Wall {
				graceOver = nil // Writes leave one at a time, so each gets the whole grace.
			}
		case rang:
			_, err := s.enter("fire", s.state.Timers.pop(s.options.Clock()))
			s.fail(err)
		case outOfGrace:
			return false
		}
	}
}

// enter calls an entry point of the prelude.
func (s *Script) enter(entry string, args ...any) (jsengine.Value, error) {
	s.catalog = s.options.Servers.Catalog(s.ctx, 0)
	return s.vm.Call(entry, args...)
}

// deliver hands the outcome of a call to the script.
func (s *Script) deliver(c *calls.Call, result *calls.Result) {
	if result.Fatal != nil {
		s.fail(result.Fatal)
		return
	}
	if result.Script != nil {
		s.runSaved(c, result.Script)
		return
	}
	if result.Rejected {
		_, err := s.reject(c, result)
		s.fail(err)
		return
	}
	s.given.note(result.Value.Data)
	var value any = jsengine.Text(result.Value.Data)
	if result.Value.IsJSON {
		value = jsengine.JSON(result.Value.Data)
	}
	var attachments any
	if result.Value.Attachments != nil {
		attachments = jsengine.JSON(result.Value.Attachments)
	}
	_, err := s.enter("resolve", c.ID, value, attachments)
	if unreadable, ok := errors.AsType[*jsengine.Exception](err); ok {
		s.options.Calls.Unreadable(c)
		problem := "The call succeeded, but its result cannot be read (" + unreadable.Message + "). Use .text(args) to get it as a string."
		if pending, rejectErr := s.reject(c, &calls.Result{Problem: problem}); pending || rejectErr != nil {
			err = rejectErr
		}
	}
	s.fail(err)
}

// reject reports whether the script was still waiting for the call.
func (s *Script) reject(c *calls.Call, result *calls.Result) (pending bool, err error) {
	details := struct {
		Tool   string `json:"tool,omitempty"`
		Code   string `json:"code,omitempty"`
		Status int64  `json:"status,omitempty"`
	}{Code: c.Code, Status: result.Status}
	if c.IsTool() {
		details.Tool = c.Server + "/" + c.Name
	}
	was, err := s.enter("reject", c.ID, result.Problem, toScript(details), jsengine.JSONOrText(result.Data))
	return err == nil && was.Bool(), err
}

// noteUnobserved reports the promises that failed with nobody waiting for them.
func (s *Script) noteUnobserved() {
	if s.vm.Unhandled() == 0 {
		return
	}
	_, err := s.enter("unobserved")
	s.fail(err)
	for _, rejection := range s.unobserved {
		s.options.Notices.Add("A promise failed unobserved, so an await is probably missing: " + s.Explain(rejection).Text)
	}
}

// noteLeftovers reports the work that a script still had under way when it was over.
func (s *Script) noteLeftovers() {
	notices, queue := s.options.Notices, s.options.Calls
	if count := len(s.state.Timers.Pending); count > 0 {
		notices.Add(fmt.Sprintf("The script returned with %s pending, which did not fire. "+
			"To wait, write await new Promise(r => setTimeout(r, ms)).", english.Plural(count, "timer", "")))
	}
	if queue.Unsettled() == 0 {
		return
	}
	queue.Stop()
	record := queue.Record(false)
	leftAs := func(outcome metrics.Outcome) string {
		return answer.ListCalls(record.Shown(func(c *calls.Call) bool { return c.Stage != calls.Settled && c.Outcome == outcome }))
	}
	if cutOff := leftAs(metrics.OutcomeUnknown); cutOff != "" {
		notices.Add(fmt.Sprintf("Cut off after the script returned and %s more had passed, with unknown outcome: %s. Await every call.", calls.Grace, cutOff))
	}
	if queue.FirstHeld() != nil {
		notices.Add("Only a call that the script awaits can wait for approval.")
	}
	if unsent := leftAs(metrics.OutcomeNotSent); unsent != "" {
		notices.Add(fmt.Sprintf("Not sent, because the script returned first: %s. Await every call.", unsent))
	}
}
