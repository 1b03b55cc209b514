package durable

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"codemode/runtime/internal/answer"
)

// A process that is cut off from the store sends no call later than sendFor after its last renewal.
// Another calls the run Dead no sooner than leaseLife plus confirmFor after it. The time between the
// two allows for clocks that differ.
const (
	// Heartbeat is how often a process renews its leases, and so how soon it hears of a cancellation.
	Heartbeat = 500 * time.Millisecond
	// renewPatience bounds one renewal.
	renewPatience = 4 * time.Second
	sendFor       = 5 * time.Second
	leaseLife     = 10 * time.Second
	// confirmFor is how long a lapsed lease must stay as it is while the store answers. That is time
	// enough for a healthy process to renew it after an outage of the store itself.
	confirmFor = renewPatience + 2*Heartbeat

	// DeadAfter is how long it takes at most to find that a run's process has died.
	DeadAfter = leaseLife + confirmFor + Heartbeat
)

// leases are the runs that this process keeps alive in the store. Its heartbeat runs only while there are some.
type leases struct {
	mu      sync.Mutex
	held    map[*Run]bool
	beating bool
	renewed signal
}

func (rs *Runs) hold(r *Run) {
	l := &rs.leases
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.held == nil {
		l.held = map[*Run]bool{}
	}
	l.held[r] = true
	if !l.beating && rs.ctx.Err() == nil {
		l.beating = true
		rs.background.Go(rs.beat)
	}
}

func (rs *Runs) release(r *Run) {
	rs.leases.mu.Lock()
	defer rs.leases.mu.Unlock()
	delete(rs.leases.held, r)
}

func (rs *Runs) beat() {
	l, failing := &rs.leases, false
	for rs.sleep(Heartbeat) {
		l.mu.Lock()
		runs := slices.Collect(maps.Keys(l.held))
		l.beating = len(runs) > 0
		l.mu.Unlock()
		if len(runs) == 0 {
			return
		}
		err := rs.beatOnce(runs)
		if err != nil && !failing && rs.ctx.Err() == nil {
			rs.Logger.Error("cannot renew the leases of long runs", "runs", len(runs), "error", err)
		}
		failing = err != nil
	}
}

// sleep reports false if the Runs were closed meanwhile.
func (rs *Runs) sleep(duration time.Duration) bool {
	select {
	case <-time.After(duration):
		return true
	case <-rs.ctx.Done():
		return false
	}
}

func (rs *Runs) beatOnce(runs []*Run) error {
	ctx, cancel := context.WithTimeout(rs.ctx, renewPatience)
	defer cancel()
	started := time.Now()
	leased := slices.DeleteFunc(slices.Clone(runs), func(r *Run) bool { return r.sendUntil.Load() == nil })
	if err := rs.renew(ctx, leased); err != nil {
		return err
	}
	// Journals get only so much time, or many busy runs would let the leases lapse. The order is
	// random, so none is left out for long.
	for _, r := range runs {
		if time.Since(started) > 2*Heartbeat {
			break
		}
		if err := r.catchUp(ctx); err != nil && !errors.Is(err, ErrTakenOver) {
			return err
		}
	}
	return nil
}

// renew extends the leases, and passes on what other processes have asked of the runs.
func (rs *Runs) renew(ctx context.Context, runs []*Run) error {
	ids := make([]string, len(runs))
	for i, r := range runs {
		ids[i] = r.id
	}
	now := rs.Now()
	signals, err := rs.Store.RenewRuns(ctx, ids, now.Add(leaseLife))
	defer rs.leases.renewed.fire()
	if err != nil {
		for _, r := range runs {
			if rs.Store.Shared() {
				r.sendUntil.Store(&time.Time{})
			} else {
				// A file fails for all of its processes alike, so no other can call the run dead meanwhile.
				r.leaseFrom(rs.Now())
			}
		}
		return err
	}
	byRun := make(map[string]Signal, len(signals))
	for _, signal := range signals {
		byRun[signal.Run] = signal
	}
	for _, r := range runs {
		switch signal, renewed := byRun[r.id]; {
		case !renewed:
			// It has just ended or parked, or else another process has ended it as Dead.
			r.live.Abort(ErrDied)
		case signal.Cancel:
			r.live.Abort(answer.ErrCancelled)
		default:
			r.live.ResumedElsewhere(signal.Resumption)
			r.leaseFrom(now)
			r.TakeReply(signal.Handle, signal.Reply)
		}
	}
	return nil
}

func (r *Run) leaseFrom(renewal time.Time) {
	// By the wall clock, since the monotonic one stands still while the machine sleeps.
	r.sendUntil.Store(new(renewal.Round(0).Add(sendFor)))
}

// AwaitLease returns once the run may send a call: at once, unless its lease could not be renewed.
func (r *Run) AwaitLease(ctx context.Context) error {
	maySend := func() bool {
		until := r.sendUntil.Load()
		return until == nil || r.runs.Now().Before(*until)
	}
	for !maySend() {
		renewed := r.runs.leases.renewed.next()
		if maySend() {
			break
		}
		select {
		case <-renewed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

// lapses are the lapsed leases of other processes that this one has seen.
type lapses struct {
	// seen holds the time of the first sighting of each lapsed.
	seen sync.Map
}

type lapsed struct {
	run   string
	lease int64
}

// isDead reports whether a row's lease has lapsed, and has been seen so for confirmFor. The watch
// starts with a write, since a store that can only be read lets nobody renew a lease.
func (rs *Runs) isDead(ctx context.Context, row *Row, now time.Time) (bool, error) {
	if !now.After(row.Lease) {
		return false, nil
	}
	if first, seen := rs.lapses.seen.Load(lapsed{row.ID, row.Lease.UnixMilli()}); seen {
		return now.Sub(first.(time.Time)) >= confirmFor, nil
	}
	if err := rs.Store.TouchRun(ctx, row.ID); err != nil {
		return false, err
	}
	rs.lapses.seen.Store(lapsed{row.ID, row.Lease.UnixMilli()}, rs.Now())
	return false, nil
}

// LastAlive is when the process of a Dead run was last heard of, which is within a Heartbeat of its death.
func (rs *Runs) LastAlive(dead *Stored, journal Journal) time.Time {
	// A first lease ends Keep before its row does, and says nothing until it is renewed.
	if (dead.Expires.Sub(dead.Lease) - rs.Keep).Abs() < Heartbeat {
		return journal.Started.Add(journal.Queued + journal.Elapsed)
	}
	return dead.Lease.Add(-leaseLife)
}

// forget starts anew. It is due when the store has failed, since nobody could renew a lease meanwhile.
func (l *lapses) forget() { l.seen.Clear() }
