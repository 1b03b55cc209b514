package store

import (
	"context"
	"database/sql"
	"time"

	"golang.org/x/sync/semaphore"

	"codemode/proxy"
	"codemode/runtime"
)

// bulkSize is the size from which a tenant's values are written one at a time. A lease, an approval
// or another tenant's value then waits behind one of them, however many there are.
const bulkSize = 1 << 20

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
		size := int64(len(result.Value))
		_, err := tx.ExecContext(ctx, `DELETE FROM kept_results WHERE run IN (
			SELECT run FROM (
				SELECT run, SUM(size) OVER (ORDER BY expires_at DESC, run) AS total FROM kept_results WHERE tenant = $1
			) AS newest WHERE total > $2)`, result.Tenant, quota-size)
		if err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, `INSERT INTO kept_results (run, tenant, caller, expires_at, size, is_json, value)
			VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT (run) DO NOTHING`,
			result.Run, result.Tenant, result.Caller, millis(result.Expires), size, isJSON, result.Value)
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
