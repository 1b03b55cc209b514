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

	filterEvery = time.Minute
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

// keepFiltering keeps the search for text quick as the log grows.
func (l *Log) keepFiltering(ctx context.Context) {
	for sleep(ctx, filterEvery) {
		if err := l.options.Store.FilterHistory(ctx); err != nil && ctx.Err() == nil {
			l.options.Logger.Warn("cannot prepare the history for searches", "error", err)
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
