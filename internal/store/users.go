package store

import (
	"context"
	"time"

	"codemode/proxy"
)

// UserSeen is a user as their latest run names them.
type UserSeen struct {
	Tenant, User, Name string
	At                 time.Time
}

// UsersSeen lists the users in the history. It steps through the index from one user to the next,
// so its cost does not grow with the number of runs.
func (s *Store) UsersSeen(ctx context.Context) ([]UserSeen, error) {
	return queryAll(ctx, s, func(r row) (seen UserSeen, err error) {
		var at int64
		err = r.Scan(&seen.Tenant, &seen.User, &seen.Name, &at)
		seen.At = timeOf(at)
		return seen, err
	}, `WITH RECURSIVE users (name) AS (
			SELECT min(user_id) FROM runs WHERE user_id <> ''
			UNION ALL
			SELECT (SELECT min(user_id) FROM runs WHERE user_id > users.name AND user_id <> '') FROM users WHERE name IS NOT NULL)
		SELECT tenant, user_id, user_name, at FROM runs WHERE id IN (
			SELECT (SELECT id FROM runs WHERE user_id = users.name AND user_id <> '' ORDER BY at DESC LIMIT 1) FROM users)`)
}

// DeleteLearned deletes a user's cached listings, shapes and unfinished sign-ins, and reports whether there were any.
func (s *Store) DeleteLearned(ctx context.Context, user proxy.Owner) (found bool, err error) {
	for _, table := range []string{"listings", "shapes", "credentials"} {
		deleted, err := s.changed(ctx, `DELETE FROM `+table+` WHERE tenant = $1`, user.Key())
		if err != nil {
			return found, err
		}
		found = found || deleted
	}
	return found, nil
}
