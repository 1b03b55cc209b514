package runtime

import (
	"cmp"
	"context"
	"time"

	"codemode/runtime/internal/durable"
)

const progressEvery = time.Second

// waiter is a request that waits for a run's answer, up to limits.reply.
type waiter struct {
	Request
	ctx context.Context
	// over and tick are nil when the request has no deadline, or wants no progress.
	over, tick <-chan time.Time
	timer      *time.Timer
	ticker     *time.Ticker
	// cancel is set when the request is to end the run.
	cancel bool
	// asked is set once the caller has had the chance to approve, so that it is not asked in a loop.
	asked bool
	// noted is set once the process that has the run has been told of this request.
	noted bool
	// firstVersion is that of the stored run when the request first saw it.
	firstVersion int64
	// progress is how the stored run stood when the request last saw it.
	progress string
	// parked is set when the request is to wait for a decision.
	parked *durable.Stored
}

func newWaiter(ctx context.Context, request Request, reply time.Duration) *waiter {
	w := &waiter{Request: request, ctx: ctx}
	if !request.Wait {
		w.timer = time.NewTimer(cmp.Or(request.Reply, reply))
		w.over = w.timer.C
	}
	if request.Progress != nil {
		w.ticker = time.NewTicker(min(progressEvery, max(reply/2, time.Millisecond)))
		w.tick = w.ticker.C
	}
	return w
}

func (w *waiter) close() {
	if w.timer != nil {
		w.timer.Stop()
	}
	if w.ticker != nil {
		w.ticker.Stop()
	}
}

// await waits for a run in this process. It returns nil if the request was given up.
func (rt *Runtime) await(w *waiter, r *run) *Answer {
	for {
		var questionChanged <-chan struct{}
		if w.CanAsk {
			var question *Question
			question, questionChanged = r.stored.Question()
			if question != nil {
				return r.running(r.outline(false)).Asking(question)
			}
		}
		select {
		case <-r.done:
			return rt.answerOf(w, r)
		case <-w.over:
			return rt.detach(w, r)
		case <-w.tick:
			w.Progress(progress(r.outline(false)))
		case <-questionChanged:
		case <-w.ctx.Done():
			return nil
		}
	}
}

// answerOf is the answer of a run that has left this process.
func (rt *Runtime) answerOf(w *waiter, r *run) *Answer {
	if r.parked != nil {
		return rt.offerApproval(w, r.parked, r.answer)
	}
	return r.answer
}

// detach lets a run outlive the request, and returns the answer that says so.
func (rt *Runtime) detach(w *waiter, r *run) *Answer {
	err := r.stored.Announce()
	if r.stored.Left() {
		<-r.done
		return rt.answerOf(w, r)
	}
	running := r.running(r.outline(false))
	if err != nil {
		return running.With("codemode cannot reach its store, so only this server knows of the run.")
	}
	return running
}

// awaitChange pauses until the run is worth another look, and reports false like pause. A parked run's
// journal may be very large, so only its approval is polled.
func (w *waiter) awaitChange(pause time.Duration, stored *durable.Runs, decided <-chan struct{}) bool {
	parked := w.parked
	w.parked = nil
	for w.pause(pause, stored, decided) {
		decided, pause = stored.NextDecision(), min(2*pause, durable.Heartbeat)
		if parked == nil || !stored.StillParked(w.ctx, parked) {
			return true
		}
	}
	return false
}

// pause waits before the store is asked again, unless a decision comes first. It reports false when the
// request is out of time, or the process has drained, which would otherwise leave it with no answer.
func (w *waiter) pause(duration time.Duration, stored *durable.Runs, decided <-chan struct{}) bool {
	next := time.After(duration)
	for {
		select {
		case <-next:
			return true
		case <-decided:
			return true
		case <-w.tick:
			w.Progress(w.progress)
		case <-w.over:
			return false
		case <-stored.Closed():
			return false
		case <-w.ctx.Done():
			return false
		}
	}
}
