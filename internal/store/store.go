// Package store keeps what outlives a process, in SQLite or PostgreSQL. One SQL dialect serves
// both. A Store is safe for concurrent use, also by several processes on one database.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"sync"
)

// ErrNotFound says that no row has the given id.
var ErrNotFound = errors.New("not found")

// Options say where a Store lives.
type Options struct {
	// DataDir holds the SQLite file. It is created, private to the user, when missing.
	DataDir string
	// URL selects PostgreSQL when it is not empty.
	URL string
	// SecretKey encrypts stored credentials. Empty means a key file in DataDir.
	SecretKey string
	// ScanWindow is how many runs a page of a search reads at most, where no index helps. Default: 25,000.
	ScanWindow int
	// StretchBytes is about how much of the history one text filter stands for. Default: 1 MiB, which
	// fills less than half of it.
	StretchBytes int
}

// Store is an open database with the current schema.
type Store struct {
	// SQLite takes one write at a time. They queue for the one connection of writer, where they
	// cannot keep reads from theirs. On PostgreSQL the two are one pool.
	db, writer *sql.DB
	options    Options
	// prepared holds SQLite's frequent statements, by their text.
	prepared    map[string]*sql.Stmt
	prepareOnce sync.Once
	redact      func(string) string
	// described holds a *pgconn.StatementDescription for each statement that has run in bulk.
	described sync.Map
	// bulkTurns holds a *semaphore.Weighted for each tenant that has kept a large value.
	bulkTurns sync.Map
}

// Open connects and migrates. It refuses a database that a newer codemode has written.
func Open(ctx context.Context, options Options) (*Store, error) {
	if err := os.MkdirAll(options.DataDir, 0o700); err != nil {
		return nil, fmt.Errorf("cannot create the data folder: %w; choose another with --data-dir", err)
	}
	s := &Store{options: options, redact: func(text string) string { return text }}
	open := s.openSQLite
	if s.Shared() {
		open = s.openPostgres
	}
	if err := open(ctx); err != nil {
		if s.db != nil {
			_ = s.Close()
		}
		return nil, err
	}
	return s, nil
}

// Shared reports whether the database is PostgreSQL, which other machines may use too.
func (s *Store) Shared() bool { return s.options.URL != "" }

// Ping reports whether the database answers.
func (s *Store) Ping(ctx context.Context) error {
	_, err := s.version(ctx)
	return err
}

// Close releases the database.
func (s *Store) Close() error { return errors.Join(s.db.Close(), s.writer.Close()) }
