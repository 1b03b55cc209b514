// Package audit takes all that the runtime reports to the store and to the metrics, and loses none of it.
//
// A call that may write goes straight to the store, before it is sent (writes.go). Everything else
// waits in its tenant's queue, where its tokens are counted (queue.go), and then joins the batches
// that all tenants share (backlog.go). When either is full, new runs wait or are refused.
package audit

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"codemode/internal/store"
	"codemode/metrics"
	"codemode/runtime"
)

// closeTimeout bounds the last write.
const closeTimeout = 10 * time.Second

// Store is the part of *store.Store that a Log uses.
type Store interface {
	WriteHistory(ctx context.Context, batch *store.Batch) error
	Sync() error
	PruneHistory(ctx context.Context, before time.Time) error
	TrimHistory(ctx context.Context, maxBytes int64) error
	Shrink(ctx context.Context) error
	FilterHistory(ctx context.Context) error
}

// Options are a Log's surroundings. Only Store is required.
type Options struct {
	Store    Store
	Recorder *metrics.Recorder
	// Strict is asked when a write cannot be recorded. True makes the call wait for the store.
	Strict func() bool
	// Retention is how long the log is kept. Default: 30 days.
	Retention time.Duration
	Logger    *slog.Logger
}

// Log implements runtime.Auditor.
type Log struct {
	options Options
	backlog *backlog
	writes  chan write
	// stop ends the goroutines of background.
	stop       context.CancelFunc
	background sync.WaitGroup
	// queues holds a *queue for each tenant.
	queues sync.Map
}

var _ runtime.Auditor = (*Log)(nil)

// New returns a Log, which the caller closes after the Runtime and before the Store.
func New(options Options) *Log {
	if options.Recorder == nil {
		options.Recorder = metrics.NewRecorder(metrics.Options{})
	}
	if options.Strict == nil {
		options.Strict = func() bool { return false }
	}
	options.Logger = cmp.Or(options.Logger, slog.New(slog.DiscardHandler))
	options.Retention = cmp.Or(options.Retention, 30*24*time.Hour)
	ctx, stop := context.WithCancel(context.Background())
	l := &Log{options: options, backlog: newBacklog(options), writes: make(chan write, batchRows), stop: stop}
	l.background.Go(func() { l.commitWrites(ctx) })
	l.background.Go(func() { l.keepPruning(ctx) })
	l.background.Go(func() { l.keepFiltering(ctx) })
	return l
}

func (l *Log) queue(tenant string) *queue {
	found, ok := l.queues.Load(tenant)
	if !ok {
		found, _ = l.queues.LoadOrStore(tenant, &queue{backlog: l.backlog})
	}
	return found.(*queue)
}

// WaitForRoom implements runtime.Auditor. Whoever finds a queue full does its work.
func (l *Log) WaitForRoom(ctx context.Context, tenant string) error {
	if q := l.queue(tenant); q.full() {
		q.work()
	}
	if !l.backlog.full() {
		return nil
	}
	if l.Failing() || l.backlog.write(ctx) != nil {
		return fmt.Errorf("the store takes no writes, and %d MiB of the audit log wait for it; an operator must bring it back or make room on its disk", maxBacklog>>20)
	}
	return nil
}

// RecordCall implements runtime.Auditor.
func (l *Log) RecordCall(call runtime.AuditedCall) {
	report := reportOf(call)
	args, result := call.Record.Args, call.Record.Result
	size := rowSize + len(report.Args) + len(report.Error) + args.Uncounted() + result.Uncounted()
	l.queue(call.Run.Caller.Tenant).add(size, func(batch *store.Batch) {
		report.ArgTokens, report.ResultTokens = args.Count(), result.Count()
		batch.Calls = append(batch.Calls, report)
	})
}

// reportOf copies what the log keeps of a call.
func reportOf(call runtime.AuditedCall) store.CallReport {
	record := &call.Record
	return store.CallReport{Run: call.Run, Number: call.Number, Settled: call.Settled, CallRecord: store.CallRecord{
		Tool: toolID(record), At: call.Run.Started.Add(record.Start).UnixMilli(), Start: record.Start, Duration: record.Duration,
		Outcome: record.Outcome, Gate: record.Gate,
		Args:  string(call.Args[:min(len(call.Args), store.LongestCallText)]),
		Error: strings.Clone(call.Error[:min(len(call.Error), store.LongestCallText)]),
	}}
}

func toolID(call *metrics.Call) string {
	if call.Server == "" {
		return ""
	}
	return call.Server + "/" + call.Tool
}

// RecordRun implements runtime.Auditor.
func (l *Log) RecordRun(run *metrics.Run) {
	l.queue(run.Tenant).add(rowSize+len(run.Script)+len(run.Answer), func(batch *store.Batch) {
		totals, balance := l.options.Recorder.CountRun(run)
		batch.Runs = append(batch.Runs, store.RunReport{Totals: totals, Used: toolsUsed(run.Calls), Owner: run.Caller, RunRecord: store.RunRecord{
			ID: run.ID, Tenant: cmp.Or(run.Tenant, metrics.DefaultTenant), Caller: cmp.Or(run.Credential, run.Caller),
			User: run.User, UserName: run.UserName, Script: run.Script, Answer: run.Answer,
			Status: run.Status, Error: run.Error, Truncated: run.Truncated, Tokens: balance,
			Ended: run.Started.Add(run.Duration).UnixMilli(), Duration: run.Duration, CPU: run.CPU, Queue: run.Queue,
		}})
	})
}

func toolsUsed(calls []metrics.Call) (tools []string) {
	for i := range calls {
		if calls[i].Outcome == metrics.OutcomeOK {
			tools = append(tools, toolID(&calls[i]))
		}
	}
	slices.Sort(tools)
	return slices.Compact(tools)
}

// RecordSearch implements runtime.Auditor.
func (l *Log) RecordSearch(search metrics.Search) {
	l.addToTotals(search.Tenant, len(search.Request)+len(search.Answer), func() metrics.Totals { return l.options.Recorder.CountSearch(&search) })
}

// RecordEvent implements runtime.Auditor.
func (l *Log) RecordEvent(event metrics.Event) {
	l.addToTotals(event.Tenant, len(event.Request)+len(event.Answer), func() metrics.Totals { return l.options.Recorder.CountEvent(&event) })
}

func (l *Log) addToTotals(tenant string, size int, count func() metrics.Totals) {
	at := time.Now()
	l.queue(tenant).add(rowSize+size, func(batch *store.Batch) {
		batch.Totals.Add(cmp.Or(tenant, metrics.DefaultTenant), at, count())
	})
}

// Count returns once the metrics hold all that was reported before it, or when ctx ends.
func (l *Log) Count(ctx context.Context) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		var counting sync.WaitGroup
		for _, q := range l.queues.Range {
			counting.Go(q.(*queue).work)
		}
		counting.Wait()
	}()
	select {
	case <-done:
	case <-ctx.Done():
	}
}

// Flush returns once all that was reported before it is counted and stored.
func (l *Log) Flush(ctx context.Context) error {
	l.Count(ctx)
	return cmp.Or(l.backlog.write(ctx), ctx.Err())
}

// Failing reports whether the last write of the log failed.
func (l *Log) Failing() bool { return l.backlog.failing.Load() }

// Close stores what is left.
func (l *Log) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	err := l.Flush(ctx)
	l.backlog.close()
	l.stop()
	l.background.Wait()
	return err
}
