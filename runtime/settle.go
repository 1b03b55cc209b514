package runtime

import (
	"errors"
	"slices"
	"time"

	"codemode/jsengine"
	"codemode/metrics"
)

// account enters what became of a call that was in flight, and returns the call.
func (r *run) account(done *completion) *call {
	c := r.Calls[done.id]
	r.traffic.inFlight--
	r.ticket.shrink(done.charged)
	if done.outgrown {
		r.fail(errOutgrewServer)
	}
	r.update(func() {
		c.Record.Duration = time.Since(r.Started) - c.Record.Start
		if tool := done.tool; tool != nil {
			c.Server, c.Name = tool.Server, tool.Name
			c.Record.Server, c.Record.Tool = tool.Server, tool.Name
		}
		if c.needs = done.needs; c.needs != nil {
			c.Fingerprint = c.needs.Fingerprint
			c.Record.Outcome = metrics.OutcomeNotSent
		}
	})
	if c.needs == nil {
		r.settle(c, done)
		return c
	}
	if len(r.traffic.held) == 0 {
		r.traffic.heldSince = time.Now()
	}
	// In the script's order, whichever was checked first.
	at, _ := slices.BinarySearchFunc(r.traffic.held, c.ID, func(held *call, id int) int { return held.ID - id })
	r.traffic.held = slices.Insert(r.traffic.held, at, c)
	return c
}

// settle makes a call's outcome final.
func (r *run) settle(c *call, done *completion) {
	args := c.Args
	defer func() { r.recordCall(c, c.Record, args) }()
	size := int64(len(c.Args))
	r.traffic.argBytes -= size
	r.ticket.shrink(size)
	r.update(func() {
		c.Args, c.needs, c.Settled, c.Code, c.Opens = nil, nil, true, done.code, done.opens
		c.Record.Outcome, c.Record.Args, c.Record.Result = done.outcome, done.argsWeight, done.resultWeight
		if done.outcome == metrics.OutcomeRefused {
			c.Record.Gate = done.code
		}
		c.Detail = clip(done.problem, 200)
		if done.outcome == metrics.OutcomeOK {
			r.holdForShape(c, done.value)
		}
	})
	r.Allowance.add(done, r.limits)
	if done.notice != "" {
		r.Notices.add(done.notice)
	}
}

// deliver accounts for a call and hands its outcome to the script.
func (r *run) deliver(done *completion) {
	if c := r.account(done); c.Settled && r.failure == nil {
		r.tell(c, done)
	}
}

// refuse settles a call that was not sent, and rejects it in the script.
func (r *run) refuse(c *call, code, message string) {
	done := &completion{outcome: metrics.OutcomeRefused, code: code, rejected: true, problem: message, notice: message}
	r.settle(c, done)
	r.tell(c, done)
}

func (r *run) tell(c *call, done *completion) {
	switch {
	case r.Direct && done.rejected:
		r.fail(r.thrown(done.problem, "", c.ID))
	case r.Direct:
		r.value, r.returned = done.value, true
	case done.rejected:
		_, err := r.reject(c, done)
		r.check(err)
	default:
		_, err := r.vm.Call("resolve", c.ID, done.value.forScript())
		if unreadable, ok := errors.AsType[*jsengine.Exception](err); ok {
			r.update(func() { c.Code = CodeTooLarge })
			message := "The call succeeded, but its result cannot be read (" + unreadable.Message + "). Use .text(args) to get it as a string."
			if pending, rejectErr := r.reject(c, &completion{problem: message}); pending || rejectErr != nil {
				err = rejectErr
			}
		}
		r.check(err)
	}
}

// reject reports whether the script was still waiting for the call.
func (r *run) reject(c *call, done *completion) (pending bool, err error) {
	details := struct {
		Tool   string `json:"tool,omitempty"`
		Code   string `json:"code,omitempty"`
		Status int64  `json:"status,omitempty"`
	}{Code: c.Code, Status: done.status}

	if c.isTool() {
		details.Tool = c.Server + "/" + c.Name
	}
	was, err := r.vm.Call("reject", c.ID, done.problem, toScript(details), jsengine.JSONOrText(done.data))
	return err == nil && was.Bool(), err
}
