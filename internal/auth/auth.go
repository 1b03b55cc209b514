// Package auth tells who is behind a bearer token: an API key, or a token of an OIDC issuer.
package auth

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"codemode/internal/config"
	"codemode/internal/store"
	"codemode/proxy"
)

// Why a token is refused. Any other error means that it could not be checked, which also refuses it.
var (
	// ErrInvalid wraps a token that is missing, unknown, expired or revoked.
	ErrInvalid = errors.New("not signed in")
	// ErrForbidden wraps a good token that does not open this door.
	ErrForbidden = errors.New("not allowed")
)

// Authenticator checks tokens against the current configuration. It is safe for concurrent use.
type Authenticator struct {
	*Keys
	config     func() *config.Config
	issuer     issuer
	registered registration
}

// New returns an Authenticator. It contacts an OIDC issuer only when a token needs it.
func New(s *store.Store, current func() *config.Config) *Authenticator {
	return &Authenticator{Keys: &Keys{store: s, config: current}, config: current}
}

// Caller returns the agent behind a token.
func (a *Authenticator) Caller(ctx context.Context, token string) (proxy.Caller, error) {
	settings := a.config()
	caller, err := a.identify(ctx, token, settings)
	if err != nil {
		return proxy.Caller{}, err
	}
	if _, known := settings.Proxy.Tenants[caller.Tenant]; !known {
		return proxy.Caller{}, fmt.Errorf("%w: the tenant %q is not configured here", ErrForbidden, caller.Tenant)
	}
	return caller, nil
}

func (a *Authenticator) identify(ctx context.Context, token string, settings *config.Config) (proxy.Caller, error) {
	if settings.OIDC != nil && token != "" && !strings.HasPrefix(token, keyPrefix) {
		found, err := a.issuer.verify(ctx, *settings.OIDC, token)
		if err != nil {
			return proxy.Caller{}, err
		}
		return found.caller(settings)
	}
	key, err := a.check(ctx, token)
	if err != nil {
		return proxy.Caller{}, err
	}
	if key.Role == store.RoleAdmin {
		return proxy.Caller{}, fmt.Errorf("%w: an admin key is not for agents; use a tenant's key", ErrForbidden)
	}
	return CallerOf(key), nil
}

// Admin returns the admin key behind a token.
func (a *Authenticator) Admin(ctx context.Context, token string) (store.Key, error) {
	key, err := a.check(ctx, token)
	if err != nil {
		return store.Key{}, err
	}
	if key.Role != store.RoleAdmin {
		return store.Key{}, fmt.Errorf("%w: this needs an admin key", ErrForbidden)
	}
	return key, nil
}

// CallerOf is the caller that a tenant's key stands for.
func CallerOf(key store.Key) proxy.Caller {
	caller := proxy.Caller{Tenant: key.Tenant, ID: "key:" + key.ID, Key: key.ID, User: key.User, ReadOnly: key.Role == store.RoleReadOnly}
	if key.User != "" {
		caller.ID = "user:" + key.User
	}
	return caller
}
