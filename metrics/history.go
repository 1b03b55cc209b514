package metrics

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// maxUnwritten bounds the runs that wait for a slow or absent store. Totals are never dropped.
	maxUnwritten = 64 << 20
	maxDecisions = 10_000
	writeTimeout = 30 * time.Second
	pruneEvery   = time.Minute
)

// history gathers a batch and writes it to the sink.
type history struct {
	options Options
	series  *series

	mu      sync.Mutex
	batch   Batch
	size    int
	dropped int

	// failing is set from a failed write to the next good one.
	failing atomic.Bool

	// writing holds a value during a write, and guards nextPrune.
	writing   chan struct{}
	nextPrune time.Time
}

func newHistory(options Options, series *series) *history {
	h := &history{options: options, series: series, writing: make(chan struct{}, 1)}
	// Short-lived processes must prune too, but need not all pay for it.
	if rand.IntN(16) != 0 {
		h.nextPrune = time.Now().Add(pruneEvery)
	}
	return h
}

func (h *history) add(tenant string, at time.Time, totals Totals, record *Record) {
	if h.options.Sink == nil {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.addTotals(Period{tenant, at.Truncate(time.Hour).UnixMilli()}, totals)
	if record != nil {
		h.addRecord(record)
	}
}

func (h *history) addTotals(period Period, totals Totals) {
	sum := h.batch.Totals[period]
	if sum == nil {
		if h.batch.Totals == nil {
			h.batch.Totals = map[Period]*Totals{}
		}
		sum = &Totals{}
		h.batch.Totals[period] = sum
	}
	sum.Add(totals)
}

func (h *history) addRecord(record *Record) {
	size := record.size()
	if h.size+size > maxUnwritten {
		h.drop()
		return
	}
	h.batch.Runs = append(h.batch.Runs, *record)
	h.size += size
}

func (h *history) drop() {
	h.dropped++
	h.series.historyDropped.Inc()
}

func (h *history) addDecision(decision Decision) {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case h.options.Sink == nil:
	case len(h.batch.Decisions) >= maxDecisions:
		h.drop()
	default:
		h.batch.Decisions = append(h.batch.Decisions, decision)
	}
}

// writeIfFree reports whether it wrote the batch. It does not wait for another write.
func (h *history) writeIfFree() bool {
	select {
	case h.writing <- struct{}{}:
	default:
		return false
	}
	ctx, cancel := context.WithTimeout(context.Background(), writeTimeout)
	defer cancel()
	return h.writeAndRelease(ctx) == nil
}

func (h *history) write(ctx context.Context) error {
	select {
	case h.writing <- struct{}{}:
		return h.writeAndRelease(ctx)
	case <-ctx.Done():
		return fmt.Errorf("cannot write the history: %w", ctx.Err())
	}
}

func (h *history) writeAndRelease(ctx context.Context) error {
	defer func() { <-h.writing }()
	h.mu.Lock()
	batch, dropped := h.batch, h.dropped
	h.batch, h.size, h.dropped = Batch{}, 0, 0
	h.mu.Unlock()
	if len(batch.Totals) == 0 && len(batch.Decisions) == 0 {
		return nil
	}

	err := h.options.Sink.WriteHistory(ctx, &batch)
	if err != nil {
		h.series.historyErrors.Inc()
		h.putBack(batch, dropped)
		if !h.failing.Swap(true) {
			h.options.Logger.Error("cannot write the history; it waits in memory and is tried again", "error", err)
		}
		return fmt.Errorf("cannot write the history: %w", err)
	}
	h.failing.Store(false)
	if dropped > 0 {
		h.options.Logger.Error("the store fell behind, and the history and audit log lack some entries", "entries", dropped)
	}
	if now := time.Now(); now.After(h.nextPrune) {
		h.nextPrune = now.Add(pruneEvery)
		if err := h.options.Sink.PruneHistory(ctx, now.Add(-h.options.Retention.Age), h.options.Retention.Bytes); err != nil {
			h.options.Logger.Warn("cannot delete old history", "error", err)
		}
	}
	return nil
}

// putBack puts a batch that was not written before what has come since.
func (h *history) putBack(failed Batch, dropped int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	newer := h.batch
	h.batch, h.size = failed, 0
	h.dropped += dropped
	for i := range failed.Runs {
		h.size += failed.Runs[i].size()
	}
	for i := range newer.Runs {
		h.addRecord(&newer.Runs[i])
	}
	for period, totals := range newer.Totals {
		h.addTotals(period, *totals)
	}
	h.batch.Decisions = append(h.batch.Decisions, newer.Decisions...)
}
