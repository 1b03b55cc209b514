package store

import (
	"context"
	"embed"
	"fmt"
	"io/fs"

	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
)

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
	if stored < latest {
		_, err = provider.Up(ctx)
	}
	return err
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
	// A replica waits up to an hour for another to migrate a large history.
	locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(1, 3600))
	if err != nil {
		return nil, err
	}
	return goose.NewProvider(goose.DialectPostgres, s.db, files, inGo, goose.WithSessionLocker(locker))
}

func (s *Store) version(ctx context.Context) (version int64, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT max(version_id) FROM goose_db_version`).Scan(&version)
	return version, err
}
