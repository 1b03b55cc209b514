package store

import (
	"context"
	"database/sql"
	"time"

	"codemode/runtime"
)

// auditDecision enters a decision in the audit log, in the transaction that records it.
func (s *Store) auditDecision(ctx context.Context, tx *sql.Tx, approval *runtime.Approval, decision runtime.Decision, by string, now time.Time) error {
	action := "approval.approve"
	if decision == runtime.Denied {
		action = "approval.deny"
	}
	return insertAdminChange(ctx, tx, AuditEntry{
		At: now, Tenant: approval.Tenant, Actor: by, Action: action, Subject: approval.Tool, Run: approval.Run,
	})
}
