package runtime

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"codemode/catalog/texts"
	"codemode/metrics"
	"codemode/proxy"
	"codemode/runtime/internal/admission"
	"codemode/runtime/internal/answer"
	"codemode/runtime/internal/calls"
	"codemode/runtime/internal/durable"
	"codemode/runtime/internal/script"
)

var errStoreDown = answer.Failf(CodeBusy, "Busy: codemode cannot reach its store, so it cannot tell how the run stands. "+
	"The run itself is not affected. Retry in 5 s.")

// Resume waits for one of the caller's runs, in whichever process it is, and takes a parked one
// further once its approval is decided. The run goes on if ctx ends.
func (rt *Runtime) Resume(ctx context.Context, request Request, id string) *Answer {
	w := newWaiter(ctx, request, rt.limitsOf(request.Caller.Tenant).Reply)
	defer w.close()
	given := rt.follow(w, strings.TrimSpace(id))
	rt.countExchange(request.Caller, metrics.EventResume, id, given)
	return given
}

// Cancel ends one of the caller's runs and returns its last answer, which is its own if it was
// already over.
func (rt *Runtime) Cancel(ctx context.Context, caller proxy.Caller, id string) *Answer {
	given := rt.cancel(ctx, caller, strings.TrimSpace(id))
	rt.countExchange(caller, metrics.EventCancel, id, given)
	return given
}

func (rt *Runtime) cancel(ctx context.Context, caller proxy.Caller, id string) *Answer {
	w := newWaiter(ctx, Request{Caller: caller}, durable.DeadAfter+calls.Grace)
	defer w.close()
	w.cancel = true
	return rt.follow(w, id)
}

// step is what a request does after a look at its run.
type step int

const (
	giveAnswer step = iota
	// waitForChange gives the answer only if the request runs out of time.
	waitForChange
	// lookAgain comes with no answer: the run has just moved.
	lookAgain
)

// follow finds a run and stays with it until there is something to say. A run in another process is
// polled, since the store announces nothing.
func (rt *Runtime) follow(w *waiter, id string) *Answer {
	for pause := 20 * time.Millisecond; ; pause = min(2*pause, durable.Heartbeat) {
		decided := rt.stored.NextDecision()
		given, next, err := rt.look(w, id)
		switch {
		case errors.Is(err, durable.ErrTakenOver):
		case err != nil:
			if w.ctx.Err() == nil {
				rt.options.Logger.Error("cannot follow a stored run", "run", id, "error", err)
			}
			return answer.Refusal(id, errStoreDown)
		case next == giveAnswer, next == waitForChange && !w.awaitChange(pause, rt.stored, decided):
			return given
		}
	}
}

// look seeks a run in this process, among the latest answers, and in the store.
func (rt *Runtime) look(w *waiter, id string) (*Answer, step, error) {
	if r := rt.liveRun(w.Caller, id); r != nil {
		if w.cancel {
			r.Abort(answer.ErrCancelled)
		} else {
			r.resumeFor(w.Request)
		}
		given := rt.await(w, r)
		if given == nil {
			return r.running(r.outline(false)), giveAnswer, nil
		}
		if w.cancel && given.Run.Status == AwaitingApproval {
			return nil, lookAgain, nil
		}
		return given, giveAnswer, nil
	}
	if final, _ := rt.results.Recall(w.Caller, id); final != nil {
		return final, giveAnswer, nil
	}
	stored, err := rt.stored.Load(w.ctx, w.Caller, id)
	if err != nil {
		return nil, giveAnswer, err
	}
	if stored == nil {
		id = texts.Clip(id, 60)
		return answer.Refusal(id, answer.Failf(CodeUnknownRun, "There is no run %q. A run belongs to the caller that started it, "+
			"and is kept for %s after it ends.", id, rt.options.KeepResults)), giveAnswer, nil
	}
	return rt.advance(w, stored)
}

// advance does what a stored run needs in its state.
func (rt *Runtime) advance(w *waiter, stored *durable.Stored) (given *Answer, next step, err error) {
	w.firstVersion = cmp.Or(w.firstVersion, stored.Version)
	s := rt.newSubject(stored.ID, w.Request)
	switch state := stored.State; {
	case state == durable.Ended:
		given, err = stored.FinalAnswer()
	case state == durable.Dead, state == durable.Expired:
		given, err = rt.endStored(w.Request, stored, stored.Failure())
	case state == durable.Running:
		return s.followRunning(w, stored)
	case w.cancel:
		given, err = rt.endStored(w.Request, stored, answer.ErrCancelled)
	case state == durable.Decided:
		return s.claim(w.ctx, stored)
	case state == durable.Parked:
		journal, _ := stored.ReadJournal() // Without it, the answer only says less.
		w.progress = "waiting for the approval of " + stored.Approval.Tool
		given = rt.offerApproval(w, stored.Row, s.awaitingApproval(journal, stored.Approval))
		// An approval that came up during this request is news, which the agent must pass on.
		if given.Question == nil && !w.asked && !w.TellParked && stored.Version == w.firstVersion {
			w.parked, next = stored, waitForChange
		}
	}
	return given, next, err
}

