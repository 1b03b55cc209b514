package runtime

import (
	"strconv"
	"time"

	"codemode/catalog"
	"codemode/metrics"
	"codemode/proxy"
	"codemode/proxy/downstream"
)

// form is what a script asks for, in the order of prelude.js.
type form int

const (
	formData form = iota
	formText
	formRaw
	formResource
	formKept
)

const (
	// maxName bounds the names in a request, and the URI of a resource.
	maxName = 16 << 10
	// previewSize is how much of a call's arguments is kept to tell it from others.
	previewSize = 80
)

// call is one request of a script: to a tool, for a resource, or for a kept result.
type call struct {
	// ID is the call's index in its run.
	ID   int
	Form form `json:",omitzero"`
	// Server and Name are as the script spelt them, until the tool has been found.
	Server, Name string
	// Args are dropped once the call has settled.
	Args    []byte `json:",omitzero"`
	Preview string
	// Settled is set once Record.Outcome is final. Before that it says how things would stand if
	// the run ended now.
	Settled bool `json:",omitzero"`
	Record  metrics.Call
	// Code is the run's error code if the call's failure is not caught.
	Code string `json:",omitzero"`
	// Detail is the start of the call's error, or the shape of its result.
	Detail string `json:",omitzero"`
	// Opens is set when the call counts towards a gate's after.
	Opens bool `json:",omitzero"`

	// Fingerprint is what an approval of the call is for.
	Fingerprint string `json:",omitzero"`

	decision Decision
	// needs is set while the call is held for approval.
	needs *proxy.NeedsApproval
	// result stands in for Detail until that is needed, since few runs fail.
	result value
}

func (c *call) isTool() bool { return c.Form <= formRaw }

// label names the call as a script would.
func (c *call) label() string {
	switch {
	case c.Form == formKept:
		return "codemode.result"
	case c.Form == formResource:
		return "codemode.read"
	case catalog.Identifier(c.Name) == c.Name:
		return catalog.Identifier(c.Server) + "." + c.Name
	}
	return catalog.Identifier(c.Server) + "[" + strconv.Quote(clip(c.Name, 200)) + "]"
}

// traffic is the state of a run's unsettled calls.
type traffic struct {
	queue    []*call
	inFlight int
	// held calls wait for approval, the first of them since heldSince.
	held      []*call
	heldSince time.Time
	// argBytes is the size of the arguments of all these, and resultBytes that of call.result in all.
	argBytes    int64
	resultBytes int

	work    chan call
	results chan *completion
}

func (t *traffic) unsettled() int { return len(t.queue) + t.inFlight + len(t.held) }

// enqueue takes a call on, unless that passes a limit, which ends the run.
func (r *run) enqueue(c *call) (id int, err error) {
	size := int64(len(c.Args))
	switch {
	case r.failure != nil:
	case len(r.Calls) >= r.limits.Calls:
		r.fail(failf(CodeCallLimit, "The script tried to make more than %d calls, which is the limit (limits.calls). "+
			"Ask for more in each call, or split the work over several runs.", r.limits.Calls))
	case size > downstream.MaxMessage:
		r.fail(failf(CodeTooLarge, "The arguments of %s are %s, and the limit is %s. Send the data in parts.",
			c.label(), bytesText(size), bytesText(downstream.MaxMessage)))
	case r.traffic.argBytes+size > r.limits.Memory:
		r.fail(failf(CodeMemoryLimit, "The arguments of the calls that are waiting take more than %s, which is the limit "+
			"(limits.memory). Await them in smaller batches.", bytesText(r.limits.Memory)))
	case !r.ticket.grow(size):
		r.fail(errOutgrewServer)
	}
	if r.failure != nil {
		r.halt(r.failure)
		return 0, r.failure
	}
	c.ID, c.Preview = len(r.Calls), clip(string(c.Args[:min(len(c.Args), 2*previewSize)]), previewSize)
	c.Record = metrics.Call{Start: time.Since(r.Started), Outcome: metrics.OutcomeNotSent}
	r.update(func() { r.Calls = append(r.Calls, c) })
	r.traffic.argBytes += size
	r.traffic.queue = append(r.traffic.queue, c)
	return c.ID, nil
}

// update changes the calls where other goroutines may be reading them.
func (r *run) update(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
	r.durable.changed = true
}

// dispatch sends queued calls, as far as limits.parallel allows. A run that has a call held for
// approval stops sending after a while, or a loop of polls would keep it from ever parking.
func (r *run) dispatch() {
	t := &r.traffic
	if len(t.held) > 0 && !r.returned && time.Since(t.heldSince) > grace {
		return
	}
	for len(t.queue) > 0 && t.inFlight < r.limits.Parallel {
		c := t.queue[0]
		t.queue = t.queue[1:]
		t.inFlight++
		r.update(func() { c.Record.Start, c.Record.Outcome = time.Since(r.Started), metrics.OutcomeUnknown })
		if t.results == nil {
			t.work, t.results = make(chan call), make(chan *completion, min(r.limits.Parallel, 64))
		}
		select {
		case t.work <- *c:
		default:
			go r.work(*c)
		}
	}
}

// work performs calls until the run is over. A worker is reused because growing a new goroutine's
// stack is a large part of a quick call's cost. It gets copies, which leaves the calls to the loop.
func (r *run) work(c call) {
	for {
		select {
		case r.traffic.results <- r.perform(&c):
		case <-r.callCtx.Done():
			return
		}
		c = call{}
		select {
		case c = <-r.traffic.work:
		case <-r.callCtx.Done():
			return
		}
	}
}
