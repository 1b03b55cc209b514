package runtime

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"
)

const (
	// heartbeat is how often a process renews its leases, and so how soon it hears of a cancellation.
	heartbeat = 500 * time.Millisecond
	// leaseLife is how long a silent process counts as alive.
	leaseLife = 10 * time.Second
)

// leases tells the store that this process is still carrying out its long runs, and brings back what
// other processes ask of them. It runs only while there are some.
type leases struct {
	store  Store
	logger *slog.Logger
	// ctx ends with close.
	ctx    context.Context
	cancel context.CancelFunc
	beats  sync.WaitGroup

	mu      sync.Mutex
	held    map[*run]bool
	beating bool
}

func newLeases(store Store, logger *slog.Logger) *leases {
	l := &leases{store: store, logger: logger, held: map[*run]bool{}}
	l.ctx, l.cancel = context.WithCancel(context.Background())
	return l
}

func (l *leases) hold(r *run) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.held[r] = true
	if !l.beating && l.ctx.Err() == nil {
		l.beating = true
		l.beats.Go(l.beat)
	}
}

func (l *leases) release(r *run) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.held, r)
}

func (l *leases) close() {
	l.mu.Lock()
	l.cancel()
	l.mu.Unlock()
	l.beats.Wait()
}

func (l *leases) beat() {
	failing := false
	for {
		select {
		case <-time.After(heartbeat):
		case <-l.ctx.Done():
			return
		}
		l.mu.Lock()
		runs := slices.Collect(maps.Keys(l.held))
		l.beating = len(runs) > 0
		l.mu.Unlock()
		if len(runs) == 0 {
			return
		}
		err := l.renew(runs)
		if err != nil && !failing && l.ctx.Err() == nil {
			l.logger.Error("cannot renew the leases of long runs", "runs", len(runs), "error", err)
		}
		failing = err != nil
	}
}

func (l *leases) renew(runs []*run) error {
	ctx, cancel := context.WithTimeout(l.ctx, leaseLife/2)
	defer cancel()
	ids := make([]string, len(runs))
	for i, r := range runs {
		ids[i] = r.id
	}
	started := time.Now()
	signals, err := l.store.RenewRuns(ctx, ids, started.Add(leaseLife))
	if err != nil {
		return err
	}
	byRun := make(map[string]Signal, len(signals))
	for _, signal := range signals {
		byRun[signal.Run] = signal
	}
	for _, r := range runs {
		switch signal, renewed := byRun[r.id]; {
		case !renewed:
			// It has just ended or parked, or else another process has declared it dead.
			r.abort(errDied)
		case signal.Cancel:
			r.abort(errCancelled)
		case signal.Reply != nil:
			r.questions.reply(signal.Handle, signal.Reply)
		}
	}
	// Journals get only so much time, or many busy runs would let the leases lapse. The order is
	// random, so none is left out for long.
	for _, r := range runs {
		if time.Since(started) > 2*heartbeat {
			break
		}
		if err := r.catchUp(ctx); err != nil {
			return err
		}
	}
	return nil
}
