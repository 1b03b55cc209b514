package store

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"time"
)

// PassKind tells the console's sign-in links from its sessions.
type PassKind string

// The kinds of pass.
const (
	LinkPass    PassKind = "link"
	SessionPass PassKind = "session"
)

// IssuePass returns a new token, of which only the hash is stored. keyID is the admin key that
// opened a session, or empty.
func (s *Store) IssuePass(ctx context.Context, kind PassKind, keyID string, expires time.Time) (token string, err error) {
	if err := s.exec(ctx, `DELETE FROM console_passes WHERE expires_at <= $1`, millis(time.Now())); err != nil {
		return "", err
	}
	token = rand.Text()
	return token, s.exec(ctx, `INSERT INTO console_passes (hash, kind, key_id, expires_at) VALUES ($1, $2, $3, $4)`,
		passHash(token), kind, keyID, millis(expires))
}

// Pass returns the key behind a token that has not expired, or ErrNotFound.
func (s *Store) Pass(ctx context.Context, kind PassKind, token string) (keyID string, err error) {
	return queryOne(ctx, s, scanColumn[string],
		`SELECT key_id FROM console_passes WHERE hash = $1 AND kind = $2 AND expires_at > $3`, passHash(token), kind, millis(time.Now()))
}

// SpendPass ends a token, and reports whether it was good until then. Of many who try, one succeeds.
func (s *Store) SpendPass(ctx context.Context, kind PassKind, token string) (bool, error) {
	return s.changed(ctx, `DELETE FROM console_passes WHERE hash = $1 AND kind = $2 AND expires_at > $3`, passHash(token), kind, millis(time.Now()))
}

func passHash(token string) []byte {
	sum := sha256.Sum256([]byte(token))
	return sum[:]
}
