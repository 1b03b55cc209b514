package runtime

import (
	"context"
	"fmt"
	"time"

	"github.com/dustin/go-humanize/english"

	"codemode/metrics"
)

const (
	progressEvery = time.Second
	// publishAfter is when a run enters the store, so that its calls are known should its process die.
	publishAfter = 2 * time.Second
)

// wait is one request's patience with a run.
type wait struct {
	Request
	ctx context.Context
	// over and tick are nil when the request has no deadline, or wants no progress.
	over, tick <-chan time.Time
	timer      *time.Timer
	ticker     *time.Ticker
	// asked is set once the caller has had the chance to approve, so that it is not asked in a loop.
	asked bool
	// version is that of the stored run when the request first saw it, and progress its latest state.
	version  int64
	progress string
}

func newWait(ctx context.Context, request Request, limits Limits) *wait {
	w := &wait{Request: request, ctx: ctx}
	if !request.Wait {
		w.timer = time.NewTimer(limits.Reply)
		w.over = w.timer.C
	}
	if request.Progress != nil {
		w.ticker = time.NewTicker(min(progressEvery, max(limits.Reply/2, time.Millisecond)))
		w.tick = w.ticker.C
	}
	return w
}

func (w *wait) close() {
	if w.timer != nil {
		w.timer.Stop()
	}
	if w.ticker != nil {
		w.ticker.Stop()
	}
}

// await waits for a run in this process. It returns nil if the request was given up.
func (rt *Runtime) await(w *wait, r *run) *Answer {
	var opened <-chan struct{}
	if w.CanAsk {
		opened = r.questions.opened
	}
	slow := time.NewTimer(publishAfter)
	defer slow.Stop()
	for {
		if question := r.questions.current(); question != nil && w.CanAsk {
			return withQuestion(r.running(), question)
		}
		select {
		case <-r.done:
			if parked := r.durable.parked; parked != nil {
				return rt.offerApproval(w, parked, r.answer)
			}
			return r.answer
		case <-w.over:
			if answer := r.detach(); answer != nil {
				return answer
			}
		case <-slow.C:
			if r.searched == nil {
				_, _ = r.publish() // detach tries again, and reports a failure
			}
		case <-w.tick:
			w.Progress(r.progress())
		case <-opened:
		case <-w.ctx.Done():
			return nil
		}
	}
}

// pause waits before the store is asked again. It reports false when the request is out of time, or
// the process has drained, which would otherwise break the connection with no answer.
func (w *wait) pause(duration time.Duration, drained <-chan struct{}) bool {
	next := time.After(duration)
	for {
		select {
		case <-next:
			return true
		case <-w.tick:
			w.Progress(w.progress)
		case <-w.over:
			return false
		case <-drained:
			return false
		case <-w.ctx.Done():
			return false
		}
	}
}

func (r *run) progress() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.journal.progress()
}

// progress is one line on how far the run has come.
func (j *journal) progress() string {
	var settled int
	var waiting *call
	for _, c := range j.Calls {
		if c.Settled {
			settled++
		} else if waiting == nil && c.Record.Outcome == metrics.OutcomeUnknown {
			waiting = c
		}
	}
	text := english.Plural(settled, "call", "") + " done"
	if waiting != nil {
		text += ", waiting for " + waiting.label()
	}
	if line := j.Logs.last(); line != "" {
		text += "; last log: " + clip(line, 120)
	}
	return text
}

func (r *run) running() *Answer {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.journal.running(r.id)
}

func (j *journal) running(id string) *Answer {
	text := fmt.Sprintf(`Still running (%s). Do not start it again: call execute with {"resume": %q} to wait for it, `+
		`or with {"cancel": %[2]q} to end it.`, j.progress(), id)
	return &Answer{Content: []Content{textBlock(text)}, Run: &RunInfo{ID: id, Status: Running, Calls: countTools(j.Calls)}}
}

func withQuestion(answer *Answer, question *Question) *Answer {
	asking := *answer
	asking.Question = question
	return &asking
}
