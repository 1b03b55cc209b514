package store

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"
	"time"

	"codemode/proxy"
)

// Credits returns those of a caller's gate credits that have not expired.
func (s *Store) Credits(ctx context.Context, caller proxy.Caller) ([]proxy.Credit, error) {
	return queryAll(ctx, s, func(r row) (credit proxy.Credit, err error) {
		var granted, expires int64
		err = r.Scan(&credit.Key, &credit.Run, &granted, &expires)
		credit.Granted, credit.Expires = timeOf(granted), timeOf(expires)
		return credit, err
	}, `SELECT gate, run, granted_at, expires_at FROM gate_credits WHERE tenant = $1 AND caller = $2 AND expires_at > $3`,
		caller.Tenant, caller.ID, millis(time.Now()))
}

// GrantCredits adds credits. One that the caller still holds only gets the new expiry.
func (s *Store) GrantCredits(ctx context.Context, caller proxy.Caller, credits []proxy.Credit) error {
	if err := s.exec(ctx, `DELETE FROM gate_credits WHERE expires_at <= $1`, millis(time.Now())); err != nil {
		return err
	}
	return s.transact(ctx, func(tx *sql.Tx) error {
		for _, credit := range inLockOrder(credits) {
			if _, err := tx.ExecContext(ctx, `INSERT INTO gate_credits (tenant, caller, gate, run, granted_at, expires_at)
				VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (tenant, caller, gate) DO UPDATE SET expires_at = excluded.expires_at`,
				caller.Tenant, caller.ID, credit.Key, credit.Run, millis(credit.Granted), millis(credit.Expires)); err != nil {
				return err
			}
		}
		return nil
	})
}

// SpendCredits removes all of the credits, or none and reports false if one is gone.
func (s *Store) SpendCredits(ctx context.Context, caller proxy.Caller, credits []proxy.Credit) (bool, error) {
	err := s.transact(ctx, func(tx *sql.Tx) error {
		for _, credit := range inLockOrder(credits) {
			var key string
			if err := tx.QueryRowContext(ctx, `DELETE FROM gate_credits
				WHERE tenant = $1 AND caller = $2 AND gate = $3 AND run = $4 AND expires_at > $5 RETURNING gate`,
				caller.Tenant, caller.ID, credit.Key, credit.Run, millis(time.Now())).Scan(&key); err != nil {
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

// inLockOrder sorts credits, so that two transactions never wait for each other's rows.
func inLockOrder(credits []proxy.Credit) []proxy.Credit {
	return slices.SortedFunc(slices.Values(credits), func(a, b proxy.Credit) int { return strings.Compare(a.Key, b.Key) })
}
