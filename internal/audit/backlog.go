package audit

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"codemode/internal/store"
)

const (
	// batchRows bounds a transaction, since a call that may write waits for the one before it.
	batchRows = 128
	// maxBacklog is how much may wait for the store before new runs have to.
	maxBacklog = 64 << 20

	writeDelay   = 200 * time.Millisecond
	retryDelay   = time.Second
	writeTimeout = 30 * time.Second
)

// backlog holds the counted batches of all tenants until the store has taken them.
type backlog struct {
	options Options
	// failing is set from a failed write to the next good one.
	failing atomic.Bool
	// writing holds a value while batches are written.
	writing chan struct{}

	mu      sync.Mutex
	batches []*store.Batch
	size    int
	// timer is set while a write is due.
	timer  *time.Timer
	closed bool
}

func newBacklog(options Options) *backlog {
	return &backlog{options: options, writing: make(chan struct{}, 1)}
}

func rowsOf(batch *store.Batch) int { return len(batch.Calls) + len(batch.Runs) + len(batch.Totals) }

func sizeOf(batch *store.Batch) int {
	size := rowSize * (len(batch.Calls) + len(batch.Runs))
	for i := range batch.Calls {
		size += len(batch.Calls[i].Args) + len(batch.Calls[i].Error)
	}
	for i := range batch.Runs {
		size += len(batch.Runs[i].Script) + len(batch.Runs[i].Answer)
	}
	return size
}

// add joins small batches, so that many quiet tenants share a transaction. It leaves the first
// alone, which may be on its way to the store.
func (b *backlog) add(batch *store.Batch) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.size += sizeOf(batch)
	if count := len(b.batches); count > 1 && rowsOf(b.batches[count-1])+rowsOf(batch) <= batchRows {
		last := b.batches[count-1]
		last.Calls = append(last.Calls, batch.Calls...)
		last.Runs = append(last.Runs, batch.Runs...)
		last.Totals.AddAll(batch.Totals)
	} else {
		b.batches = append(b.batches, batch)
	}
	b.schedule(writeDelay)
}

func (b *backlog) full() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.size >= maxBacklog
}

// schedule is called with mu held.
func (b *backlog) schedule(delay time.Duration) {
	if b.timer != nil || b.closed {
		return
	}
	b.timer = time.AfterFunc(delay, func() {
		next := writeDelay
		if b.write(context.Background()) != nil {
			next = retryDelay
		}
		b.mu.Lock()
		defer b.mu.Unlock()
		b.timer = nil
		if len(b.batches) > 0 {
			b.schedule(next)
		}
	})
}

// write stores the batches that are waiting, in order. One that fails stays first.
func (b *backlog) write(ctx context.Context) error {
	select {
	case b.writing <- struct{}{}:
		defer func() { <-b.writing }()
	case <-ctx.Done():
		return fmt.Errorf("cannot write the audit log: %w", ctx.Err())
	}
	b.mu.Lock()
	waiting := len(b.batches)
	b.mu.Unlock()
	if waiting == 0 {
		return nil
	}
	for range waiting {
		b.mu.Lock()
		batch := b.batches[0]
		b.mu.Unlock()
		if err := b.store(ctx, batch); err != nil {
			return err
		}
		b.mu.Lock()
		b.batches[0] = nil
		b.batches = b.batches[1:]
		b.size -= sizeOf(batch)
		b.mu.Unlock()
	}
	if err := b.options.Store.Sync(); err != nil {
		b.options.Logger.Warn("the latest entries of the audit log may not survive a power cut", "error", err)
	}
	return nil
}

// store writes one batch, and notes whether the store works.
func (b *backlog) store(ctx context.Context, batch *store.Batch) error {
	limited, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	err := b.options.Store.WriteHistory(limited, batch)
	if err == nil {
		b.failing.Store(false)
		return nil
	}
	if ctx.Err() == nil {
		b.options.Recorder.CountStoreError()
		if !b.failing.Swap(true) {
			b.options.Logger.Error("cannot write the audit log; it waits in memory and is tried again", "error", err)
		}
	}
	return fmt.Errorf("cannot write the audit log: %w", err)
}

func (b *backlog) close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.closed = true
	if b.timer != nil {
		b.timer.Stop()
	}
}
