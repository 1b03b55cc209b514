package runtime

import (
	"context"
	"encoding/json"
	"errors"
	"runtime/debug"
	"time"

	"go.opentelemetry.io/otel/trace"

	"codemode/catalog"
	"codemode/catalog/texts"
	"codemode/runtime/internal/admission"
	"codemode/runtime/internal/answer"
	"codemode/runtime/internal/calls"
	"codemode/runtime/internal/durable"
	"codemode/runtime/internal/kept"
	"codemode/runtime/internal/script"
	"codemode/tracing"
)

var errInternal = answer.Failf(CodeException, "The run failed through a fault of codemode itself, which its log describes.")

// run joins the parts of a run that this process is carrying out. Its own goroutine drives them.
// Others call only its exported methods.
type run struct {
	subject
	// opening is the journal as it stood when this process took the run up, at the time takenUp.
	opening durable.Journal
	takenUp time.Time

	account *admission.Account
	script  *script.Script
	calls   *calls.Queue
	stored  *durable.Run
	notices answer.Notices
	span    trace.Span

	resumptions resumptions

	// abort ends the script and its calls. wall, at limits.wall, ends only scriptCtx.
	abort     context.CancelCauseFunc
	scriptCtx context.Context
	wall      *time.Timer

	// done is closed when the run has ended or parked. answer says which, and parked is its row.
	done   chan struct{}
	answer *Answer
	parked *durable.Row
}

// admit makes a run of a journal, which is a new one or a parked one's. searched is set for a search.
// The caller closes the run.
func (s subject) admit(ctx context.Context, journal durable.Journal, searched *catalog.Catalog) (*run, *answer.Failure) {
	rt, limits, tenant := s.rt, s.limits, s.request.Caller.Tenant
	request := admission.Request{
		Tenant: tenant, Runs: limits.Runs, Patience: limits.Reply,
		CPU: rt.engine.NewAccount(tenant, limits.CPU), Heap: journal.Script.Heap + journal.Calls.ArgBytes(),
	}
	if journal.Parkings == 0 {
		request.Rate = limits.Rate
	}
	asked := time.Now()
	account, refusal := rt.ledger.Admit(ctx, request)
	if refusal != nil {
		return nil, refusal
	}
	_ = account.Charge(journal.CPU) // The script meets the limit at its next step.
	r := &run{subject: s, opening: journal, takenUp: time.Now(), account: account, notices: journal.Notices, done: make(chan struct{})}
	r.opening.Key, r.opening.User, r.opening.UserName = s.request.Caller.Key, s.request.Caller.User, s.request.Caller.UserName
	r.opening.Forwarded, r.resumptions.values = s.request.Forwarded.Names(), s.request.Forwarded
	r.opening.Queued += r.takenUp.Sub(asked)
	r.stored = rt.stored.Track(s.id, s.request.Caller, limits.Wall, r)

	ctx, r.span = rt.startSpan(ctx, "run", s.request.Caller)
	// Not the request's context: a run outlives it, and none of its other values may travel downstream.
	runCtx, abort := context.WithCancelCause(tracing.Detach(ctx))
	scriptCtx, halt := context.WithCancelCause(runCtx)
	r.abort, r.scriptCtx = abort, scriptCtx
	r.wall = time.AfterFunc(limits.Wall-journal.Elapsed, func() { halt(wallFailure(limits.Wall, searched != nil)) })

	options := calls.Options{
		Run: s.id, Started: journal.Started, Account: account, Notices: &r.notices, View: s.view, Hooks: r,
		Limits: calls.Limits{
			Calls: limits.Calls, Parallel: limits.Parallel, Output: limits.Output, Memory: limits.Memory,
			Results: min(kept.MaxSize, limits.Kept),
		},
		Tokenizer: rt.options.Tokenizer, Meter: rt.options.Tokenizer.NewMeter(), Tracer: rt.options.Tracer,
	}
	if s.request.CanAsk {
		options.Ask = func(ctx context.Context, params json.RawMessage) (json.RawMessage, error) {
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			defer context.AfterFunc(runCtx, cancel)()
			return r.stored.Ask(ctx, params)
		}
	}
	if s.request.SignIns != nil {
		offers := &signIns{links: s.request.SignIns, log: rt.options.Logger}
		if s.request.CanOpenURLs {
			offers.ask = options.Ask
		}
		options.SignIns = offers
	}
	r.calls = calls.NewQueue(runCtx, options)
	r.script = script.New(scriptCtx, script.Options{
		Engine: rt.engine, Account: account, Share: tenant, CPU: limits.CPU, Memory: limits.Memory, TimeZone: limits.TimeZone,
		Calls: r.calls, Notices: &r.notices, Servers: s.view, Searched: searched,
		Clock: r.clock, Wall: limits.Wall, Waiting: &rt.waiting, Logger: rt.options.Logger,
		Returned: func() { r.wall.Stop() }, // From then on the grace bounds the run.
	})
	return r, nil
}

