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

// pruner holds the log to its retention, whether or not anything is written.
type pruner struct {
	stop context.CancelFunc
	done chan struct{}
}

func startPruner(options Options) *pruner {
	ctx, stop := context.WithCancel(context.Background())
	p := &pruner{stop: stop, done: make(chan struct{})}
	go func() {
		defer close(p.done)
		if !sleep(ctx, firstPrune) {
			pruneBriefly(options)
			return
		}
		for more := true; more; more = sleep(ctx, pruneEvery) {
			if err := prune(ctx, options); err != nil && ctx.Err() == nil {
				options.Logger.Warn("cannot delete old history", "error", err)
			}
		}
	}()
	return p
}

func prune(ctx context.Context, options Options) error {
	return errors.Join(
		options.Store.PruneHistory(ctx, time.Now().Add(-options.Retention)),
		options.Store.TrimHistory(ctx, maxHistory),
		options.Store.Shrink(ctx))
}

// pruneBriefly serves a store that only short-lived processes use.
func pruneBriefly(options Options) {
	ctx, cancel := context.WithTimeout(context.Background(), lastPruneTime)
	defer cancel()
	_ = options.Store.PruneHistory(ctx, time.Now().Add(-options.Retention)) // the next process goes on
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

func (p *pruner) close() {
	p.stop()
	<-p.done
}
