// Package runtime carries out runs. It joins the parts that do the work:
//
//   - internal/admission decides whether a run may start, and keeps its account;
//   - internal/script runs the script, and internal/calls sends and records its calls;
//   - internal/durable stores a run that is long or waits for approval;
//   - internal/answer writes what the agent reads, and internal/kept serves it again.
package runtime

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"

	"codemode/catalog"
	"codemode/jsengine"
	"codemode/metrics"
	"codemode/proxy"
	"codemode/proxy/downstream"
	"codemode/runtime/internal/admission"
	"codemode/runtime/internal/answer"
	"codemode/runtime/internal/calls"
	"codemode/runtime/internal/durable"
	"codemode/runtime/internal/kept"
	"codemode/runtime/internal/script"
)

// Options are a Runtime's surroundings. Hub and Store are required, and outlive the Runtime.
type Options struct {
	Hub   *proxy.Hub
	Store Store
	Audit Auditor
	// Quotas makes Limits.Runs and Limits.Rate hold for all Runtimes that share it. It may be nil.
	Quotas QuotaStore
	// CacheDir holds the compiled engine, which makes later starts fast.
	CacheDir  string
	Tokenizer *metrics.Tokenizer
	Logger    *slog.Logger
	Capacity  Capacity
	// Tracer makes the spans of searches, runs and calls. Without one, a trace is only passed on.
	Tracer trace.Tracer
	// Limits is asked at each request, so that a new configuration holds for the next run.
	Limits func(tenant string) Limits
	// KeepResults is how long a kept value and a long run's answer can be fetched. Default: 24 hours.
	KeepResults time.Duration
	// Definitions returns the always-on text that a caller pays for, once it has used some more tools.
	// Only metrics use it.
	Definitions func(caller proxy.Caller, used ...string) string
	// Command returns the command line that a caller is told for words such as "approvals approve ID".
	Command func(caller proxy.Caller, words string) string
	// TailorQuery adds what else is known of a caller to a search. It may be nil.
	TailorQuery func(context.Context, proxy.Caller, *catalog.Query)
	// Now is the clock of leases and approvals. Default: time.Now.
	Now func() time.Time
}

func (o Options) withDefaults() Options {
	if o.Audit == nil {
		o.Audit = noAudit{}
	}
	if o.Tokenizer == nil {
		o.Tokenizer = metrics.NewTokenizer()
	}
	if o.Limits == nil {
		o.Limits = func(string) Limits { return Limits{} }
	}
	if o.Definitions == nil {
		o.Definitions = func(proxy.Caller, ...string) string { return "" }
	}
	if o.Command == nil {
		o.Command = func(_ proxy.Caller, words string) string { return "codemode " + words }
	}
	if o.Tracer == nil {
		o.Tracer = noop.Tracer{}
	}
	if o.Now == nil {
		o.Now = time.Now
	}
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	o.KeepResults = cmp.Or(o.KeepResults, 24*time.Hour)
	o.Capacity = o.Capacity.withDefaults()
	return o
}

// Runtime carries out runs. It is safe for concurrent use. Its methods report every failure in the
// Answer, written for the model that must act on it.
type Runtime struct {
	options Options
	engine  *jsengine.Engine
	ledger  *admission.Ledger
	stored  *durable.Runs
	results *kept.Results
	// waiting counts the live runs that are not using the CPU.
	waiting atomic.Int64

	mu     sync.Mutex
	live   map[string]*run
	closed bool
}

// New returns at once, and compiles the engine in the background. The caller closes the Runtime.
func New(options Options) *Runtime {
	options = options.withDefaults()
	var shared *admission.Quotas
	if options.Quotas != nil {
		shared = admission.NewQuotas(options.Quotas, options.Logger)
	}
	rt := &Runtime{
		options: options,
		engine:  jsengine.New(jsengine.Options{CacheDir: options.CacheDir, Prelude: script.Prelude()}),
		ledger:  admission.NewLedger(options.Capacity.Memory, options.Capacity.Queue, shared),
		results: kept.New(options.Store, options.KeepResults, options.Logger),
		live:    map[string]*run{},
	}
	rt.stored = durable.New(durable.Options{
		Store: options.Store, Now: options.Now, Keep: options.KeepResults, Logger: options.Logger,
		Quota: func(tenant string) int64 { return rt.limitsOf(tenant).Kept },
	})
	rt.stored.StartUpkeep(func(stored *durable.Stored) error {
		_, err := rt.endStored(Request{Caller: stored.Owner()}, stored, stored.Failure())
		return err
	})
	return rt
}

func (rt *Runtime) limitsOf(tenant string) Limits { return rt.options.Limits(tenant).withDefaults() }

// Ready waits until scripts can run, and returns why they cannot.
func (rt *Runtime) Ready(ctx context.Context) error { return rt.engine.Ready(ctx) }

