package durable

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"codemode/proxy"
	"codemode/runtime/internal/answer"
	"codemode/runtime/internal/calls"
)

// PublishAfter is when a run enters the store, so that its calls are known should its process die.
const PublishAfter = 2 * time.Second

// ErrQuota says that a tenant's parked runs would take more than its quota.
var ErrQuota = errors.New("too many runs wait for approval")

// Live is a run that this process is carrying out. Any goroutine may call its methods.
type Live interface {
	// Outline is the journal so far, without the script's state. Changes grows when its calls change.
	Outline() Journal
	Changes() int
	// Abort ends the script and its calls.
	Abort(why error)
	// ResumedElsewhere passes on a Signal's Resumption, at each heartbeat.
	ResumedElsewhere(resumption []byte)
}

// Run is a live run's standing in the store. It is safe for concurrent use.
type Run struct {
	runs   *Runs
	id     string
	caller proxy.Caller
	wall   time.Duration
	live   Live

	// sendUntil is how long the lease lets the run send calls. It is nil while the run needs none.
	sendUntil atomic.Pointer[time.Time]
	questions questions

	// mu orders the writes to the row.
	mu    sync.Mutex
	state State
	// version is the row's, and zero while there is none.
	version int64
	// unsure is set from a failed write to the next good one, since it may have happened even so.
	unsure bool
	// noted is what live.Changes was when the journal was last written.
	noted int
	// unsaved is the final row while the store has not taken it.
	unsaved *Row
}

// Track returns the standing of a new run, which is Local. wall is its limits.wall.
func (rs *Runs) Track(id string, caller proxy.Caller, wall time.Duration, live Live) *Run {
	return &Run{runs: rs, id: id, caller: caller, wall: wall, live: live, state: Local}
}

// move writes the row that an event leads to. The mutex is held.
func (r *Run) move(ctx context.Context, e event, row *Row) error {
	next := r.state.after(e)
	row.Version = r.version
	err := r.runs.swap(ctx, row)
	if errors.Is(err, ErrTakenOver) && r.unsure {
		if err = r.adoptUnsureWrite(ctx); err == nil {
			row.Version = r.version
			err = r.runs.swap(ctx, row)
		}
	}
	if err != nil {
		r.unsure = r.unsure || !errors.Is(err, ErrTakenOver)
		return err
	}
	r.state, r.version, r.unsure = next, row.Version, false
	return nil
}

// adoptUnsureWrite takes the row's next version for this process's own, unless it is an end: that is
// all that another process can write over a run under way.
func (r *Run) adoptUnsureWrite(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, StorePatience)
	defer cancel()
	row, err := r.runs.Store.LoadRun(ctx, r.caller, r.id, r.runs.Now())
	if err != nil {
		return err
	}
	if row == nil || row.Version != r.version+1 || len(row.Answer) > 0 {
		return ErrTakenOver
	}
	r.version = row.Version
	return nil
}

// moveToRunning writes a row with a lease.
func (r *Run) moveToRunning(ctx context.Context, e event) error {
	now, changes := r.runs.Now(), r.live.Changes()
	row := &Row{
		ID: r.id, Tenant: r.caller.Tenant, Caller: r.caller.ID, Status: answer.Running,
		Lease: now.Add(leaseLife), Expires: now.Add(r.wall + r.runs.Keep), Journal: encodeOutline(r.live.Outline()),
	}
	if e == publish {
		// If this write only seems to fail, the run goes on sending with no lease to stop it. So nobody
		// may call it dead before it must have ended. The first renewal brings the lease forward.
		row.Lease = row.Lease.Add(r.wall)
		row.Expires = row.Expires.Add(leaseLife)
	}
	if err := r.move(ctx, e, row); err != nil {
		return err
	}
	r.noted = changes
	r.leaseFrom(now)
	r.runs.hold(r)
	return nil
}

// Publish enters a Local run in the store, so that every process can follow it. If that fails, the
// heartbeat tries again. A run in any other state is left as it is.
func (r *Run) Publish() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.state.allows(publish) {
		return nil
	}
	r.runs.hold(r)
	err := r.moveToRunning(context.Background(), publish)
	if err != nil {
		r.runs.Logger.Error("cannot store a long run", "run", r.id, "error", err)
	}
	return err
}

// Announce is Publish for a run whose id is about to reach its agent. It makes the first renewal
// itself, so that the agent soon learns of it should the process die before its next heartbeat.
func (r *Run) Announce() error {
	if err := r.Publish(); err != nil || r.sendUntil.Load() == nil {
		return err
	}
	ctx, cancel := context.WithTimeout(r.runs.ctx, renewPatience)
	defer cancel()
	_ = r.runs.renew(ctx, []*Run{r}) // The heartbeat tries again, and logs.
	return nil
}

