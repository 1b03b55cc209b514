package runtime

import (
	"context"
	"time"
)

// loop hands results and timers to the script until it has failed, parked, or returned with no call
// left in flight.
func (r *run) loop() (parked bool) {
	var graceOver <-chan time.Time
	alarm := alarm{}
	defer alarm.stop()
	for r.failure == nil {
		if r.scriptCtx.Err() != nil {
			r.check(context.Cause(r.scriptCtx))
			break
		}
		r.dispatch()
		idle := r.traffic.inFlight == 0
		switch {
		case idle && r.returned:
			return false
		case idle && len(r.traffic.held) > 0:
			if r.park() {
				return true
			}
			continue
		case idle && len(r.Timers.Pending) == 0:
			r.noteUnobserved()
			r.fail(errStalled)
			return false
		case r.returned && graceOver == nil:
			graceOver = time.After(grace)
		}
		var ring <-chan time.Time
		if !r.returned {
			ring = alarm.set(&r.Timers, r.clock())
		}

		r.rt.waiting.Add(1)
		select {
		case done := <-r.traffic.results:
			r.rt.waiting.Add(-1)
			r.deliver(done)
		case <-ring:
			r.rt.waiting.Add(-1)
			_, err := r.vm.Call("fire", r.Timers.pop(r.clock()))
			r.check(err)
		case <-graceOver:
			r.rt.waiting.Add(-1)
			return false
		case <-r.scriptCtx.Done():
			r.rt.waiting.Add(-1)
		}
	}
	return false
}

// windDown learns what became of the work that the script left behind.
func (r *run) windDown() {
	if r.failure == nil {
		r.noteUnobserved()
		r.noteLeftovers()
		return
	}
	r.closeVM()
	if r.traffic.inFlight == 0 {
		return
	}
	graceOver := time.After(grace)
	for r.traffic.inFlight > 0 {
		select {
		case done := <-r.traffic.results:
			r.account(done)
		case <-graceOver:
			return
		case <-r.callCtx.Done():
			return
		}
	}
}

func (r *run) noteUnobserved() {
	if r.vm != nil && r.vm.Unhandled() > 0 {
		_, err := r.vm.Call("unobserved")
		r.check(err)
	}
}
