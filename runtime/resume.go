package runtime

import (
	"cmp"
	"context"
	"encoding/hex"
	"encoding/json"
	"strings"
	"time"

	"codemode/metrics"
	"codemode/proxy"
)

// Resume waits for one of the caller's runs, in whichever process it is, and takes a parked one
// further once its approval is decided. The run goes on if ctx ends.
func (rt *Runtime) Resume(ctx context.Context, request Request, id string) *Answer {
	w := newWait(ctx, request, rt.limitsOf(request.Caller))
	defer w.close()
	answer := rt.follow(w, strings.TrimSpace(id), false)
	rt.recordExchange(request.Caller, metrics.EventResume, id, answer)
	return answer
}

// Cancel ends one of the caller's runs and returns its last answer, which is its own if it was
// already over.
func (rt *Runtime) Cancel(ctx context.Context, caller proxy.Caller, id string) *Answer {
	answer := rt.cancel(ctx, caller, strings.TrimSpace(id))
	rt.recordExchange(caller, metrics.EventCancel, id, answer)
	return answer
}

func (rt *Runtime) cancel(ctx context.Context, caller proxy.Caller, id string) *Answer {
	// Long enough to outlast the lease of a process that has died.
	w := newWait(ctx, Request{Caller: caller}, Limits{Reply: 2 * leaseLife})
	defer w.close()
	return rt.follow(w, id, true)
}

// follow finds a run and stays with it until there is something to say.
func (rt *Runtime) follow(w *wait, id string, cancel bool) *Answer {
	for pause := 20 * time.Millisecond; ; pause = min(2*pause, heartbeat) {
		if r := rt.liveRun(w.Caller, id); r != nil {
			if cancel {
				r.abort(errCancelled)
			}
			answer := rt.await(w, r)
			if answer == nil {
				return r.running()
			}
			if !cancel || answer.Run.Status != AwaitingApproval {
				return answer
			}
		}
		if recent := rt.results.recall(w.Caller, id); recent != nil {
			return recent.answer
		}
		answer, final, err := rt.advance(w, id, cancel)
		switch {
		case err != nil:
			if w.ctx.Err() == nil {
				rt.options.Logger.Error("cannot follow a stored run", "run", id, "error", err)
			}
			return refusal(id, errStoreDown)
		case answer == nil:
		case final || !w.pause(pause, rt.leases.ctx.Done()):
			return answer
		}
	}
}

// advance does what a stored run needs. The answer is nil if the run should be looked up again at
// once, and not final if it is worth waiting for a better one.
func (rt *Runtime) advance(w *wait, id string, cancel bool) (answer *Answer, final bool, err error) {
	var stored *StoredRun
	now := time.Now()
	if isRunID(id) {
		if stored, err = rt.options.Store.LoadRun(w.ctx, w.Caller, id, now); err != nil {
			return nil, false, err
		}
	}
	if stored == nil {
		id = clip(id, 60)
		return refusal(id, failf(CodeUnknownRun, "There is no run %q. A run belongs to the caller that started it, "+
			"and is kept for %s after it ends.", id, rt.options.KeepResults)), true, nil
	}
	if stored.Status == Done || stored.Status == Failed {
		answer = new(Answer)
		return answer, true, json.Unmarshal(stored.Answer, answer)
	}

	r := rt.revive(stored, w.Request)
	w.version, w.progress = cmp.Or(w.version, stored.Version), r.progress()
	if why := stored.lapse(now); why != nil {
		return r.endStored(why)
	}
	switch parked := stored.Status == AwaitingApproval; {
	case !parked && cancel:
		return r.running(), false, rt.options.Store.RequestCancel(w.ctx, id)
	case !parked && stored.Question != nil && w.CanAsk:
		return withQuestion(r.running(), stored.Question), true, nil
	case !parked:
		return r.running(), false, nil
	case cancel:
		return r.endStored(errCancelled)
	case r.failure != nil:
		return r.endStored(r.failure)
	case stored.Decision != "":
		return r.claim(w.ctx, stored)
	}
	answer = rt.offerApproval(w, stored, r.awaitingApproval(stored.Approval))
	w.progress = "waiting for the approval of " + stored.Approval.Tool
	// An approval that came up during this request is news, which the agent must pass on.
	return answer, answer.Question != nil || w.asked || stored.Version != w.version, nil
}

// isRunID keeps text that cannot be an id away from the store.
func isRunID(id string) bool {
	digits, ok := strings.CutPrefix(id, "run_")
	_, err := hex.DecodeString(digits)
	return ok && err == nil && len(digits) == 16
}
