// Package admission decides which runs may start, and keeps the account of each one's memory and CPU time.
package admission

import (
	"context"
	"math"
	"runtime"
	"slices"
	"sync"
	"time"

	"codemode/jsengine"
	"codemode/runtime/internal/answer"

	"golang.org/x/time/rate"
)

const (
	// baseMemory is what a run is charged before its heap grows: the engine's image and the loop.
	baseMemory = 2 << 20
	// memoryShare is how many times the free memory a tenant may hold. A tenant alone gets seven
	// eighths of the ceiling, and however many are greedy, some is left for the next.
	memoryShare = 7
	// queuePatience is how long a run waits for memory before it is refused.
	queuePatience = 10 * time.Second
)

// The refusals that do not depend on a tenant's limits.
var (
	errDraining = answer.Failf(answer.CodeBusy, "Busy: this server is shutting down. Nothing was run. Retry in 1 s.")
	errNoMemory = answer.Failf(answer.CodeBusy, "Busy: the server has no memory free for another run (capacity.memory). "+
		"Nothing was run. Retry in 5 s.")
)

func tooMany(limit int) *answer.Failure {
	return answer.Failf(answer.CodeBusy, "Busy: %d runs are already under way, which is the limit (limits.runs). "+
		"Nothing was run. Retry in 1 s, or cancel one of them.", limit)
}

func tooOften(limit int, wait time.Duration) *answer.Failure {
	return answer.Failf(answer.CodeBusy, "Busy: the limit is %d runs a minute (limits.rate). Nothing was run. "+
		"Retry in %.0f s, and do more in each script.", limit, math.Ceil(wait.Seconds()))
}

// Ledger decides which runs may start and grow, by their tenant's quotas and the process's capacity.
type Ledger struct {
	capacity int64
	places   int
	// shared is nil if the process has no replicas.
	shared *Quotas

	mu              sync.Mutex
	memory, results int64
	runs            int
	tenants         map[string]*tenant
	queue           []*Account
	// reservations wait for room for a result, oldest first.
	reservations []*reservation
	// idle is nil until the ledger drains, and is closed when no run is left.
	idle chan struct{}
}

// tenant is what one tenant holds.
type tenant struct {
	runs, queued int
	// results is the part of memory that is reserved for results in flight.
	memory, results int64
	rate            *rate.Limiter
	// searches holds a value for each search under way.
	searches chan struct{}
}

// Request asks to start or to continue a run.
type Request struct {
	Tenant string
	// Runs and Rate are the tenant's limits. Zero means none. A run that continues has no Rate.
	Runs, Rate int
	CPU        *jsengine.Account
	// Heap is memory that the run is known to need at once.
	Heap int64
	// Patience shortens the wait for memory.
	Patience time.Duration
}

// Stats is how full a Ledger is.
type Stats struct {
	Runs, Queued     int
	Memory, Capacity int64
}

// NewLedger returns a Ledger for so many bytes, in which so many runs may wait to start. shared may be nil.
func NewLedger(memory int64, queue int, shared *Quotas) *Ledger {
	return &Ledger{capacity: memory, places: queue, shared: shared, tenants: map[string]*tenant{}}
}

// Admit returns the run's Account, which the caller must release. It waits a short while for memory.
func (l *Ledger) Admit(ctx context.Context, request Request) (*Account, *answer.Failure) {
	if l.shared == nil || request.Runs == 0 && request.Rate == 0 {
		return l.admitHere(ctx, request)
	}
	if refusal := l.shared.enter(request); refusal != nil {
		return nil, refusal
	}
	if ctx.Err() != nil { // It may have waited.
		l.shared.leave(request.Tenant)
		return nil, answer.ErrCancelled
	}
	a, refusal := l.admitHere(ctx, request)
	if refusal != nil {
		l.shared.leave(request.Tenant)
		return nil, refusal
	}
	a.leaveShared = func() { l.shared.leave(request.Tenant) }
	return a, nil
}

// admitHere holds a run to the limits within this process, which also hold while the store is down.
func (l *Ledger) admitHere(ctx context.Context, request Request) (*Account, *answer.Failure) {
	a, refusal := l.enter(request)
	if refusal != nil || a.verdict == nil {
		return a, refusal
	}
	patience := time.NewTimer(min(queuePatience, request.Patience))
	defer patience.Stop()
	select {
	case refusal = <-a.verdict:
	case <-patience.C:
		refusal = l.leaveQueue(a, errNoMemory)
	case <-ctx.Done():
		refusal = l.leaveQueue(a, answer.ErrCancelled)
	}
	if refusal != nil {
		return nil, refusal
	}
	return a, nil
}

