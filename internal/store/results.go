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

// The key of a dropped value is remembered for droppedKeyLife, if it is among its tenant's newest.
const (
	droppedKeyLife = 7 * day
	maxDroppedKeys = 10_000
)

// KeepResults implements runtime.Store.
func (s *Store) KeepResults(ctx context.Context, quota int64, results ...*runtime.KeptResult) error {
	tenant, size := results[0].Tenant, int64(0)
	for _, result := range results {
		size += result.Size()
	}
	if size >= bulkSize {
		entry, _ := s.bulkTurns.LoadOrStore(tenant, semaphore.NewWeighted(1))
		turn := entry.(*semaphore.Weighted)
		if err := turn.Acquire(ctx, 1); err != nil {
			return err
		}
		defer turn.Release(1)
	}
	return s.changeKept(ctx, tenant, func(kept *keptTx) error {
		for _, result := range results {
			if result.Scope == "" {
				continue
			}
			if err := kept.takeOverKey(result); err != nil {
				return err
			}
		}
		if err := kept.shrinkTo(quota - size); err != nil {
			return err
		}
		return kept.append(results)
	})
}

// DropResults implements runtime.Store.
func (s *Store) DropResults(ctx context.Context, tenant string, ids []string) error {
	return s.changeKept(ctx, tenant, func(kept *keptTx) error {
		for _, id := range ids {
			if err := kept.drop(id); err != nil {
				return err
			}
		}
		return nil
	})
}

// keptTx is a transaction that has one tenant's kept results to itself.
type keptTx struct {
	ctx    context.Context
	tx     *sql.Tx
	tenant string
	total  int64
}

func (s *Store) changeKept(ctx context.Context, tenant string, change func(*keptTx) error) error {
	return s.transact(ctx, func(tx *sql.Tx) error {
		kept := &keptTx{ctx: ctx, tx: tx, tenant: tenant}
		if s.Shared() { // SQLite has one writer anyway.
			if err := kept.exec(`SELECT pg_advisory_xact_lock($1, hashtext($2))`, keptResultsLock, tenant); err != nil {
				return err
			}
		}
		// A total that misses a pruning under way is too high only until the next one.
		err := tx.QueryRowContext(ctx, `DELETE FROM kept_totals WHERE tenant = $1 RETURNING size`, tenant).Scan(&kept.total)
		if errors.Is(err, sql.ErrNoRows) {
			kept.total, err = kept.number(`SELECT CAST(coalesce(sum(size), 0) AS BIGINT) FROM kept_results WHERE tenant = $1`, tenant)
		}
		if err != nil {
			return err
		}
		if err := change(kept); err != nil {
			return err
		}
		return kept.exec(`INSERT INTO kept_totals (tenant, size) VALUES ($1, $2)`, tenant, kept.total)
	})
}

func (k *keptTx) exec(statement string, args ...any) error {
	_, err := k.tx.ExecContext(k.ctx, statement, args...)
	return err
}

// number reads the one number of a statement, or zero if it has no row.
func (k *keptTx) number(statement string, args ...any) (number int64, err error) {
	if err = k.tx.QueryRowContext(k.ctx, statement, args...).Scan(&number); errors.Is(err, sql.ErrNoRows) {
		return 0, nil
	}
	return number, err
}

func (k *keptTx) drop(id string) error {
	size, err := k.number(`DELETE FROM kept_results WHERE run = $1 AND tenant = $2 RETURNING size`, id, k.tenant)
	k.total -= size
	return err
}

// takeOverKey records a stored value's key, and drops the value that it had.
func (k *keptTx) takeOverKey(result *runtime.KeptResult) error {
	if err := k.drop(result.ID); err != nil {
		return err
	}
	return k.exec(`INSERT INTO stored_keys (scope, name, tenant, result, expires_at) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (scope, name) DO UPDATE SET expires_at = excluded.expires_at`,
		result.Scope, []byte(result.Key), k.tenant, result.ID, millis(result.Expires))
}

