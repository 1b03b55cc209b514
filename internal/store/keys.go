package store

import (
	"context"
	"time"
)

// Role is what a key may do.
type Role string

// The roles of a key. An admin key opens the console and /metrics, and belongs to no tenant.
const (
	RoleAgent    Role = "agent"
	RoleReadOnly Role = "read-only"
	RoleAdmin    Role = "admin"
)

// Key is an API key without its secret. Zero times mean never.
type Key struct {
	ID      string    `json:"id"`
	Hash    []byte    `json:"-"`
	Label   string    `json:"label"`
	Tenant  string    `json:"tenant"`
	User    string    `json:"user,omitempty"`
	Role    Role      `json:"role"`
	Created time.Time `json:"created"`
	Expires time.Time `json:"expires,omitzero"`
	Revoked time.Time `json:"revoked,omitzero"`
}

const keyColumns = `id, hash, label, tenant, user_id, role, created_at, expires_at, revoked_at`

func scanKey(r row) (Key, error) {
	var key Key
	var created, expires, revoked int64
	err := r.Scan(&key.ID, &key.Hash, &key.Label, &key.Tenant, &key.User, &key.Role, &created, &expires, &revoked)
	key.Created, key.Expires, key.Revoked = timeOf(created), timeOf(expires), timeOf(revoked)
	return key, err
}

// AddKey stores a new key.
func (s *Store) AddKey(ctx context.Context, key Key) error {
	return s.exec(ctx, `INSERT INTO api_keys (`+keyColumns+`) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, 0)`,
		key.ID, key.Hash, key.Label, key.Tenant, key.User, key.Role, millis(key.Created), millis(key.Expires))
}

// Key returns one key, or ErrNotFound.
func (s *Store) Key(ctx context.Context, id string) (Key, error) {
	return queryOne(ctx, s, scanKey, `SELECT `+keyColumns+` FROM api_keys WHERE id = $1`, id)
}

// Keys lists all keys, oldest first.
func (s *Store) Keys(ctx context.Context) ([]Key, error) {
	return queryAll(ctx, s, scanKey, `SELECT `+keyColumns+` FROM api_keys ORDER BY created_at, id`)
}

// RevokeKey ends a key and returns it, or ErrNotFound. Revoking it again keeps the first time.
func (s *Store) RevokeKey(ctx context.Context, id string) (Key, error) {
	return queryOne(ctx, s, scanKey, `UPDATE api_keys SET revoked_at = CASE WHEN revoked_at = 0 THEN $1 ELSE revoked_at END
		WHERE id = $2 RETURNING `+keyColumns, millis(time.Now()), id)
}

// KeysEndedSince lists the keys that were revoked or expired between a time and now.
func (s *Store) KeysEndedSince(ctx context.Context, since time.Time) ([]Key, error) {
	return queryAll(ctx, s, scanKey, `SELECT `+keyColumns+` FROM api_keys
		WHERE revoked_at >= $1 OR (expires_at >= $1 AND expires_at <= $2)`, millis(since), millis(time.Now()))
}

// End says how a key has ended, as in "was revoked". It is empty while the key works.
func (k Key) End() string {
	switch {
	case !k.Revoked.IsZero():
		return "was revoked"
	case !k.Expires.IsZero() && time.Now().After(k.Expires):
		return "has expired"
	}
	return ""
}