func (l *Ledger) enter(request Request) (*Account, *answer.Failure) {
	l.mu.Lock()
	defer l.mu.Unlock()
	owner := l.tenant(request.Tenant)
	a := &Account{ledger: l, tenant: owner, memory: baseMemory + request.Heap, spare: request.Heap, Account: request.CPU}
	mustWait := owner.queued > 0 || !l.hasRoom(a)
	switch {
	case l.idle != nil:
		return nil, errDraining
	case request.Runs > 0 && owner.runs+owner.queued >= request.Runs:
		return nil, tooMany(request.Runs)
	case mustWait && owner.queued >= l.places-len(l.queue):
		// A tenant may queue only as many runs as there are places left, so never all of them.
		return nil, errNoMemory
	}
	if request.Rate > 0 {
		if wait := owner.takeTurn(request.Rate); wait > 0 {
			return nil, tooOften(request.Rate, wait)
		}
	}
	if mustWait {
		a.verdict = make(chan *answer.Failure, 1)
		l.queue = append(l.queue, a)
		owner.queued++
	} else {
		l.seat(a)
	}
	return a, nil
}

// tenant is called with the mutex held.
func (l *Ledger) tenant(name string) *tenant {
	if l.tenants[name] == nil {
		l.tenants[name] = &tenant{searches: make(chan struct{}, runtime.GOMAXPROCS(0))}
	}
	return l.tenants[name]
}

// Search does the work of a search that is no run, unless ctx ends first. A tenant has at most one
// under way for each core, so a flood of them delays its own searches, and hardly its neighbours.
func (l *Ledger) Search(ctx context.Context, tenant string, work func()) error {
	l.mu.Lock()
	searches := l.tenant(tenant).searches
	l.mu.Unlock()
	select {
	case searches <- struct{}{}:
		defer func() { <-searches }()
		work()
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// takeTurn counts a run against the rate, or returns how long it is until the next may start.
func (owner *tenant) takeTurn(perMinute int) time.Duration {
	if owner.rate == nil || owner.rate.Burst() != perMinute {
		owner.rate = rate.NewLimiter(rate.Limit(perMinute)/60, perMinute)
	}
	now := time.Now()
	turn := owner.rate.ReserveN(now, 1)
	wait := turn.DelayFrom(now)
	if wait > 0 {
		turn.CancelAt(now)
	}
	return wait
}

// hasRoom keeps some memory back from new runs, so that those under way can still grow.
func (l *Ledger) hasRoom(a *Account) bool {
	return l.runs == 0 || l.fits(a.tenant, a.memory+l.capacity/16)
}

func (l *Ledger) fits(owner *tenant, bytes int64) bool {
	return owner.memory+bytes <= memoryShare*(l.capacity-l.memory-bytes)
}

func (l *Ledger) seat(a *Account) {
	l.runs++
	a.tenant.runs++
	l.charge(a.tenant, a.memory)
}

func (l *Ledger) charge(owner *tenant, bytes int64) {
	l.memory += bytes
	owner.memory += bytes
}

// leaveQueue gives up waiting. It returns nil if the run was admitted meanwhile.
func (l *Ledger) leaveQueue(a *Account, why *answer.Failure) *answer.Failure {
	l.mu.Lock()
	l.review(func(queued *Account) (bool, *answer.Failure) { return queued == a, why })
	l.mu.Unlock()
	return <-a.verdict
}

// review goes through the queue in order, and admits or refuses the runs that decide settles.
func (l *Ledger) review(decide func(*Account) (settled bool, refusal *answer.Failure)) {
	l.queue = slices.DeleteFunc(l.queue, func(a *Account) bool {
		settled, refusal := decide(a)
		if settled {
			a.tenant.queued--
			if refusal == nil {
				l.seat(a)
			}
			a.verdict <- refusal
		}
		return settled
	})
}

// Drain refuses all further runs, and returns a channel that is closed once none is left.
func (l *Ledger) Drain() <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.idle == nil {
		l.idle = make(chan struct{})
		l.review(func(*Account) (bool, *answer.Failure) { return true, errDraining })
		if l.runs == 0 {
			close(l.idle)
		}
	}
	return l.idle
}

// Close tells the other replicas that this one has no runs left.
func (l *Ledger) Close() {
	if l.shared != nil {
		l.shared.close()
	}
}

// Stats returns the present load.
func (l *Ledger) Stats() Stats {
	l.mu.Lock()
	defer l.mu.Unlock()
	return Stats{Runs: l.runs, Queued: len(l.queue), Memory: l.memory, Capacity: l.capacity}
}
