package store

import (
	"context"
	"crypto/rand"
	"time"
)

// SignInLink lets one user sign in to one server.
type SignInLink struct {
	ID, Tenant, User, Server string
	// ByKey says that the user has a key to prove who they are, and no account at the OIDC issuer.
	ByKey bool
}

// IssueSignInLink returns the id of a link. A user who has one already keeps it, with the new expiry.
func (s *Store) IssueSignInLink(ctx context.Context, link SignInLink, expires time.Time) (id string, err error) {
	if err := s.exec(ctx, `DELETE FROM sign_in_links WHERE expires_at <= $1`, millis(time.Now())); err != nil {
		return "", err
	}
	return queryOne(ctx, s, scanColumn[string], `INSERT INTO sign_in_links (id, tenant, user_id, server, by_key, expires_at)
		VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (tenant, user_id, server, by_key) DO UPDATE SET expires_at = excluded.expires_at
		RETURNING id`, rand.Text(), link.Tenant, link.User, link.Server, link.ByKey, millis(expires))
}

// SignInLink returns a link that has neither expired nor been spent, or ErrNotFound.
func (s *Store) SignInLink(ctx context.Context, id string) (SignInLink, error) {
	return queryOne(ctx, s, func(r row) (link SignInLink, err error) {
		err = r.Scan(&link.ID, &link.Tenant, &link.User, &link.Server, &link.ByKey)
		return link, err
	}, `SELECT id, tenant, user_id, server, by_key FROM sign_in_links WHERE id = $1 AND expires_at > $2`, storableName(id), millis(time.Now()))
}

// SpendSignInLinks ends all links of a link's user to its server.
func (s *Store) SpendSignInLinks(ctx context.Context, link SignInLink) error {
	return s.exec(ctx, `DELETE FROM sign_in_links WHERE tenant = $1 AND user_id = $2 AND server = $3`, link.Tenant, link.User, link.Server)
}