// Execute runs a script. If ctx ends before the first answer, so do the script and its calls.
func (rt *Runtime) Execute(ctx context.Context, request Request) *Answer {
	return rt.start(ctx, request, durable.Journal{Code: request.Code}, func(r *run) *answer.Failure {
		r.script.Start(request.Code)
		return nil
	})
}

// CallTool calls one tool, named as "server/tool", as a run of its own: gates, approvals, limits and
// the budget hold as they do for a script.
func (rt *Runtime) CallTool(ctx context.Context, request Request, toolID string, args json.RawMessage) *Answer {
	server, tool, _ := strings.Cut(toolID, "/")
	if rt.options.Hub.View(request.Caller).HasScripts(server) {
		return rt.start(ctx, request, durable.Journal{Code: string(args)}, func(r *run) *answer.Failure {
			r.script.StartCall(server, tool, args)
			return nil
		})
	}
	return rt.start(ctx, request, durable.Journal{Code: string(args), Direct: true}, func(r *run) *answer.Failure {
		_, failure := r.calls.Add(&calls.Call{Server: server, Name: tool, Args: args})
		return failure
	})
}

// CheckSaved says why a saved script does not compile, or is nil. It runs none of the script,
// and does not count towards limits.rate.
func (rt *Runtime) CheckSaved(ctx context.Context, caller proxy.Caller, source string) error {
	s := rt.newSubject(durable.NewID(), Request{Caller: caller})
	s.limits.Rate = 0
	r, failure := s.admit(ctx, durable.Journal{Started: time.Now()}, nil)
	if failure != nil {
		return fmt.Errorf("not checked: %w", failure)
	}
	defer r.close()
	return r.script.CheckSaved(&downstream.Script{Source: source})
}

// start admits a new run, sets it going on a goroutine of its own, and waits for its first answer.
func (rt *Runtime) start(ctx context.Context, request Request, journal durable.Journal, begin func(*run) *answer.Failure) *Answer {
	journal.Started, journal.Conversation = time.Now(), request.Conversation
	s := rt.newSubject(durable.NewID(), request)
	w := newWaiter(ctx, request, s.limits.Reply)
	defer w.close()
	if rt.options.Audit.WaitForRoom(ctx, request.Caller.Tenant) != nil {
		return answer.Refusal(s.id, errAuditBehind)
	}
	r, failure := s.admit(ctx, journal, nil)
	if failure != nil {
		refusal := answer.Refusal(s.id, failure)
		s.report(journal, refusal, time.Now())
		return refusal
	}
	rt.enlist(r)
	go r.carryOut(begin)
	first := rt.await(w, r)
	if first == nil {
		return rt.cancel(context.WithoutCancel(ctx), request.Caller, r.id)
	}
	rt.countExchange(request.Caller, "", "", first)
	return first
}

// enlist makes a run one of those that this process is carrying out.
func (rt *Runtime) enlist(r *run) {
	rt.mu.Lock()
	defer rt.mu.Unlock()
	rt.live[r.id] = r
	if rt.closed {
		r.Abort(answer.ErrShutdown)
	}
}

// retire forgets a run that has ended or parked. If it was resumed at once, another has its id already.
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
	if r := rt.live[id]; r != nil && durable.SameCaller(r.request.Caller, caller) {
		return r
	}
	return nil
}

// CancelAll ends the runs in this process that came with the caller's key, and does not wait for them.
func (rt *Runtime) CancelAll(caller proxy.Caller) {
	rt.mu.Lock()
	defer rt.mu.Unlock()
	for _, r := range rt.live {
		if durable.SameCaller(r.request.Caller, caller) && r.request.Caller.Key == caller.Key {
			r.Abort(answer.ErrCancelled)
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
	load := rt.ledger.Stats()
	waiting := min(int(rt.waiting.Load()), load.Runs)
	return Stats{
		Running: load.Runs - waiting, Waiting: waiting, Queued: load.Queued,
		MemoryUsed: load.Memory, MemoryCapacity: load.Capacity, IdleEngines: rt.engine.Idle(),
	}
}

// Drain refuses new runs as busy, and waits for those under way. When ctx ends, it ends them as
// interrupted. It returns once their answers are stored.
func (rt *Runtime) Drain(ctx context.Context) {
	idle := rt.ledger.Drain()
	select {
	case <-idle:
	case <-ctx.Done():
	}
	rt.mu.Lock()
	rt.closed = true
	for _, r := range rt.live {
		r.Abort(answer.ErrShutdown)
	}
	rt.mu.Unlock()
	<-idle
	rt.ledger.Close()
	rt.stored.Close()
}

// Close is Drain with no time to wait, after which it frees the engine.
func (rt *Runtime) Close() error {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	rt.Drain(ctx)
	return rt.engine.Close()
}