func wallFailure(limit time.Duration, search bool) *answer.Failure {
	if search {
		return answer.Failf(CodeWallLimit, "The search took longer than %s, which is the limit (limits.reply).", limit)
	}
	return answer.Failf(CodeWallLimit, "The run took longer than %s, which is the limit (limits.wall). Split the work over several runs.", limit)
}

// clock is how long the run has been going, less its waits for admission and approval.
func (r *run) clock() time.Duration { return r.opening.Elapsed + time.Since(r.takenUp) }

// carryOut takes a run to its end, or to the point where it parks. begin is nil for a restored run.
func (r *run) carryOut(begin func(*run) *answer.Failure) {
	publishing := time.AfterFunc(durable.PublishAfter, func() { _ = r.stored.Publish() }) // It logs, and tries again.
	ending := r.guard(func() script.Ending {
		if begin != nil {
			if failure := begin(r); failure != nil {
				return script.Ending{Failure: failure}
			}
		}
		return r.proceed()
	})
	publishing.Stop()
	if !ending.Parked {
		r.finish(ending)
	}
	r.close()
}

// guard keeps a fault in one run from ending the process.
func (r *run) guard(work func() script.Ending) (ending script.Ending) {
	defer func() {
		if cause := recover(); cause != nil {
			r.rt.options.Logger.Error("run panicked", "run", r.id, "panic", cause, "stack", string(debug.Stack()))
			ending = script.Ending{Failure: errInternal}
		}
	}()
	return work()
}

// proceed runs the script until it is over, or is in the store as parked.
func (r *run) proceed() script.Ending {
	next := r.script.Run
	if r.opening.Direct {
		next = r.script.RunCall
	}
	for {
		ending := next()
		if !ending.Parked {
			return ending
		}
		if failure := r.park(); failure != nil {
			return script.Ending{Failure: failure}
		}
		if r.parked != nil {
			return ending
		}
	}
}

// park stores the run for the approval of its first held call. If there is no room, it refuses that
// call, and the script goes on.
func (r *run) park() (failure *answer.Failure) {
	r.keepResults()
	held, journal := r.calls.FirstHeld(), r.journal(true)
	var snapshot []byte
	if !journal.Direct {
		if journal.Script, snapshot, failure = r.script.Snapshot(); failure != nil {
			return failure
		}
	}
	journal.Parkings++
	var err error
	r.account.Measure(func() { r.parked, err = r.stored.Park(r.scriptCtx, journal, snapshot, held) })
	switch {
	case errors.Is(err, durable.ErrQuota):
		r.calls.RefuseHeld(answer.Failf(CodeBusy, "%s needs approval, and was not sent: the runs that wait for one would take more than %s, "+
			"which is the limit (limits.kept). Retry when some have been decided and resumed, or cancel them.", held.Label(), answer.Size(r.limits.Kept)))
	case err != nil && r.scriptCtx.Err() != nil:
		return r.script.Explain(context.Cause(r.scriptCtx))
	case err != nil:
		r.rt.options.Logger.Error("cannot park a run", "run", r.id, "error", err)
		return answer.Failf(CodeBusy, "%s needs approval, and was not sent: codemode cannot store the run to wait for it. Retry in 5 s.", held.Label())
	default:
		journal.Held = held.ID
		r.auditUnsettled(journal, time.Now())
		r.answer = r.awaitingApproval(journal, r.parked.Approval)
	}
	return nil
}

