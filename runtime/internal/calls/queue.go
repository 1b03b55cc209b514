package calls

import (
	"context"
	"sync"
	"time"

	"go.opentelemetry.io/otel/trace"

	"codemode/metrics"
	"codemode/proxy"
	"codemode/proxy/downstream"
	"codemode/runtime/internal/admission"
	"codemode/runtime/internal/answer"
)

const (
	// Grace is how long calls in flight may take once their script has returned or failed.
	Grace = 5 * time.Second
	// maxLoads bounds the kept values that a run reads at once, since each is charged only once it is read.
	maxLoads = 2
)

// Limits are those of the run that concern its calls.
type Limits struct {
	Calls, Parallel, Output int
	Memory                  int64
	// Results bounds the results of tools that the run holds on to.
	Results int64
}

// Options tie a Queue to its run.
type Options struct {
	Run     string
	Started time.Time
	Limits  Limits
	Account *admission.Account
	Notices *answer.Notices
	View    *proxy.View
	// Tokenizer sizes results. Meter is nil if nobody counts the run's tokens.
	Tokenizer *metrics.Tokenizer
	Meter     *metrics.Meter
	// Tracer is needed only if the Queue's context has a span that is being recorded.
	Tracer trace.Tracer
	// Ask is nil if the client cannot put a server's question to its user.
	Ask downstream.Asker
	// SignIns is nil unless the caller is a user.
	SignIns SignIns
	Hooks   Hooks
}

// Hooks are what a Queue needs of the rest of its run.
type Hooks interface {
	// BeforeSend may wait. An error stops the call, and a notice is passed on to the agent.
	BeforeSend(call Call, mayWrite bool) (notice string, err error)
	// Settled is told of a call while it still has its arguments. problem is what the script is thrown.
	Settled(call Call, problem string)
	// Reuse carries out a call that is no tool's.
	Reuse(ctx context.Context, call Call) (answer.Value, error)
}

// Queue holds a run's calls from when the script makes them until they have settled. One goroutine
// drives it: Add, Dispatch, and Settle for each of Results. Any goroutine may call Record and Changes.
type Queue struct {
	options Options
	// ctx ends the calls in flight.
	ctx  context.Context
	stop context.CancelFunc

	// mu guards the fields of the calls, and these.
	mu        sync.Mutex
	calls     []*Call
	budget    Budget
	approvals []proxy.Approval
	changes   int

	// queued calls have not joined their lane yet.
	queued              []*Call
	lanes               lanes
	inFlight, unsettled int
	// Calls to saved scripts have a lane of their own. savedQueued says that one has yet to join it.
	savedLanes  lanes
	savedQueued bool
	// held is in the script's order. The first call to be held has waited since heldSince.
	held      []*Call
	heldSince time.Time
	// argBytes is the size of the arguments of all unsettled calls.
	argBytes int64
	// toolCalls is the latest Call.Number.
	toolCalls int
	// resultBytes is the size of Call.result in all calls to tools, and loadedBytes in the others.
	resultBytes, loadedBytes int64

	remarks remarks

	work    chan Call
	results chan *Result
}

// NewQueue returns an empty Queue, whose calls end with ctx. The caller stops it.
func NewQueue(ctx context.Context, options Options) *Queue {
	q := &Queue{options: options}
	q.ctx, q.stop = context.WithCancel(ctx)
	return q
}

// Stop ends the calls in flight. A call that the record then shows as not sent never will be.
func (q *Queue) Stop() { q.stop() }

// Add queues a call and returns its id. A failure ends the run.
func (q *Queue) Add(c *Call) (id int, failure *answer.Failure) {
	size, limits := int64(len(c.Args)), q.options.Limits
	switch {
	case len(q.calls) >= limits.Calls:
		return 0, answer.Failf(answer.CodeCallLimit, "The script tried to make more than %d calls, which is the limit (limits.calls). "+
			"Ask for more in each call, or split the work over several runs.", limits.Calls)
	case size > downstream.MaxMessage:
		return 0, answer.Failf(answer.CodeTooLarge, "The arguments of %s are %s, and the limit is %s. Send the data in parts.",
			c.Label(), answer.Size(size), answer.Size(downstream.MaxMessage))
	case q.argBytes+size > limits.Memory:
		return 0, answer.Failf(answer.CodeMemoryLimit, "The arguments of the calls that are waiting take more than %s, which is the limit "+
			"(limits.memory). Await them in smaller batches.", answer.Size(limits.Memory))
	case !q.options.Account.Grow(size):
		return 0, admission.ErrOutgrewServer
	}
	c.ID, c.Preview = len(q.calls), c.preview()
	c.Start, c.Outcome = time.Since(q.options.Started), metrics.OutcomeNotSent
	q.noteSaved(c)
	q.number(c)
	q.change(func() { q.calls = append(q.calls, c) })
	q.argBytes += size
	q.unsettled++
	q.queued = append(q.queued, c)
	return c.ID, nil
}

