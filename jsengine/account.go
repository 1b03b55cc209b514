package jsengine

import (
	"context"
	"sync/atomic"
	"time"

	"codemode/jsengine/internal/cputime"
	"codemode/jsengine/internal/fair"
)

// Account is the processor time of one run: its VM's, if it has one, and that of the work which is
// done for it elsewhere. It is safe for concurrent use, and needs no closing.
type Account struct {
	workers *fair.Scheduler
	share   string
	limit   time.Duration
	used    atomic.Int64
}

// NewAccount returns an empty account. The share and the limit are as in [Limits].
func (e *Engine) NewAccount(share string, limit time.Duration) *Account {
	if limit <= 0 {
		limit = defaultCPU
	}
	return &Account{workers: e.workers, share: share, limit: limit}
}

// Used returns the time charged so far.
func (a *Account) Used() time.Duration { return time.Duration(a.used.Load()) }

// Left returns the time that remains, which is negative after an overrun.
func (a *Account) Left() time.Duration { return a.limit - a.Used() }

// Charge adds time that was measured elsewhere, and returns ErrCPULimit if none is left. A script
// that is running on the account then stops at once.
func (a *Account) Charge(used time.Duration) error {
	if used != 0 {
		a.add(used)
	}
	if a.Left() <= 0 {
		return ErrCPULimit
	}
	return nil
}

func (a *Account) add(used time.Duration) { a.used.Add(int64(used)) }

// Work runs work on the calling goroutine and charges what [Measure] gives. As many pieces of work
// run at once as there are cores, and the share that has used least goes next. An error means that
// work has not run: it is ErrCPULimit, or the cause of ctx.
//
// Work cannot be interrupted, so give it in pieces. It must not wait, nor call Work. A [Host] needs
// no Work, since its time is charged already.
func (a *Account) Work(ctx context.Context, work func()) error {
	share := a.workers.Share(a.share)
	if err := share.Acquire(ctx); err != nil {
		return err
	}
	var used time.Duration
	defer func() {
		a.add(used)
		share.Release(used)
	}()
	if err := a.Charge(0); err != nil {
		return err
	}
	used = Measure(work)
	return nil
}

// Measure runs work on the calling goroutine, and returns the processor time that it used. That
// leaves out waiting, and other goroutines that work starts.
func Measure(work func()) (used time.Duration) {
	stopwatch := cputime.Start()
	defer func() { used = stopwatch.Stop() }()
	work()
	return 0
}
