package store

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"
	"time"

	"codemode/metrics"
	"codemode/runtime"
)

// The kinds of entry in the audit log.
const (
	AuditRun     = "run"
	AuditCall    = "call"
	AuditRefusal = "refusal"
	AuditAdmin   = "admin"
)

// AuditEntry is a line of the audit log.
type AuditEntry struct {
	At     time.Time `json:"at"`
	Kind   string    `json:"kind"`
	Tenant string    `json:"tenant,omitempty"`
	// Actor is the caller of a run, or who made a change.
	Actor string `json:"actor,omitempty"`
	// User and UserName are the person whose run it is, or whom a change is about.
	User     string `json:"user,omitempty"`
	UserName string `json:"userName,omitempty"`
	// Action is a change such as "key.create", the status of a run, the outcome of a call, or a refusal's code.
	Action string `json:"action"`
	// Subject is what was changed or called.
	Subject string `json:"subject,omitempty"`
	// Detail is a call's arguments, a run's error code, or more about a change.
	Detail string `json:"detail,omitempty"`
	Run    string `json:"run,omitempty"`
}

// Audit writes an admin change to the audit log at once. Kind is ignored, and a zero At means now.
func (s *Store) Audit(ctx context.Context, entry AuditEntry) error {
	return s.transact(ctx, func(tx *sql.Tx) error { return s.insertAdminChange(ctx, tx, entry) })
}

// auditDecision enters a decision in the audit log, in the transaction that records it.
func (s *Store) auditDecision(ctx context.Context, tx *sql.Tx, approval *runtime.Approval, decision runtime.Decision, by string, now time.Time) error {
	action := "approval.approve"
	if decision == runtime.Denied {
		action = "approval.deny"
	}
	return s.insertAdminChange(ctx, tx, AuditEntry{
		At: now, Tenant: approval.Tenant, Actor: by, User: approval.User, UserName: approval.UserName,
		Action: action, Subject: approval.Tool, Detail: string(approval.Args), Run: approval.Run,
	})
}

func (s *Store) insertAdminChange(ctx context.Context, tx *sql.Tx, e AuditEntry) error {
	if e.At.IsZero() {
		e.At = time.Now()
	}
	_, err := tx.ExecContext(ctx, `INSERT INTO admin_changes (at, nanos, tenant, actor, action, subject, detail, run, user_id, user_name)
		VALUES (`+parameters(1, 10)+`)`, millis(e.At), e.At.Nanosecond(), storableName(e.Tenant), storableName(e.Actor),
		storableName(e.Action), s.excerpt(e.Subject, keptArgs), s.excerpt(e.Detail, keptArgs), storableName(e.Run),
		storableName(e.User), storableName(e.UserName))
	return err
}

// AuditQuery selects entries. Every field is optional.
type AuditQuery struct {
	Tenant string
	Kind   string
	// User is a user's id or name. Tool is "server/tool". The runs that called it come only if Kind asks for runs.
	User, Tool string
	// Since is included, and Until is not. A run's time is its end, and a call's its start.
	Since, Until time.Time
	Limit        int
}

// auditSources say where each kind of entry is stored. Their columns are in the order of scanEntry.
var auditSources = []struct{ kind, columns, hasTool, table, condition, order string }{
	{AuditAdmin, "tenant, actor, action, subject, detail, run", "subject = ?", "admin_changes", "true", "nanos DESC"},
	{AuditRun, "tenant, caller, status, '', error, id", "id IN (SELECT run FROM calls WHERE tool = ?)", "runs", "status <> '" + StatusUnfinished + "'", "id DESC"},
	{AuditRefusal, "tenant, caller, COALESCE(NULLIF(gate, ''), outcome), tool, args, run", "tool = ?", "calls", "outcome = 'refused'", "run DESC, number DESC"},
	{AuditCall, "tenant, caller, outcome, tool, args, run", "tool = ?", "calls", "outcome <> 'refused'", "run DESC, number DESC"},
}

// AuditLog returns the latest entries that match, the latest first.
func (s *Store) AuditLog(ctx context.Context, query AuditQuery) ([]AuditEntry, error) {
	if !slices.Contains([]string{"", AuditRun, AuditCall, AuditRefusal, AuditAdmin}, query.Kind) {
		return nil, fmt.Errorf("kind %q is not one of run, call, refusal and admin", query.Kind)
	}
	limit := pageSize(query.Limit)
	var entries []AuditEntry
	for _, source := range auditSources {
		if query.Kind != "" && query.Kind != source.kind || query.Tool != "" && query.Kind == "" && source.kind == AuditRun {
			continue
		}
		var where conditions
		where.add(source.condition)
		where.equal("tenant", query.Tenant)
		where.user(query.User)
		if query.Tool != "" {
			where.add(source.hasTool, storableName(query.Tool))
		}
		where.between("at", query.Since, query.Until)
		found, err := queryAll(ctx, s, scanEntry, fmt.Sprintf(`SELECT '%s', at, user_id, user_name, %s FROM %s%s ORDER BY at DESC, %s LIMIT %d`,
			source.kind, source.columns, source.table, &where, source.order, limit), where.args...)
		if err != nil {
			return nil, err
		}
		entries = append(entries, found...)
	}
	slices.SortStableFunc(entries, func(a, b AuditEntry) int { return b.At.Compare(a.At) })
	return entries[:min(len(entries), limit)], nil
}

func scanEntry(r row) (entry AuditEntry, err error) {
	var at int64
	err = r.Scan(&entry.Kind, &at, &entry.User, &entry.UserName, &entry.Tenant, &entry.Actor, &entry.Action, &entry.Subject, &entry.Detail, &entry.Run)
	entry.At = timeOf(at)
	return entry, err
}

// AuditEntries returns the entries of a run: its end, and then its calls from last to first.
func AuditEntries(run *RunRecord) []AuditEntry {
	entries := []AuditEntry{{At: timeOf(run.Ended), Kind: AuditRun, Tenant: run.Tenant, Actor: run.Caller, User: run.User, UserName: run.UserName,
		Action: run.Status, Detail: run.Error, Run: run.ID}}
	for _, call := range slices.Backward(run.Calls) {
		entry := AuditEntry{At: timeOf(call.At), Kind: AuditCall, Tenant: run.Tenant, Actor: run.Caller, User: run.User, UserName: run.UserName,
			Action: string(call.Outcome), Subject: call.Tool, Detail: call.Args, Run: run.ID}
		if call.Outcome == metrics.OutcomeRefused {
			entry.Kind = AuditRefusal
			entry.Action = cmp.Or(call.Gate, entry.Action)
		}
		entries = append(entries, entry)
	}
	return entries
}
