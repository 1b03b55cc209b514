package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

func (s *Store) openPostgres(ctx context.Context) error {
	settings, err := pgx.ParseConfig(s.options.URL)
	if err != nil {
		// The parser's message may quote the password.
		return errors.New("store is not a valid PostgreSQL URL; write it as postgres://USER:PASSWORD@HOST:PORT/DATABASE")
	}
	if settings.ConnectTimeout == 0 {
		settings.ConnectTimeout = 5 * time.Second
	}
	// Behind a pooler, each transaction may get another session, so no statement is prepared under a name.
	settings.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	settings.StatementCacheCapacity, settings.DescriptionCacheCapacity = 0, 512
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
