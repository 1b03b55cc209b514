package calls

import (
	"time"

	"codemode/proxy"
)

// Dispatch sends queued calls in the order in which they were made, as far as their lanes and limits.parallel allow.
// Once a call has been held for a while nothing more is sent, or a loop of polls would keep the run
// from ever parking. A script that has returned will not park, so it is exempt.
func (q *Queue) Dispatch(returned bool) {
	if len(q.held) > 0 && !returned && time.Since(q.heldSince) > Grace {
		return
	}
	q.dispatchSaved()
	for q.inFlight < q.options.Limits.Parallel {
		if c := q.lanes.next(); c != nil {
			q.start(c)
			continue
		}
		if len(q.queued) == 0 {
			return
		}
		c := q.queued[0]
		q.queued = q.queued[1:]
		if !q.joinLane(c) {
			q.start(c) // only to find its order, while it keeps its place
		}
	}
}

// joinLane reports whether the call's order is known.
func (q *Queue) joinLane(c *Call) (known bool) {
	server, order, known := "", proxy.Order{Alone: c.Form == Store, Limit: maxLoads}, true
	if c.IsTool() {
		server, order, known = q.options.View.PeekOrder(c.target())
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if known {
		c.order = &order
	}
	q.lanes.join(c, server)
	return known
}

func (q *Queue) start(c *Call) {
	q.takeOff(c)
	select {
	case q.work <- *c:
	default:
		go q.serve(*c)
	}
}

// takeOff counts a call as one whose Result will come.
func (q *Queue) takeOff(c *Call) {
	if q.results == nil {
		q.work = make(chan Call)
		q.results = make(chan *Result, min(q.options.Limits.Parallel, 64))
	}
	q.inFlight++
	q.change(func() { c.Stage, c.Start = InFlight, time.Since(q.options.Started) })
}

// serve sends calls until the run is over. A goroutine is reused because growing a new one's stack is
// a large part of a quick call's cost.
func (q *Queue) serve(c Call) {
	for {
		select {
		case q.results <- q.send(&c):
		case <-q.ctx.Done():
			return
		}
		c = Call{}
		select {
		case c = <-q.work:
		case <-q.ctx.Done():
			return
		}
	}
}