// Park stores the run for the approval of its held call. After any error but ErrQuota the run must
// not go on: the write may have happened, and the script would then run twice.
func (r *Run) Park(ctx context.Context, journal Journal, snapshot []byte, held *calls.Call) (*Row, error) {
	now, needs := r.runs.Now(), held.Needs
	approval := &Approval{
		ID: r.id, Run: r.id, Tenant: r.caller.Tenant, Caller: r.caller.ID, Key: r.caller.Key, User: r.caller.User, UserName: r.caller.UserName,
		Tool: needs.Tool, Args: needs.Args,
		Code: needs.Code, Reason: needs.Reason, Skill: needs.Skill, CallerMayApprove: needs.CallerMayApprove, Changed: needs.Changed,
		Asked: now, Expires: now.Add(ApprovalLife),
	}
	if journal.Parkings > 1 {
		approval.ID = fmt.Sprintf("%s-%d", r.id, journal.Parkings)
	}
	journal.Held, journal.Fingerprint = held.ID, needs.Fingerprint
	journal.Calls.Calls[held.ID].Args = needs.Args
	row := &Row{
		ID: r.id, Tenant: r.caller.Tenant, Caller: r.caller.ID, Status: answer.AwaitingApproval,
		Expires: approval.Expires.Add(r.runs.Keep), Journal: encode(journal), Snapshot: snapshot, Approval: approval,
	}
	parked, err := r.runs.Store.ParkedBytes(ctx, r.caller.Tenant, now)
	if err != nil {
		return nil, err
	}
	if parked+row.Size() > r.runs.Quota(r.caller.Tenant) {
		return nil, ErrQuota
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.move(context.Background(), park, row); err != nil {
		return nil, err
	}
	r.runs.release(r)
	log := r.runs.Logger
	if r.caller.User != "" {
		log = log.With("user", r.caller.Shown())
	}
	log.Info("run awaits approval", "run", r.id, "tenant", r.caller.Tenant, "tool", approval.Tool, "approval", approval.ID)
	return row, nil
}

// Snapshot returns the snapshot of a Decided run, or ErrTakenOver.
func (rs *Runs) Snapshot(ctx context.Context, stored *Stored) ([]byte, error) {
	snapshot, found, err := rs.Store.LoadSnapshot(ctx, stored.ID, stored.Version)
	if err == nil && !found {
		return nil, ErrTakenOver
	}
	return snapshot, err
}

// Claim makes a Decided run this process's, unless another has been quicker.
func (r *Run) Claim(stored *Stored) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.state, r.version = stored.State, stored.Version
	return r.moveToRunning(context.Background(), claim)
}

// Finish ends the run, and stores its answer if it has a row. If that fails, the heartbeat tries
// again. It reports false if another process has ended the run first.
func (r *Run) Finish(final *answer.Answer) (first bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.version == 0 && !r.unsure {
		r.state = r.state.after(finish)
		return true
	}
	r.unsaved = r.runs.finalRow(r.id, r.caller, final)
	err := r.saveEnd(context.Background())
	if err != nil && !errors.Is(err, ErrTakenOver) {
		r.runs.Logger.Error("cannot store a run's answer", "run", r.id, "error", err)
		r.runs.hold(r)
	}
	return !errors.Is(err, ErrTakenOver)
}

// saveEnd is called with the mutex held.
func (r *Run) saveEnd(ctx context.Context) error {
	err := r.move(ctx, finish, r.unsaved)
	if err == nil || errors.Is(err, ErrTakenOver) {
		r.state, r.unsaved = Ended, nil
		r.runs.release(r)
	}
	return err
}

// catchUp brings the row up to date, unless a write is under way.
func (r *Run) catchUp(ctx context.Context) error {
	if !r.mu.TryLock() {
		return nil
	}
	defer r.mu.Unlock()
	changes := r.live.Changes()
	switch {
	case r.unsaved != nil:
		return r.saveEnd(ctx)
	case r.state == Local:
		return r.moveToRunning(ctx, publish)
	case r.state != Running || changes == r.noted:
		return nil
	}
	if err := r.runs.Store.NoteProgress(ctx, r.id, r.version, encodeOutline(r.live.Outline())); err != nil {
		return err
	}
	r.noted = changes
	return nil
}

// Left reports whether the run has parked or ended.
func (r *Run) Left() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.state == Parked || r.state == Ended
}
