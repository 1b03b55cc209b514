package runtime

import (
	"context"
	"sync"
	"time"
)

const (
	// The first upkeep comes late enough to spare short-lived processes.
	firstUpkeep, upkeepEvery = time.Minute, 5 * time.Minute
	// deadFor is how long past its lease a run is left to its process, which may only have lost the store.
	deadFor = time.Minute
	// trimsPerQuota is how often a tenant's stored answers are trimmed while it writes limits.kept of them.
	trimsPerQuota = 16
)

func (rt *Runtime) scheduleUpkeep(after time.Duration) {
	rt.mu.Lock()
	defer rt.mu.Unlock()
	if rt.closed {
		return
	}
	rt.upkeep = time.AfterFunc(after, func() {
		if err := rt.tidyStore(time.Now()); err != nil {
			rt.options.Logger.Warn("cannot clear away abandoned and expired runs", "error", err)
		}
		rt.scheduleUpkeep(upkeepEvery)
	})
}

// tidyStore ends the runs that cannot go on, and deletes what has expired. Were that left to a
// resume, an agent could keep its calls out of the audit log by never coming back.
func (rt *Runtime) tidyStore(now time.Time) error {
	ctx, cancel := storeContext()
	defer cancel()
	for {
		abandoned, err := rt.options.Store.AbandonedRuns(ctx, now.Add(-deadFor))
		if err != nil {
			return err
		}
		if len(abandoned) == 0 {
			return rt.options.Store.PruneRuns(ctx, now)
		}
		for _, stored := range abandoned {
			if _, _, err := rt.revive(stored, Request{Caller: stored.owner()}).endStored(stored.lapse(now)); err != nil {
				return err
			}
		}
	}
}

// lapse says why an unfinished run can no longer go on, or is nil.
func (s *StoredRun) lapse(now time.Time) *failure {
	switch {
	case s.Status == Running && now.After(s.Lease):
		return errDied
	case s.Status == AwaitingApproval && now.After(s.Approval.Expires):
		return failf(CodeDenied, "The approval for %s expired after %.0f hours, so the call was not sent and the run has ended.",
			s.Approval.Tool, approvalLife.Hours())
	}
	return nil
}

// untrimmed counts the bytes of answers that each tenant has stored since they were last trimmed.
type untrimmed struct {
	mu    sync.Mutex
	bytes map[string]int64
}

// add reports whether it is time to trim, and then starts the count anew.
func (u *untrimmed) add(tenant string, bytes, quota int64) (due bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.bytes[tenant] += bytes; u.bytes[tenant] < quota/trimsPerQuota {
		return false
	}
	delete(u.bytes, tenant)
	return true
}

// trimAnswers holds the tenant's stored answers to its quota, after one more has been written.
func (r *run) trimAnswers(ctx context.Context, written *StoredRun) {
	if !r.rt.untrimmed.add(r.caller.Tenant, written.Size(), r.limits.Kept) {
		return
	}
	if err := r.rt.options.Store.TrimAnswers(ctx, r.caller.Tenant, r.limits.Kept); err != nil {
		r.rt.options.Logger.Warn("cannot drop the oldest answers", "tenant", r.caller.Tenant, "error", err)
	}
}
