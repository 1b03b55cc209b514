package runtime

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"runtime/debug"
	"sync"
	"time"

	"codemode/catalog"
	"codemode/jsengine"
	"codemode/proxy"
	"codemode/runtime/source"
)

// run is one script, or one direct call, in this process. Its own goroutine alone touches it, except
// where a field says otherwise.
type run struct {
	journal

	rt     *Runtime
	id     string
	caller proxy.Caller
	view   *proxy.View
	limits Limits
	canAsk bool
	// searched is set for search({code}), which reads this catalog and calls nothing.
	searched *catalog.Catalog

	// halt stops the script alone, and abort its calls too. Any goroutine may call them.
	scriptCtx, callCtx context.Context
	halt, abort        context.CancelCauseFunc

	ticket *ticket
	vm     *jsengine.VM
	// resumed is when this process took the run up. Elapsed holds the run's time before that.
	resumed time.Time
	wall    *time.Timer
	traffic traffic

	// returned is set once the script has given its value. A failure may still follow.
	returned bool
	value    value
	failure  *failure

	// mu guards Calls, the calls' own fields and Logs against the goroutines that report progress.
	mu        sync.Mutex
	durable   durable
	questions questions

	// done is closed when the run has ended or parked, and answer says which.
	done   chan struct{}
	answer *Answer
}

// journal is the part of a run that is stored with it.
type journal struct {
	Code   string
	Direct bool           `json:",omitzero"`
	Script *source.Script `json:",omitzero"`

	Started time.Time
	// Elapsed is the time on the run's clock, which stands still while it waits for approval.
	Elapsed time.Duration
	Queued  time.Duration
	CPU     time.Duration
	Heap    int64

	Calls     []*call
	Timers    timers
	Logs      logs
	Notices   notices
	Allowance allowance
	// Approvals counts those asked for, and Held is the call that the latest is about.
	Approvals int
	Held      int
}

// value is what a script returned. It is nil for undefined.
type value struct {
	data   []byte
	isJSON bool
}

func (v value) forScript() any {
	if v.isJSON {
		return jsengine.JSON(v.data)
	}
	return jsengine.Text(v.data)
}

func newRunID() string {
	var random [8]byte
	rand.Read(random[:])
	return "run_" + hex.EncodeToString(random[:])
}

func (rt *Runtime) newRun(id string, request Request) *run {
	r := &run{
		rt:      rt,
		id:      id,
		caller:  request.Caller,
		view:    rt.options.Hub.View(request.Caller),
		limits:  rt.limitsOf(request.Caller),
		canAsk:  request.CanAsk,
		resumed: time.Now(),
		done:    make(chan struct{}),
	}
	r.Started = r.resumed
	if r.canAsk {
		r.questions.turn = make(chan struct{}, 1)
		r.questions.opened = make(chan struct{}, 1)
	}
	// Not the request's context: a run outlives it, and none of its values may travel downstream.
	r.callCtx, r.abort = context.WithCancelCause(context.Background())
	r.scriptCtx, r.halt = context.WithCancelCause(r.callCtx)
	return r
}

func (rt *Runtime) limitsOf(caller proxy.Caller) Limits {
	return rt.options.Limits(caller.Tenant).withDefaults()
}

func (r *run) admit(ctx context.Context, want admission) (refusal *failure) {
	asked := time.Now()
	r.ticket, refusal = r.rt.ledger.admit(ctx, r.caller.Tenant, r.limits, want)
	r.resumed = time.Now()
	r.Queued += r.resumed.Sub(asked)
	return refusal
}

// clock is how long the run has been going, less its waits for admission and approval.
func (r *run) clock() time.Duration { return r.Elapsed + time.Since(r.resumed) }

func (r *run) engineLimits() jsengine.Limits {
	return jsengine.Limits{CPU: r.limits.CPU, Memory: r.limits.Memory, Share: r.caller.Tenant, Reserve: r.ticket.grow}
}

// carryOut takes an admitted run to its end, or to the point where it parks.
func (r *run) carryOut(begin func() error) {
	r.wall = time.AfterFunc(r.limits.Wall-r.clock(), func() { r.halt(r.wallFailure()) })
	defer r.wall.Stop()
	if parked := r.drive(begin); !parked {
		r.end()
	}
}

func (r *run) drive(begin func() error) (parked bool) {
	defer func() {
		if cause := recover(); cause != nil {
			r.rt.options.Logger.Error("run panicked", "run", r.id, "panic", cause, "stack", string(debug.Stack()))
			r.fail(errInternal)
		}
	}()
	r.check(begin())
	if r.loop() {
		return true
	}
	r.windDown()
	return false
}

// compile starts a VM and compiles the script in it.
func (r *run) compile() (err error) {
	if r.vm, err = r.rt.engine.Start(r.scriptCtx, r.engineLimits(), r.host); err != nil {
		return err
	}
	if size := int64(len(r.Code)); size*preparingCost > baseMemory/4 && size <= source.MaxSize {
		if !r.ticket.grow(size * preparingCost) {
			return errOutgrewServer
		}
		defer r.ticket.shrink(size * preparingCost)
	}
	compile := func(js string) error {
		err := r.vm.Compile(js)
		if syntax, ok := errors.AsType[*jsengine.SyntaxError](err); ok {
			return &source.CompileError{Message: syntax.Message, Line: syntax.Line, Column: syntax.Column}
		}
		return err
	}
	r.Script, err = source.Prepare(r.scriptCtx, r.Code,
		source.Run{Compile: compile, Share: r.caller.Tenant, CPU: r.limits.CPU, Charge: r.vm.Charge})
	return err
}

func (r *run) beginScript() error {
	if err := r.compile(); err != nil {
		return err
	}
	_, err := r.vm.Run("execute", r.globals())
	return err
}

func (r *run) closeVM() {
	if r.vm != nil {
		r.mu.Lock()
		r.CPU = r.vm.CPU()
		r.mu.Unlock()
		r.vm.Close()
		r.vm = nil
	}
}

// fail records why the run ends. The first reason counts.
func (r *run) fail(f *failure) {
	if r.failure == nil {
		r.failure = f
	}
}

// check fails the run if err is not nil.
func (r *run) check(err error) {
	if err != nil && r.failure == nil {
		r.fail(r.failureOf(err))
	}
}

// end composes the final answer, stores it if the run is in the store, and hands it over.
func (r *run) end() {
	r.closeVM()
	r.abort(errOver)
	answer := r.compose()
	if r.searched == nil {
		// A flood of runs that were refused at no cost must not push others' answers out.
		if r.ticket != nil {
			r.rt.results.remember(r.caller, answer, r.value, r.rt.options.KeepResults)
		}
		r.storeEnd(answer)
		r.record(answer)
	}
	r.leave(answer)
}

// leave frees all that the run holds in this process, and wakes the requests that wait for it.
func (r *run) leave(answer *Answer) {
	r.answer = answer
	r.rt.retire(r)
	if r.ticket != nil {
		r.ticket.release()
	}
	close(r.done)
}