// finish gives the run its final answer.
func (r *run) finish(ending script.Ending) {
	r.script.Close()
	if ending.Failure != nil {
		r.calls.AwaitInFlight()
	} else if notice := r.calls.FirstUseNotice(ending.Value); notice != "" {
		r.tellTypes(notice)
	}
	r.calls.Stop()
	if ending.Failure != nil {
		r.keepResults()
	} else {
		r.dropResults()
	}
	journal := r.journal(ending.Failure != nil)
	if ending.Failure == nil {
		r.openGates(&journal)
	}
	r.answer = r.compose(journal, ending, r.account.Account)
	journal.CPU = r.account.Used()
	r.rt.results.Remember(r.request.Caller, r.answer, ending.Value)
	r.auditUnsettled(journal, time.Now())
	if first := r.stored.Finish(r.answer); first {
		r.report(journal, r.answer, time.Now())
	}
}

// tellTypes gives an agent the notice. For a person it is only counted, so that a script has one cost.
func (r *run) tellTypes(notice string) {
	if r.request.TellTypes {
		r.notices.Add(notice)
	} else {
		r.unshown = "\n" + notice
	}
}

// close frees all that the run holds in this process, and wakes the requests that wait for it.
func (r *run) close() {
	r.wall.Stop()
	r.abort(nil)
	r.script.Close()
	r.endSpan()
	r.rt.retire(r)
	r.account.Close()
	close(r.done)
}

// journal is the run as it stands, less the script's source and timers, which only a snapshot needs.
func (r *run) journal(shapes bool) durable.Journal {
	journal := r.opening
	journal.Script = script.State{Logs: r.script.Logs()}
	journal.Calls, journal.Notices = r.calls.Record(shapes), r.notices
	journal.Elapsed, journal.CPU = r.clock(), r.account.Used()
	return journal
}

// Outline implements durable.Live.
func (r *run) Outline() durable.Journal { return r.outline(true) }

func (r *run) outline(shapes bool) durable.Journal {
	return durable.Journal{
		Code: r.opening.Code, Direct: r.opening.Direct, Key: r.opening.Key, User: r.opening.User, UserName: r.opening.UserName,
		Forwarded: r.opening.Forwarded, Started: r.opening.Started, Queued: r.opening.Queued, Elapsed: r.clock(), CPU: r.account.Used(),
		Calls: r.calls.Record(shapes), Script: script.State{Logs: script.LogsOf(texts.Clip(r.script.LastLog(), 200))},
	}
}

// Changes implements durable.Live.
func (r *run) Changes() int { return r.calls.Changes() }

// Abort implements durable.Live.
func (r *run) Abort(why error) { r.abort(why) }

// BeforeSend implements calls.Hooks. The lease is checked last, since the audit log may keep a call waiting.
func (r *run) BeforeSend(c calls.Call, mayWrite bool) (notice string, err error) {
	if err = r.stored.AwaitLease(r.scriptCtx); err != nil || !mayWrite {
		return "", err
	}
	switch err := r.rt.options.Audit.RecordWrite(r.scriptCtx, r.audited(r.opening, c)); {
	case errors.Is(err, ErrUnrecorded):
		notice = "Note: " + err.Error() + "."
	case err != nil:
		return "", err
	}
	return notice, r.stored.AwaitLease(r.scriptCtx)
}

// Settled implements calls.Hooks.
func (r *run) Settled(c calls.Call, problem string) {
	if c.IsTool() {
		audited := r.audited(r.opening, c)
		audited.Error = problem
		r.rt.options.Audit.RecordCall(audited)
	}
}
