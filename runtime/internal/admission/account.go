package admission

import (
	"context"
	"slices"
	"sync"

	"codemode/jsengine"
	"codemode/runtime/internal/answer"
)

// ErrOutgrewServer ends a run that Grow has refused.
var ErrOutgrewServer = answer.Failf(answer.CodeBusy, "Busy: the script needed more memory than the server has free (capacity.memory), "+
	"and was stopped. Retry in 5 s, or hold less data at once.")

// Account is what one run is charged, in memory and in CPU time. It is safe for concurrent use.
type Account struct {
	// Account holds the CPU time.
	*jsengine.Account
	ledger *Ledger
	tenant *tenant
	// verdict takes a queued run's refusal, or nil once it is admitted.
	verdict chan *answer.Failure
	// leaveShared is set if the run counts on other replicas too.
	leaveShared func()

	// The ledger's mutex guards these four. Of memory, spare has not been used yet, and results
	// is reserved for results in flight.
	memory, spare, results int64
	// closed keeps the calls that outlast their run from being charged to it.
	closed bool

	computing sync.Mutex
}

// Grow charges more memory to the run, if there is room for it.
func (a *Account) Grow(bytes int64) bool {
	l := a.ledger
	l.mu.Lock()
	defer l.mu.Unlock()
	if more := bytes - a.spare; more > 0 {
		if a.closed || !l.fits(a.tenant, more) {
			return false
		}
		l.charge(a.tenant, more)
		a.memory += more
	}
	a.spare = max(a.spare-bytes, 0)
	return true
}

// Shrink gives back memory that Grow has charged.
func (a *Account) Shrink(bytes int64) {
	l := a.ledger
	l.mu.Lock()
	defer l.mu.Unlock()
	if !a.closed {
		l.charge(a.tenant, -bytes)
		a.memory -= bytes
		l.shareOut()
	}
}

// Close gives back all that the run holds.
func (a *Account) Close() {
	if a.leaveShared != nil {
		a.leaveShared()
	}
	l := a.ledger
	l.mu.Lock()
	defer l.mu.Unlock()
	a.addResults(-a.results)
	l.charge(a.tenant, -a.memory)
	a.closed = true
	l.runs--
	a.tenant.runs--
	l.shareOut()
	if l.idle != nil && l.runs == 0 {
		close(l.idle)
	}
}

// reservation is a call that waits for room for its result.
type reservation struct {
	account *Account
	bytes   int64
	granted chan struct{}
}

// Reserve waits until there is room for a result that is about to be read.
func (a *Account) Reserve(ctx context.Context, bytes int64) error {
	l := a.ledger
	wanted := &reservation{a, bytes, make(chan struct{})}
	l.mu.Lock()
	l.reservations = append(l.reservations, wanted)
	l.grantReservations()
	l.mu.Unlock()
	select {
	case <-wanted.granted:
		return nil
	case <-ctx.Done():
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	at := slices.Index(l.reservations, wanted)
	if at < 0 {
		return nil
	}
	l.reservations = slices.Delete(l.reservations, at, at+1)
	l.grantReservations()
	return context.Cause(ctx)
}

// Release gives back memory that Reserve has granted.
func (a *Account) Release(bytes int64) {
	l := a.ledger
	l.mu.Lock()
	defer l.mu.Unlock()
	a.addResults(-bytes)
	l.shareOut()
}

// shareOut gives memory that has come free to the results that wait for it, and then to queued runs.
func (l *Ledger) shareOut() {
	l.grantReservations()
	l.review(func(next *Account) (bool, *answer.Failure) { return l.hasRoom(next), nil })
}

func (a *Account) addResults(bytes int64) {
	if a.closed {
		return
	}
	a.ledger.charge(a.tenant, bytes)
	a.ledger.results += bytes
	a.tenant.results += bytes
	a.results += bytes
	a.memory += bytes
}

// grantReservations serves each tenant's calls in order. Results may fill half of the capacity and
// one tenant's a quarter, which leaves the scripts room to take them. One result is always let
// through, or a call could wait for ever.
func (l *Ledger) grantReservations() {
	var waiting []*tenant
	l.reservations = slices.DeleteFunc(l.reservations, func(r *reservation) bool {
		owner := r.account.tenant
		fits := l.results+r.bytes <= l.capacity/2 && l.fits(owner, r.bytes) &&
			(owner.results == 0 || owner.results+r.bytes <= l.capacity/4)
		if slices.Contains(waiting, owner) {
			return false
		}
		if l.results > 0 && !fits {
			waiting = append(waiting, owner)
			return false
		}
		r.account.addResults(r.bytes)
		close(r.granted)
		return true
	})
}

// Compute is Work for a run's calls. A run does one piece at a time, so that it passes its limit by one at most.
func (a *Account) Compute(ctx context.Context, work func(context.Context)) error {
	a.computing.Lock()
	defer a.computing.Unlock()
	return a.Work(ctx, func() { work(ctx) })
}

// Measure charges work that waits or enters the VM, and so cannot go through Work.
func (a *Account) Measure(work func()) {
	before := a.Used()
	used := jsengine.Measure(work)
	alreadyCharged := a.Used() - before
	_ = a.Charge(max(used-alreadyCharged, 0)) // The next piece of work meets the limit.
}
