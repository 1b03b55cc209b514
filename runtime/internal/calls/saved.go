package calls

import (
	"slices"

	"codemode/metrics"
	"codemode/proxy"
	"codemode/runtime/internal/answer"
)

// A call to a saved script takes the path of any call, with its schema, gates and audit entry. Its
// result is then the script itself, and the call is Running until the VM concludes it.

// dispatchSaved sends the calls to saved scripts, whatever limits.parallel says. They leave one at a
// time, so that the scripts start in the order in which they were called.
func (q *Queue) dispatchSaved() {
	if q.savedQueued {
		q.savedQueued = false
		q.queued = slices.DeleteFunc(q.queued, func(c *Call) bool {
			if c.saved {
				q.change(func() {
					c.order = &proxy.Order{Alone: true}
					q.savedLanes.join(c, "")
				})
			}
			return c.saved
		})
	}
	if c := q.savedLanes.next(); c != nil {
		q.start(c)
	}
}

// noteSaved marks a queued call that is to a saved script.
func (q *Queue) noteSaved(c *Call) {
	c.saved = c.IsTool() && q.options.View.HasScripts(c.Server)
	q.savedQueued = q.savedQueued || c.saved
}

func (q *Queue) leaveLane(c *Call) {
	if c.saved {
		q.savedLanes.leave(c)
	} else {
		q.lanes.leave(c)
	}
	q.change(func() { c.lane = nil })
}

// beginSaved enters a result that is a script to run.
func (q *Queue) beginSaved(c *Call, result *Result) {
	q.change(func() {
		c.Stage, c.Opens, c.ArgsWeight = Running, result.opens, result.argsWeight
		q.addBudget(c, result.budget)
	})
}

// addBudget leaves out the calls of a saved script, whose own budget stands for them. The mutex is held.
func (q *Queue) addBudget(c *Call, budget Budget) {
	if !c.Inner {
		q.budget.add(budget)
	}
}

// Conclude ends a Running call with its script's value, or with its failure. The Result comes like any other.
func (q *Queue) Conclude(id int, value answer.Value, failure *answer.Failure) {
	c := q.Call(id)
	if c == nil || c.Stage != Running {
		return
	}
	result := &Result{id: id, outcome: metrics.OutcomeOK, Value: value, opens: c.Opens, argsWeight: c.ArgsWeight}
	if failure != nil {
		result = &Result{id: id, outcome: metrics.OutcomeError, Rejected: true, Problem: failure.Text, argsWeight: c.ArgsWeight}
		if failure.Code != answer.CodeException {
			result.code = failure.Code
		}
	}
	q.charge(result)
	began := c.Start
	q.takeOff(c)
	q.change(func() { c.Start = began })
	go func() {
		select {
		case q.results <- result:
		case <-q.ctx.Done():
		}
	}()
}
