package store

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"
	"time"

	"codemode/proxy"
	"codemode/proxy/policy"
)

// Openings returns those of a caller's openings of gates that have not expired.
func (s *Store) Openings(ctx context.Context, caller proxy.Caller) ([]policy.Opening, error) {
	return queryAll(ctx, s, func(r row) (opening policy.Opening, err error) {
		var granted, expires int64
		err = r.Scan(&opening.Key, &opening.Run, &granted, &expires)
		opening.Granted, opening.Expires = timeOf(granted), timeOf(expires)
		return opening, err
	}, `SELECT gate, run, granted_at, expires_at FROM gate_credits WHERE tenant = $1 AND caller = $2 AND expires_at > $3`,
		caller.Tenant, caller.ID, millis(time.Now()))
}

// GrantOpenings adds openings. One that the caller still holds only gets the new expiry.
func (s *Store) GrantOpenings(ctx context.Context, caller proxy.Caller, openings []policy.Opening) error {
	if err := s.exec(ctx, `DELETE FROM gate_credits WHERE expires_at <= $1`, millis(time.Now())); err != nil {
		return err
	}
	return s.transact(ctx, func(tx *sql.Tx) error {
		for _, opening := range inLockOrder(openings) {
			if _, err := tx.ExecContext(ctx, `INSERT INTO gate_credits (tenant, caller, gate, run, granted_at, expires_at)
				VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (tenant, caller, gate) DO UPDATE SET expires_at = excluded.expires_at`,
				caller.Tenant, caller.ID, opening.Key, opening.Run, millis(opening.Granted), millis(opening.Expires)); err != nil {
				return err
			}
		}
		return nil
	})
}

// UseOpenings removes all of the openings, or none and reports false if one is gone.
func (s *Store) UseOpenings(ctx context.Context, caller proxy.Caller, openings []policy.Opening) (bool, error) {
	err := s.transact(ctx, func(tx *sql.Tx) error {
		for _, opening := range inLockOrder(openings) {
			var key string
			if err := tx.QueryRowContext(ctx, `DELETE FROM gate_credits
				WHERE tenant = $1 AND caller = $2 AND gate = $3 AND run = $4 AND expires_at > $5 RETURNING gate`,
				caller.Tenant, caller.ID, opening.Key, opening.Run, millis(time.Now())).Scan(&key); err != nil {
				return err
			}
		}
		return nil
	})
	if errors.Is(err, sql.ErrNoRows) {
		return false, nil
	}
	return err == nil, err
}

// inLockOrder sorts openings, so that two transactions never wait for each other's rows.
func inLockOrder(openings []policy.Opening) []policy.Opening {
	return slices.SortedFunc(slices.Values(openings), func(a, b policy.Opening) int { return strings.Compare(a.Key, b.Key) })
}
