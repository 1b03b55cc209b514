package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"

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

// ApprovalID names an approval without its arguments, which may be megabytes.
type ApprovalID struct{ ID, Tenant string }

// PendingApprovalIDs names those that PendingApprovals would list.
func (s *Store) PendingApprovalIDs(ctx context.Context, now time.Time) ([]ApprovalID, error) {
	return queryAll(ctx, s, func(r row) (named ApprovalID, err error) {
		err = r.Scan(&named.ID, &named.Tenant)
		return named, err
	}, `SELECT approval_id, tenant FROM long_runs WHERE approval_until > $1 AND decision = '' ORDER BY approval_until, id`, millis(now))
}

// PendingApproval returns one that PendingApprovals would list, or ErrNotFound.
func (s *Store) PendingApproval(ctx context.Context, id string, now time.Time) (runtime.Approval, error) {
	return queryOne(ctx, s, scanApproval, `SELECT approval FROM long_runs
		WHERE approval_id = $1 AND decision = '' AND approval_until > $2`, storableName(id), millis(now))
}

// ApprovalEnd is how an approval ceased to wait.
type ApprovalEnd struct {
	// How is "approved", "denied", "cancelled" or "expired".
	How string
	// By and At are those of a decision.
	By string
	At time.Time
}

// EndOfApproval says what became of an approval that is not pending, or returns ErrNotFound.
func (s *Store) EndOfApproval(ctx context.Context, id string) (ApprovalEnd, error) {
	// A run's later approvals are RUN-2, RUN-3 and so on, and each comes after a decision on the last.
	run, suffix, _ := strings.Cut(storableName(id), "-")
	number, err := strconv.ParseUint(cmp.Or(suffix, "1"), 10, 31)
	if err != nil || number == 0 {
		return ApprovalEnd{}, ErrNotFound
	}
	decisions, err := queryAll(ctx, s, func(r row) (end ApprovalEnd, err error) {
		var at int64
		err = r.Scan(&end.How, &end.By, &at)
		end.At = timeOf(at)
		return end, err
	}, `SELECT CASE action WHEN 'approval.deny' THEN 'denied' ELSE 'approved' END, actor, at FROM admin_changes
		WHERE run = $1 AND action IN ('approval.approve', 'approval.deny') ORDER BY at, nanos`, run)
	switch earlier := int(number) - 1; {
	case err != nil:
		return ApprovalEnd{}, err
	case earlier < len(decisions):
		return decisions[earlier], nil
	case earlier > len(decisions):
		return ApprovalEnd{}, ErrNotFound
	}
	answer, err := queryOne(ctx, s, scanColumn[[]byte], `SELECT answer FROM long_runs WHERE id = $1 AND (answer IS NOT NULL OR approval_id = $2)`, run, storableName(id))
	switch code := gjson.GetBytes(answer, "run.error").Str; {
	case err != nil:
		return ApprovalEnd{}, err
	case code == runtime.CodeCancelled:
		return ApprovalEnd{How: "cancelled"}, nil
	case len(answer) == 0, code == runtime.CodeDenied:
		return ApprovalEnd{How: "expired"}, nil
	}
	return ApprovalEnd{}, ErrNotFound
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
