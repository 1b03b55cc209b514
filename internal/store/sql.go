package store

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"time"
)

// transact commits what work did, or none of it.
func (s *Store) transact(ctx context.Context, work func(*sql.Tx) error) error {
	tx, err := s.writer.BeginTx(ctx, nil)
	if err != nil {
		return s.explain(err)
	}
	if err := work(tx); err != nil {
		_ = tx.Rollback()
		return s.explain(err)
	}
	return s.explain(tx.Commit())
}

// exec runs a statement whose count of rows is of no interest.
func (s *Store) exec(ctx context.Context, statement string, args ...any) error {
	_, err := s.writer.ExecContext(ctx, statement, args...)
	return s.explain(err)
}

// changed runs a statement and reports whether it touched a row.
func (s *Store) changed(ctx context.Context, statement string, args ...any) (bool, error) {
	result, err := s.writer.ExecContext(ctx, statement, args...)
	if err != nil {
		return false, s.explain(err)
	}
	count, err := result.RowsAffected()
	return count > 0, err
}

// row is a *sql.Row or the current one of *sql.Rows.
type row interface{ Scan(fields ...any) error }

// scanColumn reads a row of one column.
func scanColumn[T any](r row) (value T, err error) {
	err = r.Scan(&value)
	return value, err
}

// poolFor tells a plain read from a write that returns rows.
func (s *Store) poolFor(query string) *sql.DB {
	if strings.Contains(query, "RETURNING") {
		return s.writer
	}
	return s.db
}

// queryAll reads every row of a query.
func queryAll[T any](ctx context.Context, s *Store, scan func(row) (T, error), query string, args ...any) ([]T, error) {
	rows, err := s.poolFor(query).QueryContext(ctx, query, args...)
	if err != nil {
		return nil, s.explain(err)
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		item, err := scan(rows)
		if err != nil {
			return nil, err
		}
		all = append(all, item)
	}
	return all, s.explain(rows.Err())
}

// queryOne reads the one row of a query, or returns ErrNotFound.
func queryOne[T any](ctx context.Context, s *Store, scan func(row) (T, error), query string, args ...any) (T, error) {
	item, err := scan(s.poolFor(query).QueryRowContext(ctx, query, args...))
	if errors.Is(err, sql.ErrNoRows) {
		err = ErrNotFound
	}
	return item, s.explain(err)
}

// orNil turns ErrNotFound into the zero value.
func orNil[T any](item T, err error) (T, error) {
	if errors.Is(err, ErrNotFound) {
		var none T
		return none, nil
	}
	return item, err
}

// millis is how a time is stored. The zero time is 0.
func millis(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}

// timeOf is the inverse of millis.
func timeOf(ms int64) time.Time {
	if ms == 0 {
		return time.Time{}
	}
	return time.UnixMilli(ms)
}