func (q *Queue) change(change func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	change()
	q.changes++
}

// Results has one for each call in flight.
func (q *Queue) Results() <-chan *Result { return q.results }

// InFlight counts the calls whose Result is still to be settled.
func (q *Queue) InFlight() int { return q.inFlight }

// Unsettled counts the calls that are queued, in flight or held.
func (q *Queue) Unsettled() int { return q.unsettled }

// Call returns the call with an id, or nil.
func (q *Queue) Call(id int) *Call {
	if id < 0 || id >= len(q.calls) {
		return nil
	}
	return q.calls[id]
}

// Settle enters a result in the record. If the call has settled, it then hands the result to
// deliver, which may be nil. The result's memory is given back after that.
func (q *Queue) Settle(result *Result, deliver func(*Call, *Result)) {
	c := q.calls[result.id]
	q.inFlight--
	if result.order != nil {
		q.change(func() { c.Stage, c.order = Queued, result.order })
		return
	}
	defer result.free(q.options.Account)
	q.change(func() {
		c.Duration = time.Since(q.options.Started) - c.Start
		c.Identify(result.tool)
	})
	if result.needs != nil {
		q.hold(c, result.needs)
		return
	}

	q.leaveLane(c)
	for _, notice := range result.notices {
		q.options.Notices.Add(notice)
	}
	if result.Script != nil {
		q.beginSaved(c, result)
	} else {
		q.enter(c, result)
	}
	if deliver != nil {
		deliver(c, result)
	}
}

// enter records the outcome of a call.
func (q *Queue) enter(c *Call, result *Result) {
	q.unsettled--
	detail, held := q.describe(c, result)
	q.change(func() {
		c.Stage, c.Outcome, c.Code, c.Opens = Settled, result.outcome, result.code, result.opens
		c.ArgsWeight, c.ResultWeight = result.argsWeight, result.resultWeight
		c.Detail, c.result = detail, held
		q.addBudget(c, result.budget)
	})
	q.options.Hooks.Settled(q.copyOf(c), result.Problem)
	size := int64(len(c.Args))
	q.argBytes -= size
	q.options.Account.Shrink(size)
	q.change(func() { c.Args = nil })
	if !c.Inner {
		q.remarks.add(c, result.remark, q.options.Notices)
	}
}

func (q *Queue) copyOf(c *Call) Call {
	q.mu.Lock()
	defer q.mu.Unlock()
	return *c
}

// Unreadable notes that the script could not take a call's result.
func (q *Queue) Unreadable(c *Call) { q.change(func() { c.Code = answer.CodeTooLarge }) }

// AwaitInFlight gives the calls of a run that has failed a moment to show their outcome.
func (q *Queue) AwaitInFlight() {
	if q.inFlight == 0 {
		return
	}
	graceOver := time.After(Grace)
	for q.inFlight > 0 {
		select {
		case result := <-q.results:
			q.Settle(result, nil)
		case <-graceOver:
			return
		case <-q.ctx.Done():
			return
		}
	}
}

// Changes grows whenever Record would give something new.
func (q *Queue) Changes() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.changes
}

// Record returns a copy of the record. With shapes, each call that succeeded has its Detail.
func (q *Queue) Record(shapes bool) Record {
	q.mu.Lock()
	defer q.mu.Unlock()
	record := Record{Calls: make([]Call, len(q.calls)), Budget: q.budget, Approvals: q.approvals}
	for i, c := range q.calls {
		if shapes && c.result != nil && c.Detail == "" {
			q.options.Account.Measure(c.summarize)
		}
		record.Calls[i] = *c
	}
	return record
}
