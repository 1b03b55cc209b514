// Package runtime carries out one run: it prepares the source, drives the event loop, shapes the
// output, and parks and resumes a run that outlives its request.
package runtime

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"codemode/jsengine"
	"codemode/metrics"
	"codemode/proxy"
)

//go:embed prelude.js
var prelude string

// Options are a Runtime's surroundings. Hub and Store are required, and outlive the Runtime.
type Options struct {
	Hub   *proxy.Hub
	Store Store
	// CacheDir holds the compiled engine, which makes later starts fast.
	CacheDir  string
	Audit     Auditor
	Tokenizer *metrics.Tokenizer
	Logger    *slog.Logger
	Capacity  Capacity
	// Limits is asked at each request, so that a new configuration holds for the next run.
	Limits func(tenant string) Limits
	// KeepResults is how long a cut value and a long run's answer can be fetched. Default: 24 hours.
	KeepResults time.Duration
	// Definitions returns the always-on text that a caller pays for. Only metrics use it.
	Definitions func(proxy.Caller) string
}

// Runtime carries out runs. It is safe for concurrent use. Its methods report every failure in the
// Answer, written for the model that must act on it.
type Runtime struct {
	options   Options
	engine    *jsengine.Engine
	ledger    *ledger
	leases    *leases
	results   *results
	untrimmed untrimmed
	// waiting counts the live runs that are not using the CPU.
	waiting atomic.Int64

	mu     sync.Mutex
	live   map[string]*run
	upkeep *time.Timer
	closed bool
}

// New returns at once, and compiles the engine in the background. The caller closes the Runtime.
func New(options Options) *Runtime {
	if options.Tokenizer == nil {
		options.Tokenizer = metrics.NewTokenizer()
	}
	if options.Logger == nil {
		options.Logger = slog.New(slog.DiscardHandler)
	}
	if options.Limits == nil {
		options.Limits = func(string) Limits { return Limits{} }
	}
	options.KeepResults = cmp.Or(options.KeepResults, 24*time.Hour)
	rt := &Runtime{
		options:   options,
		engine:    jsengine.New(jsengine.Options{CacheDir: options.CacheDir, Prelude: prelude}),
		ledger:    newLedger(options.Capacity.withDefaults()),
		leases:    newLeases(options.Store, options.Logger),
		results:   newResults(options.Store, options.Logger),
		live:      map[string]*run{},
		untrimmed: untrimmed{bytes: map[string]int64{}},
	}
	rt.scheduleUpkeep(firstUpkeep)
	return rt
}

// Ready waits until scripts can run, and returns why they cannot.
func (rt *Runtime) Ready(ctx context.Context) error { return rt.engine.Ready(ctx) }

// Execute runs a script. If ctx ends before the first answer, so do the script and its calls.
func (rt *Runtime) Execute(ctx context.Context, request Request) *Answer {
	r := rt.newRun(newRunID(), request)
	r.Code = request.Code
	return rt.start(ctx, request, r, r.beginScript)
}

// CallTool calls one tool, named as "server/tool", as a run of its own: gates, approvals, limits and
// the budget hold as they do for a script.
func (rt *Runtime) CallTool(ctx context.Context, request Request, toolID string, args json.RawMessage) *Answer {
	r := rt.newRun(newRunID(), request)
	r.Code, r.Direct = string(args), true
	server, tool, _ := strings.Cut(toolID, "/")
	return rt.start(ctx, request, r, func() error {
		_, err := r.enqueue(&call{Server: server, Name: tool, Args: args})
		return err
	})
}

// start admits a new run, sets it going on a goroutine of its own, and waits for its first answer.
func (rt *Runtime) start(ctx context.Context, request Request, r *run, begin func() error) *Answer {
	w := newWait(ctx, request, r.limits)
	defer w.close()
	if refusal := r.admit(ctx, admission{fresh: true}); refusal != nil {
		r.fail(refusal)
		r.end()
		return r.answer
	}
	rt.launch(r, begin)
	answer := rt.await(w, r)
	if answer == nil {
		return rt.cancel(context.WithoutCancel(ctx), request.Caller, r.id)
	}
	rt.recordExchange(request.Caller, "", "", answer)
	return answer
}

func (rt *Runtime) launch(r *run, begin func() error) {
	rt.mu.Lock()
	rt.live[r.id] = r
	if rt.closed {
		r.abort(errShutdown)
	}
	rt.mu.Unlock()
	go r.carryOut(begin)
}

// retire forgets a run that has ended or parked. Its successor may already be live under its id.
func (rt *Runtime) retire(r *run) {
	rt.mu.Lock()
	defer rt.mu.Unlock()
	if rt.live[r.id] == r {
		delete(rt.live, r.id)
	}
}

// liveRun returns the caller's run if this process is carrying it out.
func (rt *Runtime) liveRun(caller proxy.Caller, id string) *run {
	rt.mu.Lock()
	defer rt.mu.Unlock()
	if r := rt.live[id]; r != nil && sameCaller(r.caller, caller) {
		return r
	}
	return nil
}

func sameCaller(a, b proxy.Caller) bool { return a.Tenant == b.Tenant && a.ID == b.ID }

// CancelAll ends the caller's runs in this process, and does not wait for them.
func (rt *Runtime) CancelAll(caller proxy.Caller) {
	rt.mu.Lock()
	defer rt.mu.Unlock()
	for _, r := range rt.live {
		if sameCaller(r.caller, caller) {
			r.abort(errCancelled)
		}
	}
}

// Stats is the load of a process.
type Stats struct {
	// Running runs have work for the CPU, Waiting ones wait for tools or timers, and Queued ones
	// wait for memory.
	Running, Waiting, Queued   int
	MemoryUsed, MemoryCapacity int64
	IdleEngines                int
}

// Stats returns the present load.
func (rt *Runtime) Stats() Stats {
	stats := rt.ledger.stats()
	stats.Waiting = min(int(rt.waiting.Load()), stats.Running)
	stats.Running -= stats.Waiting
	stats.IdleEngines = rt.engine.Idle()
	return stats
}

// Drain refuses new runs as busy, and waits for those under way. When ctx ends, it ends them as
// interrupted. It returns once their answers are stored.
func (rt *Runtime) Drain(ctx context.Context) {
	idle := rt.ledger.drain()
	select {
	case <-idle:
	case <-ctx.Done():
	}
	rt.mu.Lock()
	rt.closed = true
	rt.upkeep.Stop()
	for _, r := range rt.live {
		r.abort(errShutdown)
	}
	rt.mu.Unlock()
	<-idle
	rt.leases.close()
}

// Close is Drain with no time to wait, after which it frees the engine.
func (rt *Runtime) Close() error {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	rt.Drain(ctx)
	return rt.engine.Close()
}

func storeContext() (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.Background(), storePatience)
}
