package durable

import (
	"context"
	"errors"
	"sync"
	"time"
)

const (
	// The first upkeep comes late enough to spare short-lived processes.
	firstUpkeep, upkeepEvery = time.Minute, 5 * time.Minute
	// abandonedAfter is how long a run is left for its process to come back, or its agent to ask.
	abandonedAfter = time.Minute
	// trimsPerQuota is how often a tenant's stored answers are trimmed while it writes its quota of them.
	trimsPerQuota = 16
)

// StartUpkeep tidies the store from time to time, until Close. endAbandoned is called for each Dead or
// Expired run that nobody has resumed, and calls End.
func (rs *Runs) StartUpkeep(endAbandoned func(*Stored) error) {
	rs.background.Go(func() {
		for wait := firstUpkeep; rs.sleep(wait); wait = upkeepEvery {
			if err := rs.tidy(endAbandoned); err != nil && rs.ctx.Err() == nil {
				rs.Logger.Warn("cannot clear away abandoned and expired runs", "error", err)
			}
			rs.lapses.forget()
		}
	})
}

// tidy ends the runs that cannot go on, and deletes what has expired. Were that left to a resume, an
// agent could keep the end of its run out of the audit log by never coming back.
func (rs *Runs) tidy(endAbandoned func(*Stored) error) error {
	ctx, cancel := context.WithTimeout(rs.ctx, upkeepEvery)
	defer cancel()
	for {
		rows, err := rs.Store.AbandonedRuns(ctx, rs.Now().Add(-abandonedAfter))
		if err != nil {
			return err
		}
		if len(rows) == 0 {
			return rs.Store.PruneRuns(ctx, rs.Now())
		}
		unconfirmed := false
		for _, row := range rows {
			state, err := rs.stateOf(ctx, row)
			if err != nil {
				return err
			}
			if state == Running {
				unconfirmed = true
			} else if err := endAbandoned(&Stored{row, state}); err != nil && !errors.Is(err, ErrTakenOver) {
				return err
			}
		}
		if unconfirmed && !rs.sleep(confirmFor) {
			return nil
		}
	}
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
	if u.bytes == nil {
		u.bytes = map[string]int64{}
	}
	u.bytes[tenant] += bytes
	if u.bytes[tenant] < quota/trimsPerQuota {
		return false
	}
	delete(u.bytes, tenant)
	return true
}

// trimAnswers holds a tenant's stored answers to its quota, after one more has been written.
func (rs *Runs) trimAnswers(ctx context.Context, written *Row) {
	quota := rs.Quota(written.Tenant)
	if !rs.untrimmed.add(written.Tenant, written.Size(), quota) {
		return
	}
	if err := rs.Store.TrimAnswers(ctx, written.Tenant, quota); err != nil {
		rs.Logger.Warn("cannot drop the oldest answers", "tenant", written.Tenant, "error", err)
	}
}
