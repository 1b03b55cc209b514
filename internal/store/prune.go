package store

import (
	"context"
	"fmt"
	"math"
	"time"
)

// One step of pruning deletes at most this much, or one run, so that other writes hardly wait.
const (
	pruneRows  = 200
	pruneBytes = 256 << 10
	prunePages = 256
)

// inSteps repeats a step until it has nothing to do. It rests for as long as each step took, since
// another process only gets SQLite's write lock by finding it free.
func inSteps(ctx context.Context, step func() (more bool, err error)) error {
	for {
		began := time.Now()
		if more, err := step(); !more || err != nil {
			return err
		}
		select {
		case <-time.After(min(time.Since(began), time.Second)):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// PruneHistory deletes the runs, calls and admin changes from before a time. Totals stay.
func (s *Store) PruneHistory(ctx context.Context, before time.Time) error {
	var old conditions
	old.add("at < ?", millis(before))
	if err := s.deleteOldestRuns(ctx, old, math.MaxInt64); err != nil {
		return err
	}
	if err := s.pruneFilters(ctx); err != nil {
		return err
	}
	if err := s.deleteInSteps(ctx, "admin_changes", "at, nanos", "at", millis(before)); err != nil {
		return err
	}
	unused := time.Now().Add(-toolUseDays * day)
	return s.deleteInSteps(ctx, "tool_use", "tenant, caller, day, tool", "day", max(dayOf(before), dayOf(unused)))
}

// deleteInSteps deletes the rows of a table, known by their key, whose time is before a limit.
func (s *Store) deleteInSteps(ctx context.Context, table, key, timeColumn string, before int64) error {
	old := fmt.Sprintf(`SELECT %s FROM %s WHERE %s < $1 LIMIT %d`, key, table, timeColumn, pruneRows)
	return inSteps(ctx, func() (bool, error) {
		// Asking first spares an idle store the write lock.
		found, err := queryOne(ctx, s, scanColumn[bool], `SELECT EXISTS (`+old+`)`, before)
		if !found {
			return false, err
		}
		return s.changed(ctx, fmt.Sprintf(`DELETE FROM %s WHERE (%s) IN (%s)`, table, key, old), before)
	})
}

// sized is a run or a tenant, with the bytes that it takes.
type sized struct {
	name string
	size int64
}

func scanSized(r row) (item sized, err error) {
	err = r.Scan(&item.name, &item.size)
	return item, err
}

// TrimHistory deletes runs until the rest fit in maxBytes. The tenants that take most lose their
// oldest, so that none can push out another's audit log.
func (s *Store) TrimHistory(ctx context.Context, maxBytes int64) error {
	tenants, err := queryAll(ctx, s, scanSized, `SELECT tenant, CAST(sum(size) AS BIGINT) FROM runs GROUP BY tenant ORDER BY 2`)
	if err != nil {
		return err
	}
	for i, tenant := range tenants {
		allowed := min(tenant.size, maxBytes/int64(len(tenants)-i))
		maxBytes -= allowed
		if allowed == tenant.size {
			continue
		}
		var own conditions
		own.add("tenant = ?", tenant.name)
		if err := s.deleteOldestRuns(ctx, own, tenant.size-allowed); err != nil {
			return err
		}
	}
	return nil
}

// deleteOldestRuns deletes matching runs with their calls, until it has freed some bytes or none is left.
func (s *Store) deleteOldestRuns(ctx context.Context, where conditions, toFree int64) error {
	oldest := fmt.Sprint(`SELECT id, size FROM runs`, where.String(), ` ORDER BY at LIMIT `, pruneRows)
	return inSteps(ctx, func() (bool, error) {
		runs, err := queryAll(ctx, s, scanSized, oldest, where.args...)
		if len(runs) == 0 || err != nil {
			return false, err
		}
		var ids [][]any
		var freed int64
		for _, run := range runs {
			if freed < min(toFree, pruneBytes) {
				ids = append(ids, []any{run.name})
				freed += run.size
			}
		}
		toFree -= freed
		return toFree > 0, s.transactInBulk(ctx, func(tx *bulkTx) {
			tx.execEach(`DELETE FROM runs WHERE id = $1`, ids)
			tx.execEach(`DELETE FROM calls WHERE run = $1`, ids)
		})
	})
}

// Shrink gives the space of deleted rows back to the system. PostgreSQL's autovacuum does its own.
func (s *Store) Shrink(ctx context.Context) error {
	if s.Shared() {
		return nil
	}
	lastFree := int64(math.MaxInt64)
	return inSteps(ctx, func() (bool, error) {
		free, err := queryOne(ctx, s, scanColumn[int64], `PRAGMA freelist_count`)
		if free == 0 || free >= lastFree {
			return false, err
		}
		lastFree = free
		if err := s.exec(ctx, fmt.Sprintf(`PRAGMA incremental_vacuum(%d)`, prunePages)); err != nil || free > prunePages {
			return true, err
		}
		// The file gets shorter only when the write-ahead log is copied into it.
		_, err = s.db.ExecContext(ctx, `PRAGMA wal_checkpoint(PASSIVE)`)
		return false, err
	})
}
