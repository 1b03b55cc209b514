package calls

import (
	"slices"
	"time"

	"codemode/metrics"
	"codemode/proxy"
	"codemode/runtime/internal/answer"
)

func (q *Queue) hold(c *Call, needs *proxy.NeedsApproval) {
	q.change(func() { c.Stage, c.Needs, c.Outcome = Held, needs, metrics.OutcomeNotSent })
	if len(q.held) == 0 {
		q.heldSince = time.Now()
	}
	at, _ := slices.BinarySearchFunc(q.held, c.ID, func(held *Call, id int) int { return held.ID - id })
	q.held = slices.Insert(q.held, at, c)
}

// FirstHeld returns the call whose approval is to be asked for, or nil.
func (q *Queue) FirstHeld() *Call {
	if len(q.held) == 0 {
		return nil
	}
	return q.held[0]
}

// RefuseHeld takes the first held call as refused. Its Result comes like any other.
func (q *Queue) RefuseHeld(why *answer.Failure) {
	c := q.held[0]
	q.held = q.held[1:]
	q.takeOff(c)
	// A call is held only while none is in flight, so there is room in the channel.
	q.results <- &Result{id: c.ID, outcome: metrics.OutcomeRefused, code: why.Code, Rejected: true, Problem: why.Text, notices: []string{why.Text}}
}

// ApproveHeld puts the held call of a restored Queue at its head. With forRun, the approval also
// covers later calls that meet the same gates with the same tool.
func (q *Queue) ApproveHeld(approval proxy.Approval, forRun bool) {
	c := q.held[0]
	q.held = q.held[1:]
	q.queued = slices.Insert(q.queued, 0, c)
	q.change(func() {
		c.Stage, c.approval = Queued, &approval
		q.noteSaved(c)
		if forRun {
			q.approvals = append(q.approvals, approval)
		}
	})
}

// Restore fills a new Queue from a parked run's record. The call with the id held is the one that
// was decided on. The others that were unsettled are queued, and meet their gates again.
func (q *Queue) Restore(record Record, held int) {
	q.budget, q.approvals = record.Budget, record.Approvals
	for _, c := range record.Calls {
		q.number(&c)
		q.calls = append(q.calls, &c)
		switch {
		case c.Stage == Settled:
			c.Args = nil
		case c.Stage == Running:
		case c.ID == held:
			c.Stage = Held
			q.held = append(q.held, &c)
		default:
			q.noteSaved(&c)
			q.queued = append(q.queued, &c)
		}
		if c.Stage != Settled {
			q.unsettled++
		}
		q.argBytes += int64(len(c.Args))
	}
	q.options.Account.Grow(q.argBytes) // The run was admitted with room for them.
}
