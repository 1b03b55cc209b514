package audit

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"codemode/internal/store"
	"codemode/runtime"
)

const (
	// patience is how long a single user's call waits for the store before it goes ahead.
	patience = 2 * time.Second
	// writeRetry is the pause of a tenant's call between two tries.
	writeRetry = 250 * time.Millisecond
)

var errNotRecorded = errors.New("the call was not sent, because the store could not take its entry in the audit log in time")

// RecordWrite implements runtime.Auditor.
func (l *Log) RecordWrite(ctx context.Context, call runtime.AuditedCall) error {
	report := reportOf(call)
	if l.options.Strict() {
		return l.writes.insist(ctx, report)
	}
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if !l.Failing() && l.writes.store(limited, report) == nil {
		return nil
	}
	if ctx.Err() != nil {
		return errNotRecorded
	}
	if limited.Err() != nil {
		l.backlog.failing.Store(true) // the next calls need not wait as well
	}
	l.backlog.add(&store.Batch{Calls: []store.CallReport{report}, Totals: store.TotalsByPeriod{}})
	return runtime.ErrUnrecorded
}

// writes stores the calls that wait to be sent. Those that arrive during one transaction share the next.
type writes struct {
	backlog *backlog

	mu sync.Mutex
	// groups wait for their transactions, and the first is in it.
	groups []*group
}

type group struct {
	batch store.Batch
	// done is closed once err is set.
	done chan struct{}
	err  error
}

// insist tries until the call is stored or ctx ends.
func (w *writes) insist(ctx context.Context, call store.CallReport) error {
	for w.store(ctx, call) != nil {
		select {
		case <-time.After(writeRetry):
		case <-ctx.Done():
			return errNotRecorded
		}
	}
	return nil
}

func (w *writes) store(ctx context.Context, call store.CallReport) error {
	joined := w.join(call)
	select {
	case <-joined.done:
		return joined.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (w *writes) join(call store.CallReport) *group {
	w.mu.Lock()
	defer w.mu.Unlock()
	count := len(w.groups)
	if count < 2 || len(w.groups[count-1].batch.Calls) >= batchRows {
		w.groups = append(w.groups, &group{done: make(chan struct{})})
	}
	last := w.groups[len(w.groups)-1]
	last.batch.Calls = append(last.batch.Calls, call)
	if count == 0 {
		go w.commitFrom(last)
	}
	return last
}

// commitFrom commits groups until none is left.
func (w *writes) commitFrom(first *group) {
	for current := first; current != nil; {
		current.err = w.backlog.store(context.Background(), &current.batch)
		finished := current
		current = w.advance()
		close(finished.done)
	}
}

// advance drops the first group, and returns the next or nil.
func (w *writes) advance() *group {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.groups = slices.Delete(w.groups, 0, 1)
	if len(w.groups) == 0 {
		return nil
	}
	return w.groups[0]
}
