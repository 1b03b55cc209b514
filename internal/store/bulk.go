package store

import (
	"context"
	"database/sql"
	"regexp"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

// bulkTx is a transaction that runs a few statements many times each. After an error it does
// nothing, and is rolled back.
type bulkTx struct {
	ctx   context.Context
	store *Store
	conn  *sql.Conn
	tx    *sql.Tx
	err   error
}

// transactInBulk does not wait for the disk on SQLite. Its commit survives the death of the process,
// and after Sync that of the machine.
func (s *Store) transactInBulk(ctx context.Context, work func(*bulkTx)) error {
	if !s.Shared() {
		s.prepareOnce.Do(s.prepareFrequent)
	}
	conn, err := s.writer.Conn(ctx)
	if err != nil {
		return s.explain(err)
	}
	defer conn.Close()
	if !s.Shared() {
		// SQLite bounds its own waits, and watching a context would cost each row a goroutine.
		ctx = context.WithoutCancel(ctx)
		if _, err := conn.ExecContext(ctx, `PRAGMA synchronous = NORMAL`); err != nil {
			return s.explain(err)
		}
		defer func() { _, _ = conn.ExecContext(ctx, `PRAGMA synchronous = FULL`) }()
	}
	tx, err := conn.BeginTx(ctx, nil)
	if err != nil {
		return s.explain(err)
	}
	bulk := &bulkTx{ctx: ctx, store: s, conn: conn, tx: tx}
	work(bulk)
	if bulk.err != nil {
		_ = tx.Rollback()
		return s.explain(bulk.err)
	}
	return s.explain(tx.Commit())
}

// execEach runs a statement with each list of arguments, and reports which of them changed a row.
func (b *bulkTx) execEach(statement string, rows [][]any) (changed []bool) {
	changed = make([]bool, len(rows))
	switch {
	case b.err != nil || len(rows) == 0:
	case b.store.Shared():
		b.err = b.execPipelined(statement, rows, changed)
	default:
		b.err = b.execPrepared(statement, rows, changed)
	}
	return changed
}

func (b *bulkTx) execPrepared(statement string, rows [][]any, changed []bool) error {
	prepared, err := b.prepare(statement)
	if err != nil {
		return err
	}
	defer prepared.Close()
	for i, args := range rows {
		result, err := prepared.ExecContext(b.ctx, args...)
		if err != nil {
			return err
		}
		count, _ := result.RowsAffected() // SQLite always knows it
		changed[i] = count > 0
	}
	return nil
}

func (b *bulkTx) prepare(statement string) (*sql.Stmt, error) {
	if prepared := b.store.prepared[statement]; prepared != nil {
		return b.tx.StmtContext(b.ctx, prepared), nil
	}
	return b.tx.PrepareContext(b.ctx, statement)
}

// prepareFrequent prepares the statements of the audit log, whose parsing would take as long as a
// write. It needs the writer's connection, so it cannot happen within a transaction.
func (s *Store) prepareFrequent() {
	s.prepared = map[string]*sql.Stmt{}
	for _, statement := range []string{keepRun, updateRun, updateCall, addTotals, addToolUse} {
		// Each uses its parameters in order, and SQLite binds those without a name faster.
		unnamed := regexp.MustCompile(`\$\d+`).ReplaceAllString(statement, "?")
		s.prepared[statement], _ = s.writer.Prepare(unnamed) // a fault shows when it is prepared again
	}
}

// execPipelined makes one trip to PostgreSQL for all the rows. The first has the statement parsed,
// with no name, and the others use it again.
func (b *bulkTx) execPipelined(statement string, rows [][]any, changed []bool) error {
	return b.conn.Raw(func(raw any) error {
		conn := raw.(*stdlib.Conn).Conn()
		description, err := b.describe(conn, statement)
		if err != nil {
			return err
		}
		var batch pgconn.Batch
		var encoded pgx.ExtendedQueryBuilder
		for i, args := range rows {
			if err := encoded.Build(conn.TypeMap(), description, args); err != nil {
				return err
			}
			if i == 0 {
				batch.ExecParams(statement, encoded.ParamValues, description.ParamOIDs, encoded.ParamFormats, nil)
			} else {
				batch.ExecPrepared("", encoded.ParamValues, encoded.ParamFormats, nil)
			}
		}
		results, err := conn.PgConn().ExecBatch(b.ctx, &batch).ReadAll()
		for i, result := range results {
			changed[i] = result.CommandTag.RowsAffected() > 0
		}
		return err
	})
}

// describe asks PostgreSQL for the types of a statement's parameters, once for each statement.
func (b *bulkTx) describe(conn *pgx.Conn, statement string) (*pgconn.StatementDescription, error) {
	if known, ok := b.store.described.Load(statement); ok {
		return known.(*pgconn.StatementDescription), nil
	}
	description, err := conn.Prepare(b.ctx, "", statement)
	if err == nil {
		b.store.described.Store(statement, description)
	}
	return description, err
}

// parameters lists count numbered parameters, from the first on.
func parameters(first, count int) string {
	names := make([]string, count)
	for i := range names {
		names[i] = "$" + strconv.Itoa(first+i)
	}
	return strings.Join(names, ", ")
}
