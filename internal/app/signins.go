package app

import (
	"context"
	"errors"
	"slices"

	"codemode/internal/store"
	"codemode/proxy"
)

// RevokeSignIns ends the sign-ins that match, enters each in the audit log, and returns them.
func (a *App) RevokeSignIns(ctx context.Context, by string, matches func(proxy.SignIn) bool) ([]proxy.SignIn, error) {
	all, err := a.Hub.SignIns(ctx)
	if err != nil {
		return nil, err
	}
	matching := slices.DeleteFunc(all, func(signIn proxy.SignIn) bool { return !matches(signIn) })
	for i, signIn := range matching {
		if err := a.Hub.SignOut(ctx, signIn); err != nil {
			return matching[:i], err
		}
		entry := store.AuditEntry{Actor: by, Action: "server.logout", Tenant: signIn.Tenant, User: signIn.User, Subject: signIn.Server}
		err = errors.Join(err, a.Store.Audit(ctx, entry))
	}
	return matching, err
}
