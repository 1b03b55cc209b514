package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

const sqliteFile = "codemode.db"

func (s *Store) openSQLite(ctx context.Context) error {
	path, err := filepath.Abs(filepath.Join(s.options.DataDir, sqliteFile))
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
		"_pragma": {"busy_timeout(10000)", "journal_mode(WAL)", "journal_size_limit(16777216)", "synchronous(FULL)", "foreign_keys(1)",
			// The write that fills the log waits for the disk, so let that happen less often.
			"wal_autocheckpoint(4000)"},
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

// Sync takes all commits so far to the disk, while other writes go on. PostgreSQL does so at each commit.
func (s *Store) Sync() error {
	if s.Shared() {
		return nil
	}
	// SQLite holds no lock on its write-ahead log, so closing it here drops none.
	log, err := os.OpenFile(filepath.Join(s.options.DataDir, sqliteFile+"-wal"), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(log.Sync(), log.Close())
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

// explain adds the place and the way out to SQLite's word for a failed write, which has neither. A
// quota or a limit on file size shows as an I/O error.
func (s *Store) explain(err error) error {
	if fault, ok := errors.AsType[*sqlite.Error](err); ok {
		if kind := fault.Code() & 0xff; kind == sqlite3.SQLITE_FULL || kind == sqlite3.SQLITE_IOERR {
			return fmt.Errorf("%w; if the disk is full, make room for %s", err, s.options.DataDir)
		}
	}
	return err
}
