package store

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"codemode/metrics"
)

// The kinds of entry in the audit log.
const (
	AuditRun     = "run"
	AuditCall    = "call"
	AuditRefusal = "refusal"
	AuditAdmin   = "admin"
)

// longestAuditText bounds each field of an admin change.
const longestAuditText = 4 << 10

// AuditEntry is a line of the audit log.
type AuditEntry struct {
	At     time.Time `json:"at"`
	Kind   string    `json:"kind"`
	Tenant string    `json:"tenant,omitempty"`
	// Actor is the caller of a run, or who made a change.
	Actor string `json:"actor,omitempty"`
	// Action is a change such as "key.create", the status of a run, the outcome of a call, or a refusal's code.
	Action string `json:"action"`
	// Subject is what was changed or called.
	Subject string `json:"subject,omitempty"`
	// Detail is a call's arguments, a run's error code, or more about a change.
	Detail string `json:"detail,omitempty"`
	Run    string `json:"run,omitempty"`
}

// Audit writes an admin change to the audit log at once. Kind is ignored, and a zero At means now.
// The caller keeps secrets out of it.
func (s *Store) Audit(ctx context.Context, entry AuditEntry) error {
	return s.transact(ctx, func(tx *sql.Tx) error { return insertAdminChange(ctx, tx, entry) })
}

func insertAdminChange(ctx context.Context, tx *sql.Tx, e AuditEntry) error {
	if e.At.IsZero() {
		e.At = time.Now()
	}
	_, err := tx.ExecContext(ctx, `INSERT INTO admin_changes (at, nanos, tenant, actor, action, subject, detail, run)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`, millis(e.At), e.At.Nanosecond(),
		storable(e.Tenant), storable(e.Actor), storable(e.Action), storable(e.Subject), storable(e.Detail), storable(e.Run))
	return err
}

// storable bounds a text, and replaces what PostgreSQL refuses in one.
func storable(text string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(text[:min(len(text), longestAuditText)], "\x00", "\uFFFD"), "\uFFFD")
}

func decisionEntry(d metrics.Decision) AuditEntry {
	action := "approval.deny"
	if d.Approved {
		action = "approval.approve"
	}
	return AuditEntry{At: d.At, Tenant: d.Tenant, Actor: d.By, Action: action, Subject: d.Tool, Run: d.Run}
}

// AuditQuery selects entries. Every field is optional.
type AuditQuery struct {
	Tenant string
	Kind   string
	// A run is selected with its calls by the time at which it ended, from Since up to but not including Until.
	Since, Until time.Time
	Limit        int
}

// AuditLog returns the latest entries that match, the latest first.
func (s *Store) AuditLog(ctx context.Context, query AuditQuery) ([]AuditEntry, error) {
	kinds, known := map[string]runKinds{
		"": anyRun, AuditRun: anyRun, AuditCall: runWithCall, AuditRefusal: runWithRefusal, AuditAdmin: 0,
	}[query.Kind]
	if !known {
		return nil, fmt.Errorf("kind %q is not one of run, call, refusal and admin", query.Kind)
	}
	limit, until := pageSize(query.Limit), int64(math.MaxInt64)
	if !query.Until.IsZero() {
		until = millis(query.Until)
	}
	var entries []AuditEntry
	var err error
	if query.Kind == "" || query.Kind == AuditAdmin {
		entries, err = queryAll(ctx, s, scanAdminChange, `SELECT at, tenant, actor, action, subject, detail, run FROM admin_changes
			WHERE at >= $1 AND at < $2 AND `+tenantIs("$3", query.Tenant)+` ORDER BY at DESC, nanos DESC LIMIT $4`,
			millis(query.Since), until, storable(query.Tenant), limit)
	}
	if err != nil || kinds == 0 {
		return entries, err
	}
	runs, err := s.latestRuns(ctx, runFilter{query.Tenant, kinds, millis(query.Since), metrics.Record{Ended: until}}, limit)
	for i := range runs {
		for _, entry := range AuditEntries(&runs[i]) {
			if query.Kind == "" || query.Kind == entry.Kind {
				entries = append(entries, entry)
			}
		}
	}
	slices.SortStableFunc(entries, func(a, b AuditEntry) int { return b.At.Compare(a.At) })
	return entries[:min(len(entries), limit)], err
}

func scanAdminChange(r row) (AuditEntry, error) {
	entry, at := AuditEntry{Kind: AuditAdmin}, int64(0)
	err := r.Scan(&at, &entry.Tenant, &entry.Actor, &entry.Action, &entry.Subject, &entry.Detail, &entry.Run)
	entry.At = timeOf(at)
	return entry, err
}

// AuditEntries returns the entries of a run: its end, and then its calls from last to first.
func AuditEntries(run *metrics.Record) []AuditEntry {
	ended := timeOf(run.Ended)
	entries := []AuditEntry{{At: ended, Kind: AuditRun, Tenant: run.Tenant, Actor: run.Caller,
		Action: run.Status, Detail: run.Error, Run: run.ID}}
	for _, call := range slices.Backward(run.Calls) {
		entry := entries[0]
		entry.At = ended.Add(min(0, call.Start-run.Duration).Truncate(time.Millisecond))
		entry.Kind, entry.Action, entry.Subject, entry.Detail = AuditCall, string(call.Outcome), call.Tool, call.Args
		if call.Outcome == metrics.OutcomeRefused {
			entry.Kind, entry.Action = AuditRefusal, cmp.Or(call.Gate, entry.Action)
		}
		entries = append(entries, entry)
	}
	return entries
}
