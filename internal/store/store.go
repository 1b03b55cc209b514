// Package store keeps what outlives a process, in SQLite or PostgreSQL. One SQL dialect serves
// both. A Store is safe for concurrent use, also by several processes on one database.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite" // registers the "sqlite" driver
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
}

// Store is an open database with the current schema.
type Store struct {
	// SQLite takes one write at a time. They queue for the one connection of writer, where they
	// cannot keep reads from theirs. On PostgreSQL the two are one pool.
	db, writer *sql.DB
	options    Options
	// bulkTurns holds a *semaphore.Weighted for each tenant that has kept a large value.
	bulkTurns sync.Map
}

// Open connects and migrates. It refuses a database that a newer codemode has written.
func Open(ctx context.Context, options Options) (*Store, error) {
	if err := os.MkdirAll(options.DataDir, 0o700); err != nil {
		return nil, fmt.Errorf("cannot create the data folder: %w; choose another with --data-dir", err)
	}
	s := &Store{options: options}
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

func (s *Store) openSQLite(ctx context.Context) error {
	path, err := filepath.Abs(filepath.Join(s.options.DataDir, "codemode.db"))
	if err != nil {
		return err
	}
	// SQLite does not wait its turn to switch to WAL, and goose has no lock for it.
	lock := flock.New(path + ".lock")
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return fmt.Errorf("cannot lock the store: %w; choose another folder with --data-dir", err)
	}
	defer lock.Close()

	if err := createPrivate(path); err != nil {
		return fmt.Errorf("cannot create the store: %w; choose another folder with --data-dir", err)
	}
	settings := url.Values{
		"_txlock": {"immediate"},
		// Without a limit, the log stays as large as it has ever been.
		"_pragma": {"busy_timeout(10000)", "journal_mode(WAL)", "journal_size_limit(16777216)", "synchronous(FULL)", "foreign_keys(1)"},
	}
	location := url.URL{Scheme: "file", Path: filepath.ToSlash(path), OmitHost: true, RawQuery: settings.Encode()}
	readers, err := sql.Open("sqlite", location.String())
	if err != nil {
		return err
	}
	writer, err := sql.Open("sqlite", location.String())
	if err != nil {
		return errors.Join(err, readers.Close())
	}
	s.db, s.writer = readers, writer
	s.db.SetMaxOpenConns(8)
	s.db.SetMaxIdleConns(3)
	s.writer.SetMaxOpenConns(1)
	if err := s.migrate(ctx); err != nil {
		return fmt.Errorf("cannot open the store %s: %w", path, s.explain(err))
	}
	return nil
}

// createPrivate makes the file before SQLite does, which would let everyone read it. It leaves an
// existing file unopened, since closing it would drop the locks that this process holds on it.
func createPrivate(path string) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, os.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return file.Close()
}

func (s *Store) openPostgres(ctx context.Context) error {
	settings, err := pgx.ParseConfig(s.options.URL)
	if err != nil {
		// The parser's message may quote the password.
		return errors.New("store is not a valid PostgreSQL URL; write it as postgres://USER:PASSWORD@HOST:PORT/DATABASE")
	}
	if settings.ConnectTimeout == 0 {
		settings.ConnectTimeout = 5 * time.Second
	}
	s.db = stdlib.OpenDB(*settings)
	s.writer = s.db
	s.db.SetMaxOpenConns(16)
	s.db.SetMaxIdleConns(16)
	s.db.SetConnMaxIdleTime(5 * time.Minute)
	if err := s.migrate(ctx); err != nil {
		return fmt.Errorf("cannot open the store on %s: %w", settings.Host, err)
	}
	return nil
}
