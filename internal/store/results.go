package store

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"golang.org/x/sync/semaphore"

	"codemode/proxy"
	"codemode/runtime"
)

// bulkSize is the size from which a tenant's values are written one at a time. A lease, an approval
// or another tenant's value then waits behind one of them, however many there are.
const bulkSize = 1 << 20

// keptResultsLock sets PostgreSQL's locks on tenants' kept results apart from other advisory locks.
const keptResultsLock = 1

// KeepResult implements runtime.Store.
func (s *Store) KeepResult(ctx context.Context, result *runtime.KeptResult, quota int64) error {
	if len(result.Value) >= bulkSize {
		entry, _ := s.bulkTurns.LoadOrStore(result.Tenant, semaphore.NewWeighted(1))
		turn := entry.(*semaphore.Weighted)
		if err := turn.Acquire(ctx, 1); err != nil {
			return err
		}
		defer turn.Release(1)
	}
	isJSON := 0
	if result.IsJSON {
		isJSON = 1
	}
	return s.transact(ctx, func(tx *sql.Tx) error {
		if s.Shared() { // SQLite has one writer anyway.
			if _, err := tx.ExecContext(ctx, `SELECT pg_advisory_xact_lock($1, hashtext($2))`, keptResultsLock, result.Tenant); err != nil {
				return err
			}
		}
		var start int64
		err := tx.QueryRowContext(ctx, `SELECT starts_at + size FROM kept_results WHERE tenant = $1
			ORDER BY starts_at DESC, size DESC LIMIT 1`, result.Tenant).Scan(&start)
		if err != nil && !errors.Is(err, sql.ErrNoRows) {
			return err
		}
		size := int64(len(result.Value))
		if _, err := tx.ExecContext(ctx, `DELETE FROM kept_results WHERE tenant = $1 AND starts_at < $2`, result.Tenant, start+size-quota); err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, `INSERT INTO kept_results (run, tenant, caller, expires_at, starts_at, size, is_json, value)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT (run) DO NOTHING`,
			result.Run, result.Tenant, result.Caller, millis(result.Expires), start, size, isJSON, result.Value)
		return err
	})
}

// LoadResult implements runtime.Store.
func (s *Store) LoadResult(ctx context.Context, caller proxy.Caller, run string, now time.Time) (*runtime.KeptResult, error) {
	scan := func(r row) (*runtime.KeptResult, error) {
		result := runtime.KeptResult{Run: run, Tenant: caller.Tenant, Caller: caller.ID}
		var expires int64
		err := r.Scan(&expires, &result.IsJSON, &result.Value)
		result.Expires = timeOf(expires)
		return &result, err
	}
	return orNil(queryOne(ctx, s, scan, `SELECT expires_at, is_json, value FROM kept_results
		WHERE run = $1 AND tenant = $2 AND caller = $3 AND expires_at > $4`, run, caller.Tenant, caller.ID, millis(now)))
}
