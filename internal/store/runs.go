package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"codemode/proxy"
	"codemode/runtime"
)

var _ runtime.Store = (*Store)(nil)

const longRunColumns = `id, tenant, caller, version, status, expires_at, lease_until, decision,
	CASE WHEN reply IS NULL THEN question_handle END, question, approval, answer, journal`

func scanLongRun(r row) (*runtime.StoredRun, error) {
	var run runtime.StoredRun
	var expires, lease int64
	var handle sql.NullString
	var question, approval []byte
	err := r.Scan(&run.ID, &run.Tenant, &run.Caller, &run.Version, &run.Status, &expires, &lease, &run.Decision,
		&handle, &question, &approval, &run.Answer, &run.Journal)
	if err != nil {
		return nil, err
	}
	run.Expires, run.Lease = timeOf(expires), timeOf(lease)
	if handle.Valid {
		run.Question = &runtime.Question{Handle: handle.String, Params: question}
	}
	if len(approval) > 0 {
		err = json.Unmarshal(approval, &run.Approval, verbatimJSON())
	}
	return &run, err
}

// verbatimJSON leaves a call's arguments as they were written, which is what a person approves.
func verbatimJSON() json.Options {
	return json.JoinOptions(jsontext.PreserveRawStrings(true), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
}

// SwapRun implements runtime.Store.
func (s *Store) SwapRun(ctx context.Context, run *runtime.StoredRun) (swapped bool, err error) {
	var approvalID sql.NullString
	var approval []byte
	var approvalUntil int64
	if run.Approval != nil {
		if approval, err = json.Marshal(run.Approval, verbatimJSON()); err != nil {
			return false, err
		}
		approvalID, approvalUntil = sql.NullString{String: run.Approval.ID, Valid: true}, millis(run.Approval.Expires)
	}
	statement := `UPDATE long_runs SET version = $4, status = $5, expires_at = $6, lease_until = $7, size = $8,
			approval_id = $9, approval_until = $10, approval = $11, answer = $12, journal = $13, snapshot = $14,
			decision = '', question_handle = NULL, question = NULL, reply = NULL, resumption = NULL
		WHERE id = $1 AND tenant = $2 AND caller = $3 AND version + 1 = $4`
	args := []any{run.ID, run.Tenant, run.Caller, run.Version + 1, string(run.Status), millis(run.Expires),
		millis(run.Lease), run.Size(), approvalID, approvalUntil, approval, run.Answer, run.Journal, run.Snapshot}
	if !run.Lapsed.IsZero() {
		statement += ` AND lease_until <= $15`
		args = append(args, millis(run.Lapsed))
	}
	if run.Version == 0 {
		statement = `INSERT INTO long_runs (id, tenant, caller, version, status, expires_at, lease_until, size,
				approval_id, approval_until, approval, answer, journal, snapshot)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14) ON CONFLICT (id) DO NOTHING`
	}
	swapped, err = s.changed(ctx, statement, args...)
	if swapped {
		run.Version++
	}
	return swapped, err
}

// LoadRun implements runtime.Store.
func (s *Store) LoadRun(ctx context.Context, caller proxy.Caller, id string, now time.Time) (*runtime.StoredRun, error) {
	return orNil(queryOne(ctx, s, scanLongRun, `SELECT `+longRunColumns+` FROM long_runs
		WHERE id = $1 AND tenant = $2 AND caller = $3 AND expires_at > $4`, id, caller.Tenant, caller.ID, millis(now)))
}

// LoadSnapshot implements runtime.Store.
func (s *Store) LoadSnapshot(ctx context.Context, id string, version int64) (snapshot []byte, found bool, err error) {
	snapshot, err = queryOne(ctx, s, scanColumn[[]byte], `SELECT snapshot FROM long_runs WHERE id = $1 AND version = $2`, id, version)
	if errors.Is(err, ErrNotFound) {
		return nil, false, nil
	}
	return snapshot, err == nil, err
}

// NoteProgress implements runtime.Store.
func (s *Store) NoteProgress(ctx context.Context, id string, version int64, journal []byte) error {
	return s.exec(ctx, `UPDATE long_runs SET journal = $1 WHERE id = $2 AND version = $3`, journal, id, version)
}

// RenewRuns implements runtime.Store.
func (s *Store) RenewRuns(ctx context.Context, ids []string, until time.Time) ([]runtime.Signal, error) {
	scan := func(r row) (signal runtime.Signal, err error) {
		err = r.Scan(&signal.Run, &signal.Cancel, &signal.Handle, &signal.Reply, &signal.Resumption)
		return signal, err
	}
	var signals []runtime.Signal
	for batch := range slices.Chunk(ids, 500) {
		args, places := []any{millis(until), string(runtime.Running)}, make([]string, len(batch))
		for i, id := range batch {
			args = append(args, id)
			places[i] = fmt.Sprint("$", len(args))
		}
		renewed, err := queryAll(ctx, s, scan, `UPDATE long_runs SET lease_until = $1
			WHERE status = $2 AND id IN (`+strings.Join(places, ", ")+`)
			RETURNING id, cancel_requested, COALESCE(question_handle, ''), reply, resumption`, args...)
		if err != nil {
			return nil, err
		}
		signals = append(signals, renewed...)
	}
	return signals, nil
}

// TouchRun implements runtime.Store. It changes a value, since SQLite skips a write that changes nothing.
func (s *Store) TouchRun(ctx context.Context, id string) error {
	return s.exec(ctx, `UPDATE long_runs SET expires_at = expires_at + 1 WHERE id = $1`, id)
}

// NoteResumption implements runtime.Store.
func (s *Store) NoteResumption(ctx context.Context, id string, resumption []byte) error {
	return s.exec(ctx, `UPDATE long_runs SET resumption = $1 WHERE id = $2`, resumption, id)
}

// RequestCancel implements runtime.Store.
func (s *Store) RequestCancel(ctx context.Context, id string) error {
	return s.exec(ctx, `UPDATE long_runs SET cancel_requested = 1 WHERE id = $1`, id)
}

// AskQuestion implements runtime.Store.
func (s *Store) AskQuestion(ctx context.Context, id string, version int64, question *runtime.Question) error {
	var handle sql.NullString
	var params []byte
	if question != nil {
		handle, params = sql.NullString{String: question.Handle, Valid: true}, question.Params
	}
	return s.exec(ctx, `UPDATE long_runs SET question_handle = $1, question = $2, reply = NULL WHERE id = $3 AND version = $4`,
		handle, params, id, version)
}

// AnswerQuestion implements runtime.Store.
func (s *Store) AnswerQuestion(ctx context.Context, caller proxy.Caller, handle string, reply []byte) (*runtime.StoredRun, error) {
	return orNil(queryOne(ctx, s, scanLongRun, `UPDATE long_runs SET reply = $1
		WHERE question_handle = $2 AND tenant = $3 AND caller = $4 AND reply IS NULL RETURNING `+longRunColumns,
		reply, handle, caller.Tenant, caller.ID))
}

// TrimAnswers implements runtime.Store.
func (s *Store) TrimAnswers(ctx context.Context, tenant string, quota int64) error {
	return s.exec(ctx, `DELETE FROM long_runs WHERE id IN (
		SELECT id FROM (
			SELECT id, SUM(size) OVER (ORDER BY expires_at DESC, id) - size AS newer FROM long_runs WHERE tenant = $1 AND status IN ($2, $3)
		) AS finished WHERE newer >= $4)`, tenant, string(runtime.Done), string(runtime.Failed), quota)
}

// AbandonedRuns implements runtime.Store.
func (s *Store) AbandonedRuns(ctx context.Context, before time.Time) ([]*runtime.StoredRun, error) {
	return queryAll(ctx, s, scanLongRun, `SELECT `+longRunColumns+` FROM long_runs
		WHERE status = $1 AND lease_until < $3 OR status = $2 AND approval_until < $3 LIMIT 32`,
		string(runtime.Running), string(runtime.AwaitingApproval), millis(before))
}

// PruneRuns implements runtime.Store.
func (s *Store) PruneRuns(ctx context.Context, now time.Time) error {
	return errors.Join(
		s.exec(ctx, `DELETE FROM long_runs WHERE expires_at <= $1`, millis(now)),
		s.pruneResults(ctx, now))
}
