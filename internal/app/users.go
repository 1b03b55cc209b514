package app

import (
	"context"
	"errors"
	"fmt"

	"codemode/internal/store"
	"codemode/proxy"
)

// Removal is what RemoveUser found.
type Removal struct {
	Keys, SignIns    int
	Learned, Folders bool
}

// RemoveUser revokes a user's keys and sign-ins, and deletes what was learned from their calls, and
// their folders on this machine. The audit log keeps their entries.
func (a *App) RemoveUser(ctx context.Context, user proxy.Owner, by string) (removed Removal, err error) {
	if user.Tenant == "" || user.User == "" {
		return removed, errors.New("name the user and their tenant, as in: codemode users remove dev@example.com --tenant eng")
	}
	keys, err := a.Store.Keys(ctx)
	if err != nil {
		return removed, fmt.Errorf("cannot read the keys: %w", err)
	}
	for _, key := range keys {
		if key.Tenant == user.Tenant && key.User == user.User && key.End() == "" {
			if _, err := a.Auth.Revoke(ctx, key.ID, by); err != nil {
				return removed, err
			}
			removed.Keys++
		}
	}
	signIns, err := a.RevokeSignIns(ctx, by, func(s proxy.SignIn) bool { return s.Tenant == user.Tenant && s.User == user.User })
	if err != nil {
		return removed, err
	}
	removed.SignIns = len(signIns)
	if removed.Learned, err = a.Store.DeleteLearned(ctx, user); err != nil {
		return removed, fmt.Errorf("cannot delete the user's learned types: %w", err)
	}
	if removed.Folders, err = a.Hub.DeleteFolders(user); err != nil {
		return removed, fmt.Errorf("cannot delete the user's folders: %w", err)
	}
	if removed == (Removal{}) {
		return removed, fmt.Errorf("nothing is kept here of a user %q in the tenant %q; give the user's id, which for a token is its subject", user.User, user.Tenant)
	}
	return removed, a.Store.Audit(ctx, store.AuditEntry{Actor: by, Action: "user.remove", Tenant: user.Tenant, User: user.User, Subject: user.User})
}
