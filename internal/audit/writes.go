package audit

import (
	"context"
	"errors"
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
		return l.insist(ctx, report)
	}
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if !l.Failing() && l.storeWrite(limited, report) == nil {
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

// insist tries until the call is stored or ctx ends.
func (l *Log) insist(ctx context.Context, call store.CallReport) error {
	for l.storeWrite(ctx, call) != nil {
		if !sleep(ctx, writeRetry) {
			return errNotRecorded
		}
	}
	return nil
}

// write is a call that waits for its row.
type write struct {
	call   store.CallReport
	result chan error
}

func (l *Log) storeWrite(ctx context.Context, call store.CallReport) error {
	w := write{call, make(chan error, 1)}
	select {
	case l.writes <- w:
	case <-ctx.Done():
		return ctx.Err()
	}
	select {
	case err := <-w.result:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// commitWrites runs until ctx ends. The calls that arrive during one transaction share the next.
func (l *Log) commitWrites(ctx context.Context) {
	for {
		var group []write
		select {
		case first := <-l.writes:
			group = append(group, first)
		case <-ctx.Done():
			return
		}
		for range len(l.writes) {
			group = append(group, <-l.writes)
		}
		var batch store.Batch
		for _, w := range group {
			batch.Calls = append(batch.Calls, w.call)
		}
		err := l.backlog.store(ctx, &batch)
		for _, w := range group {
			w.result <- err
		}
	}
}
