package audit

import (
	"context"
	"errors"
	"time"
)

const (
	// maxHistory bounds the runs and calls of all tenants together.
	maxHistory = 4 << 30

	firstPrune = time.Minute
	pruneEvery = 10 * time.Minute
	// lastPruneTime is what a process that ends before its first pruning spends on it.
	lastPruneTime = 100 * time.Millisecond
)

// keepPruning holds the log to its retention, whether or not anything is written.
func (l *Log) keepPruning(ctx context.Context) {
	s := l.options.Store
	oldestKept := func() time.Time { return time.Now().Add(-l.options.Retention) }
	if !sleep(ctx, firstPrune) {
		// Only short-lived processes may ever use this store, so each does a little as it ends.
		brief, cancel := context.WithTimeout(context.Background(), lastPruneTime)
		defer cancel()
		_ = s.PruneHistory(brief, oldestKept())
		return
	}
	for more := true; more; more = sleep(ctx, pruneEvery) {
		err := errors.Join(s.PruneHistory(ctx, oldestKept()), s.TrimHistory(ctx, maxHistory), s.Shrink(ctx))
		if err != nil && ctx.Err() == nil {
			l.options.Logger.Warn("cannot delete old history", "error", err)
		}
	}
}

// sleep reports whether the time passed before ctx ended.
func sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-time.After(duration):
		return true
	case <-ctx.Done():
		return false
	}
}
