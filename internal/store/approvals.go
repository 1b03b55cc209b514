package store

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/go-json-experiment/json"

	"codemode/runtime"
)

func scanApproval(r row) (approval runtime.Approval, err error) {
	var document []byte
	if err = r.Scan(&document); err == nil {
		err = json.Unmarshal(document, &approval, verbatimJSON())
	}
	return approval, err
}

// PendingApprovals implements runtime.Store.
func (s *Store) PendingApprovals(ctx context.Context, now time.Time) ([]runtime.Approval, error) {
	return queryAll(ctx, s, scanApproval, `SELECT approval FROM long_runs
		WHERE approval_until > $1 AND decision = '' ORDER BY approval_until, id`, millis(now))
}

// ApprovalPending implements runtime.Store.
func (s *Store) ApprovalPending(ctx context.Context, id string, now time.Time) (bool, error) {
	return queryOne(ctx, s, scanColumn[bool], `SELECT EXISTS (SELECT 1 FROM long_runs
		WHERE approval_id = $1 AND decision = '' AND approval_until > $2)`, id, millis(now))
}

// DecideApproval implements runtime.Store.
func (s *Store) DecideApproval(ctx context.Context, id string, decision runtime.Decision, by string, now time.Time) (*runtime.Approval, error) {
	var approval runtime.Approval
	err := s.transact(ctx, func(tx *sql.Tx) (err error) {
		approval, err = scanApproval(tx.QueryRowContext(ctx, `UPDATE long_runs SET decision = $1
			WHERE approval_id = $2 AND decision = '' AND approval_until > $3 RETURNING approval`, string(decision), id, millis(now)))
		if errors.Is(err, sql.ErrNoRows) {
			return ErrNotFound
		}
		if err != nil {
			return err
		}
		return s.auditDecision(ctx, tx, &approval, decision, by, now)
	})
	return orNil(&approval, err)
}

// ParkedBytes implements runtime.Store.
func (s *Store) ParkedBytes(ctx context.Context, tenant string, now time.Time) (size int64, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT CAST(COALESCE(SUM(size), 0) AS BIGINT) FROM long_runs
		WHERE approval_until > $1 AND tenant = $2`, millis(now), tenant).Scan(&size)
	return size, err
}
