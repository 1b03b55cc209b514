package store

import (
	"context"
	"database/sql"
	"time"

	"codemode/proxy"
	"codemode/proxy/pool"
)

var _ proxy.Store = (*Store)(nil)

// keepListings is how long the listing of a server that nobody configures any more stays.
const keepListings = 90 * 24 * time.Hour

// Listing returns a server's cached catalog, or nil.
func (s *Store) Listing(ctx context.Context, tenant, server string) (*pool.StoredListing, error) {
	return orNil(queryOne(ctx, s, func(r row) (*pool.StoredListing, error) {
		var listing pool.StoredListing
		var listed int64
		if err := r.Scan(&listing.Settings, &listed, &listing.JSON); err != nil {
			return nil, err
		}
		listing.Listed = timeOf(listed)
		return &listing, nil
	}, `SELECT settings, listed_at, listing FROM listings WHERE tenant = $1 AND server = $2`, tenant, server))
}

// SaveListing replaces a server's cached catalog, and drops those that have long gone unused.
func (s *Store) SaveListing(ctx context.Context, tenant, server string, listing pool.StoredListing) error {
	return s.transact(ctx, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, `DELETE FROM listings WHERE listed_at < $1`, millis(time.Now().Add(-keepListings))); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, `INSERT INTO listings (tenant, server, settings, listed_at, listing) VALUES ($1, $2, $3, $4, $5)
			ON CONFLICT (tenant, server) DO UPDATE SET settings = excluded.settings, listed_at = excluded.listed_at, listing = excluded.listing`,
			tenant, server, listing.Settings, millis(listing.Listed), listing.JSON)
		return err
	})
}

// Shapes returns the shapes of results that a tenant's calls have shown.
func (s *Store) Shapes(ctx context.Context, tenant string) ([]proxy.StoredShape, error) {
	return queryAll(ctx, s, func(r row) (shape proxy.StoredShape, err error) {
		err = r.Scan(&shape.Server, &shape.Tool, &shape.JSON)
		return shape, err
	}, `SELECT server, tool, shape FROM shapes WHERE tenant = $1`, tenant)
}

// SaveShapes adds or replaces shapes.
func (s *Store) SaveShapes(ctx context.Context, tenant string, shapes []proxy.StoredShape) error {
	return s.transact(ctx, func(tx *sql.Tx) error {
		for _, shape := range shapes {
			// A tool's name is bytes, since PostgreSQL's text cannot hold every name.
			if _, err := tx.ExecContext(ctx, `INSERT INTO shapes (tenant, server, tool, shape) VALUES ($1, $2, $3, $4)
				ON CONFLICT (tenant, server, tool) DO UPDATE SET shape = excluded.shape`,
				tenant, shape.Server, []byte(shape.Tool), shape.JSON); err != nil {
				return err
			}
		}
		return nil
	})
}