func (s subject) followRunning(w *waiter, stored *durable.Stored) (*Answer, step, error) {
	journal, _ := stored.ReadJournal() // Without it, the answer only says less.
	w.progress = progress(journal)
	if err := s.noteResumption(w, journal); err != nil {
		return nil, giveAnswer, err
	}
	switch {
	case w.cancel:
		return s.running(journal), waitForChange, s.rt.options.Store.RequestCancel(w.ctx, s.id)
	case stored.Question != nil && w.CanAsk:
		return s.running(journal).Asking(stored.Question), giveAnswer, nil
	}
	return s.running(journal), waitForChange, nil
}

// claim takes a Decided run into this process. The row is touched only once the script has been
// restored, so a process that cannot do that leaves the run to one that can.
func (s subject) claim(ctx context.Context, stored *durable.Stored) (*Answer, step, error) {
	stillParked := func(why *answer.Failure) *Answer {
		return answer.Refusal(s.id, answer.Failf(why.Code, "%s The run is still parked: resume it again.", why.Text))
	}
	journal, err := stored.ReadJournal()
	if err != nil {
		s.rt.options.Logger.Warn("cannot read a parked run", "run", s.id, "error", err)
		return s.composeFailure(journal, answer.ErrOtherVersion), giveAnswer, nil
	}
	if lost := s.view.Resume(s.request.Forwarded, journal.Forwarded); lost != nil {
		return stillParked(answer.Failf(CodeDenied, "Nothing was sent: the run began with the header %s, which this request lacks. "+
			"The user must add it to the client's headers.", strings.Join(lost, " and "))), giveAnswer, nil
	}
	r, failure := s.admit(ctx, journal, nil)
	if failure != nil {
		return stillParked(failure), giveAnswer, nil
	}
	claimed := false
	defer func() {
		if !claimed {
			r.close()
		}
	}()
	if !journal.Direct {
		snapshot, err := s.rt.stored.Snapshot(ctx, stored)
		if err != nil {
			return nil, giveAnswer, err
		}
		// Any other failure is the run's own, such as a limit that has been lowered, and ends it.
		switch failure := r.script.Restore(journal.Script, snapshot); failure {
		case answer.ErrOtherVersion:
			return s.composeFailure(journal, failure), giveAnswer, nil
		case admission.ErrOutgrewServer:
			return stillParked(failure), giveAnswer, nil
		}
	}
	r.calls.Restore(journal.Calls, journal.Held)
	if stored.Decision == durable.Denied {
		r.calls.RefuseHeld(answer.Failf(CodeDenied, "A person denied the call to %s, so it was not sent. "+
			"Do not try it another way: ask the user what to do.", r.calls.FirstHeld().Label()))
	} else {
		approval := proxy.Approval{Fingerprint: journal.Fingerprint, ByCaller: stored.Decision != durable.Approved}
		r.calls.ApproveHeld(approval, stored.Decision == durable.ApprovedByCallerForRun)
	}
	if err := r.stored.Claim(stored); err != nil {
		return nil, giveAnswer, err
	}
	claimed = true
	s.rt.options.Logger.Info("run goes on", "run", s.id, "tenant", stored.Tenant, "decision", stored.Decision)
	s.rt.enlist(r)
	go r.carryOut(nil)
	return nil, lookAgain, nil
}

// composeFailure is the answer for a run that is in no process.
func (s subject) composeFailure(journal durable.Journal, why *answer.Failure) *Answer {
	return s.compose(journal, script.Ending{Failure: why}, s.rt.engine.NewAccount(s.request.Caller.Tenant, s.limits.CPU))
}

// endStored fails a run that no process is carrying out. Only the process whose write wins reports it.
func (rt *Runtime) endStored(request Request, stored *durable.Stored, why *answer.Failure) (*Answer, error) {
	journal, _ := stored.ReadJournal() // Without it, the answer only says less.
	if journal.User != "" {
		request.Caller.Key, request.Caller.User, request.Caller.UserName = journal.Key, journal.User, journal.UserName
	}
	s := rt.newSubject(stored.ID, request)
	final := s.composeFailure(journal, why)
	if err := rt.stored.End(stored, final); err != nil {
		return nil, err
	}
	// The run's own process may have died before its reports of these reached the log.
	for _, c := range journal.Calls.Calls {
		if c.Stage == calls.Settled && c.IsTool() {
			rt.options.Audit.RecordCall(s.audited(journal, c))
		}
	}
	ended := time.Now()
	if stored.State == durable.Dead {
		ended = rt.stored.LastAlive(stored, journal)
	}
	s.auditUnsettled(journal, ended)
	s.report(journal, final, ended)
	return final, nil
}
