package runtime

import (
	"context"
	"math"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

const (
	// baseMemory is what a run is charged before its heap grows: the engine's image and the loop.
	baseMemory = 2 << 20
	// preparingCost is about how many bytes each byte of a script takes while it is prepared.
	preparingCost = 48
	// memoryShare is how many times the free memory a tenant may hold. A tenant alone gets seven
	// eighths of the ceiling, and however many are greedy, some is left for the next.
	memoryShare = 7
	// queuePatience is how long a run waits for memory before it is refused.
	queuePatience = 10 * time.Second
)

// ledger decides which runs may start and grow, by their tenant's quotas and the process's capacity.
type ledger struct {
	capacity Capacity

	mu       sync.Mutex
	memory   int64
	runs     int
	accounts map[string]*account
	queue    []*ticket
	// idle is nil until the ledger drains, and is closed when no run is left.
	idle chan struct{}
}

// account is what one tenant holds.
type account struct {
	runs, queued int
	memory       int64
	rate         *rate.Limiter
}

// admission is a request to start or to continue a run.
type admission struct {
	// fresh is set for a new run, which counts against the tenant's rate.
	fresh bool
	// heap is memory that the run is known to need at once.
	heap int64
}

// ticket is one run's place in the ledger.
type ticket struct {
	ledger  *ledger
	account *account
	// memory is charged to the account, and spare is the part of it that the run has not used yet.
	memory, spare int64
	// verdict takes a queued ticket's refusal, or nil once it is admitted.
	verdict chan *failure
	// released stops the calls that outlast their run from being charged to it.
	released bool
}

func newLedger(capacity Capacity) *ledger {
	return &ledger{capacity: capacity, accounts: map[string]*account{}}
}

// admit returns a ticket, which the caller must release. It waits a short while for memory.
func (l *ledger) admit(ctx context.Context, tenant string, limits Limits, want admission) (*ticket, *failure) {
	t, refusal := l.enter(tenant, limits, want)
	if refusal != nil || t.verdict == nil {
		return t, refusal
	}
	patience := time.NewTimer(min(queuePatience, limits.Reply))
	defer patience.Stop()
	select {
	case refusal = <-t.verdict:
	case <-patience.C:
		refusal = l.leaveQueue(t, errNoMemory)
	case <-ctx.Done():
		refusal = l.leaveQueue(t, errCancelled)
	}
	if refusal != nil {
		return nil, refusal
	}
	return t, nil
}

func (l *ledger) enter(tenant string, limits Limits, want admission) (*ticket, *failure) {
	l.mu.Lock()
	defer l.mu.Unlock()
	a := l.accounts[tenant]
	if a == nil {
		a = &account{}
		l.accounts[tenant] = a
	}
	t := &ticket{ledger: l, account: a, memory: baseMemory + want.heap, spare: want.heap}
	mustWait := a.queued > 0 || !l.hasRoom(t)
	switch {
	case l.idle != nil:
		return nil, errDraining
	case limits.Runs > 0 && a.runs+a.queued >= limits.Runs:
		return nil, failf(CodeBusy, "Busy: %d runs are already under way, which is the limit (limits.runs). "+
			"Nothing was run. Retry in 1 s, or cancel one of them.", limits.Runs)
	case mustWait && a.queued >= l.capacity.Queue-len(l.queue):
		// A tenant may queue only as many runs as there are places left, so never all of them.
		return nil, errNoMemory
	}
	if want.fresh && limits.Rate > 0 {
		if wait := a.takeTurn(limits.Rate); wait > 0 {
			return nil, failf(CodeBusy, "Busy: the limit is %d runs a minute (limits.rate). Nothing was run. "+
				"Retry in %.0f s, and do more in each script.", limits.Rate, math.Ceil(wait.Seconds()))
		}
	}
	if mustWait {
		t.verdict = make(chan *failure, 1)
		l.queue = append(l.queue, t)
		a.queued++
	} else {
		l.seat(t)
	}
	return t, nil
}

// takeTurn counts a run against the rate, or returns how long it is until the next may start.
func (a *account) takeTurn(perMinute int) time.Duration {
	if a.rate == nil || a.rate.Burst() != perMinute {
		a.rate = rate.NewLimiter(rate.Limit(perMinute)/60, perMinute)
	}
	now := time.Now()
	turn := a.rate.ReserveN(now, 1)
	wait := turn.DelayFrom(now)
	if wait > 0 {
		turn.CancelAt(now)
	}
	return wait
}

// hasRoom keeps some memory back from new runs, so that those under way can still grow.
func (l *ledger) hasRoom(t *ticket) bool {
	return l.runs == 0 || l.fits(t.account, t.memory+l.capacity.Memory/16)
}

func (l *ledger) fits(a *account, bytes int64) bool {
	return a.memory+bytes <= memoryShare*(l.capacity.Memory-l.memory-bytes)
}

func (l *ledger) seat(t *ticket) {
	l.runs++
	t.account.runs++
	l.charge(t.account, t.memory)
}

func (l *ledger) charge(a *account, bytes int64) {
	l.memory += bytes
	a.memory += bytes
}

// leaveQueue gives up waiting. It returns nil if the ticket was admitted meanwhile.
func (l *ledger) leaveQueue(t *ticket, why *failure) *failure {
	l.mu.Lock()
	l.review(func(queued *ticket) (bool, *failure) { return queued == t, why })
	l.mu.Unlock()
	return <-t.verdict
}

// review goes through the queue in order, and admits or refuses the tickets that decide settles.
func (l *ledger) review(decide func(*ticket) (settled bool, refusal *failure)) {
	l.queue = slices.DeleteFunc(l.queue, func(t *ticket) bool {
		settled, refusal := decide(t)
		if settled {
			t.account.queued--
			if refusal == nil {
				l.seat(t)
			}
			t.verdict <- refusal
		}
		return settled
	})
}

// drain refuses all further runs, and returns a channel that is closed once none is left.
func (l *ledger) drain() <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.idle == nil {
		l.idle = make(chan struct{})
		l.review(func(*ticket) (bool, *failure) { return true, errDraining })
		if l.runs == 0 {
			close(l.idle)
		}
	}
	return l.idle
}

func (l *ledger) stats() Stats {
	l.mu.Lock()
	defer l.mu.Unlock()
	return Stats{Running: l.runs, Queued: len(l.queue), MemoryUsed: l.memory, MemoryCapacity: l.capacity.Memory}
}

// grow charges more memory to the run, if there is room for it.
func (t *ticket) grow(bytes int64) bool {
	l := t.ledger
	l.mu.Lock()
	defer l.mu.Unlock()
	if more := bytes - t.spare; more > 0 {
		if t.released || !l.fits(t.account, more) {
			return false
		}
		l.charge(t.account, more)
		t.memory += more
	}
	t.spare = max(t.spare-bytes, 0)
	return true
}

// shrink gives back memory that grow has charged.
func (t *ticket) shrink(bytes int64) {
	l := t.ledger
	l.mu.Lock()
	defer l.mu.Unlock()
	l.charge(t.account, -bytes)
	t.memory -= bytes
}

func (t *ticket) release() {
	l := t.ledger
	l.mu.Lock()
	defer l.mu.Unlock()
	t.released = true
	l.runs--
	t.account.runs--
	l.charge(t.account, -t.memory)
	l.review(func(next *ticket) (bool, *failure) { return l.hasRoom(next), nil })
	if l.idle != nil && l.runs == 0 {
		close(l.idle)
	}
}
