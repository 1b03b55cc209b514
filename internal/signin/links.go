// Package signin lets a user sign in to a downstream server without an operator.
//
// A link names a user and a server, and proves nothing. Whoever opens it first shows that they are
// that user, with their key or at the OIDC issuer. Only then does the browser go on to the server's
// provider, and only that same browser can finish. All state is in the store and in a cookie, so
// each step may reach another replica.
package signin

import (
	"context"
	"errors"
	"time"

	"codemode/internal/store"
	"codemode/proxy"
	"codemode/proxy/pool"
	"codemode/runtime"
)

const (
	linkPath = "/signin/"
	// linkLife counts from the last time that a link was given out.
	linkLife  = 30 * time.Minute
	awaitPoll = 500 * time.Millisecond
)

// Links implements runtime.SignInLinks for one caller, who is a user.
type Links struct {
	Store  *store.Store
	Caller proxy.Caller
	// Origin is the scheme and host under which the user knows codemode.
	Origin string
}

// Issue returns the user's link to a server.
func (l Links) Issue(ctx context.Context, server string) (runtime.SignInLink, error) {
	ctx, cancel := context.WithTimeout(ctx, pool.StoreTimeout)
	defer cancel()
	link := store.SignInLink{Tenant: l.Caller.Tenant, User: l.Caller.User, Server: server, ByKey: l.Caller.Key != ""}
	id, err := l.Store.IssueSignInLink(ctx, link, time.Now().Add(linkLife))
	return runtime.SignInLink{Server: server, ID: id, URL: l.URL(id)}, err
}

// URL is the address of a link.
func (l Links) URL(id string) string { return l.Origin + linkPath + id }

// Spent reports whether the user has signed in through a link that was given out a moment ago.
func (l Links) Spent(ctx context.Context, id string) bool {
	_, err := l.Store.SignInLink(ctx, id)
	return errors.Is(err, store.ErrNotFound)
}

// Await reports whether the link is spent before ctx ends.
func (l Links) Await(ctx context.Context, id string) bool {
	for !l.Spent(ctx, id) {
		select {
		case <-time.After(awaitPoll):
		case <-ctx.Done():
			return false
		}
	}
	return true
}