// shrinkTo drops the oldest results until the rest take no more than size.
func (k *keptTx) shrinkTo(size int64) error {
	for k.total > max(size, 0) {
		var freed int64
		err := k.tx.QueryRowContext(k.ctx, `DELETE FROM kept_results WHERE run =
			(SELECT run FROM kept_results WHERE tenant = $1 ORDER BY starts_at LIMIT 1) RETURNING size`, k.tenant).Scan(&freed)
		if errors.Is(err, sql.ErrNoRows) {
			freed = k.total
		} else if err != nil {
			return err
		}
		k.total -= freed
	}
	return nil
}

func (k *keptTx) append(results []*runtime.KeptResult) error {
	start, err := k.number(`SELECT starts_at + size FROM kept_results WHERE tenant = $1 ORDER BY starts_at DESC, size DESC LIMIT 1`, k.tenant)
	if err != nil {
		return err
	}
	for _, result := range results {
		isJSON, value := 0, result.Value
		if result.IsJSON {
			isJSON = 1
		}
		if value == nil {
			value = []byte{} // Nil would be NULL.
		}
		if err := k.exec(`INSERT INTO kept_results (run, tenant, caller, expires_at, starts_at, size, is_json, value)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT (run) DO NOTHING`,
			result.ID, k.tenant, result.Caller, millis(result.Expires), start, result.Size(), isJSON, value); err != nil {
			return err
		}
		start += result.Size()
		k.total += result.Size()
	}
	return nil
}

// LoadResult implements runtime.Store.
func (s *Store) LoadResult(ctx context.Context, caller proxy.Caller, id string, now time.Time) (*runtime.KeptResult, error) {
	scan := func(r row) (*runtime.KeptResult, error) {
		result := runtime.KeptResult{ID: id, Tenant: caller.Tenant, Caller: caller.ID}
		var expires int64
		err := r.Scan(&expires, &result.IsJSON, &result.Value)
		result.Expires = timeOf(expires)
		return &result, err
	}
	return orNil(queryOne(ctx, s, scan, `SELECT expires_at, is_json, value FROM kept_results
		WHERE run = $1 AND tenant = $2 AND caller = $3 AND expires_at > $4`, id, caller.Tenant, caller.ID, millis(now)))
}

// KeyExpiry implements runtime.Store.
func (s *Store) KeyExpiry(ctx context.Context, scope, key string) (time.Time, error) {
	expires, err := orNil(queryOne(ctx, s, scanColumn[int64], `SELECT expires_at FROM stored_keys WHERE scope = $1 AND name = $2`, scope, []byte(key)))
	return timeOf(expires), err
}

// StoredKeys implements runtime.Store.
func (s *Store) StoredKeys(ctx context.Context, scope string, now time.Time, limit int) ([]string, error) {
	return queryAll(ctx, s, scanColumn[string], `SELECT name FROM stored_keys
		WHERE scope = $1 AND expires_at > $2 AND EXISTS (SELECT 1 FROM kept_results WHERE run = result)
		ORDER BY expires_at DESC, name LIMIT $3`, scope, millis(now), limit)
}

func (s *Store) pruneResults(ctx context.Context, now time.Time) error {
	return errors.Join(
		s.exec(ctx, `DELETE FROM kept_results WHERE expires_at <= $1`, millis(now)),
		s.exec(ctx, `DELETE FROM kept_totals`),
		s.exec(ctx, `DELETE FROM stored_keys WHERE (scope, name) IN (SELECT scope, name FROM (
			SELECT scope, name, expires_at, row_number() OVER (PARTITION BY tenant ORDER BY expires_at DESC) AS place
			FROM stored_keys WHERE NOT EXISTS (SELECT 1 FROM kept_results WHERE run = result)
		) AS dropped WHERE expires_at < $1 OR place > $2)`, millis(now.Add(-droppedKeyLife)), maxDroppedKeys))
}
