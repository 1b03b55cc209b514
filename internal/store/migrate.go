package store

import (
	"cmp"
	"context"
	"database/sql"
	"embed"
	"fmt"
	"io/fs"
	"time"

	"github.com/pressly/goose/v3"
)

// migrationLock is not goose's own number, which 0.1.0 may have left locked in a pooler's session.
const migrationLock = 0x636f64656d6f6465

//go:embed migrations/*.sql
var migrations embed.FS

func (s *Store) migrate(ctx context.Context) error {
	provider, err := s.migrator()
	if err != nil {
		return err
	}
	sources := provider.ListSources()
	latest := sources[len(sources)-1].Version
	// A new database has no version table yet; any other fault shows again in Up.
	stored, _ := s.version(ctx)
	if stored > latest {
		return fmt.Errorf("a newer codemode wrote it (schema %d, and this one knows up to %d); upgrade codemode, or use another store", stored, latest)
	}
	if stored == latest {
		return nil
	}
	if s.Shared() {
		held, err := s.lockMigrations(ctx)
		if err != nil {
			return err
		}
		defer func() { _ = held.Rollback() }()
	}
	_, err = provider.Up(ctx)
	return err
}

// lockMigrations returns a transaction that keeps other replicas from migrating until it ends. A
// session's lock would not pass a pooler. It polls, since replicas that blocked could take all of
// the pooler's connections from the one that migrates.
func (s *Store) lockMigrations(ctx context.Context) (*sql.Tx, error) {
	for {
		tx, err := s.db.BeginTx(ctx, nil)
		if err != nil {
			return nil, err
		}
		locked := false
		err = tx.QueryRowContext(ctx, `SELECT pg_try_advisory_xact_lock($1) FROM set_config('idle_in_transaction_session_timeout', '0', true)`,
			int64(migrationLock)).Scan(&locked)
		if locked {
			return tx, nil
		}
		if err := cmp.Or(err, tx.Rollback()); err != nil {
			return nil, err
		}
		time.Sleep(100 * time.Millisecond)
	}
}

func (s *Store) migrator() (*goose.Provider, error) {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return nil, err
	}
	inGo := goose.WithGoMigrations(goose.NewGoMigration(7, &goose.GoFunc{RunDB: s.unpackBlocks}, nil))
	if !s.Shared() {
		return goose.NewProvider(goose.DialectSQLite3, s.db, files, inGo)
	}
	return goose.NewProvider(goose.DialectPostgres, s.db, files, inGo)
}

func (s *Store) version(ctx context.Context) (version int64, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT max(version_id) FROM goose_db_version`).Scan(&version)
	return version, err
}
