package proxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"

	"codemode/proxy/downstream"
	"codemode/proxy/mcpconn/oauth"
	"codemode/proxy/policy"
	"codemode/proxy/pool"
)

// SignInStore lets sign-ins be listed and revoked.
type SignInStore interface {
	// AllCredentials leaves out those that cannot be decrypted.
	AllCredentials(ctx context.Context) ([]StoredCredentials, error)
	DeleteCredentials(ctx context.Context, owner, server string) error
}

// StoredCredentials are what the store holds for the Key of an Owner and the Identity of a server.
type StoredCredentials struct {
	Owner, Server string
	Secret        []byte
}

// SignIn is a stored sign-in to a server, without its tokens.
type SignIn struct {
	ID string `json:"id"`
	// Tenant is empty for the top level, and User for a tenant's own sign-in.
	Tenant string `json:"tenant"`
	User   string `json:"user"`
	// Server is empty once no server is configured with the name and URL that it was made for.
	Server string `json:"server"`
	oauth.Summary

	identity string
}

// SignIns lists the sign-ins of all tenants and users.
func (h *Hub) SignIns(ctx context.Context) ([]SignIn, error) {
	stored, err := h.store.AllCredentials(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot read the sign-ins: %w", err)
	}
	p, all := h.generation().policy, []SignIn{}
	for _, row := range stored {
		summary, signedIn := oauth.Summarise(row.Secret)
		if !signedIn {
			continue
		}
		summary.Ended = h.redactor.Text(summary.Ended)
		owner := policy.ParseOwner(row.Owner)
		signIn := SignIn{ID: policy.Hash(row.Owner, row.Server)[:12], Tenant: owner.Tenant, User: owner.User, Summary: summary, identity: row.Server}
		for _, server := range p.ServersOf(owner.Tenant) {
			if server.Identity == row.Server {
				signIn.Server = server.Name
			}
		}
		all = append(all, signIn)
	}
	slices.SortFunc(all, func(a, b SignIn) int {
		return cmp.Or(cmp.Compare(a.Tenant, b.Tenant), cmp.Compare(a.User, b.User), cmp.Compare(a.Server, b.Server), cmp.Compare(a.ID, b.ID))
	})
	return all, nil
}

// SignOut deletes one of SignIns. Other processes stop using its token within ten seconds.
func (h *Hub) SignOut(ctx context.Context, signIn SignIn) error {
	owner := Owner{Tenant: signIn.Tenant, User: signIn.User}
	// If the server has been shared since, this owner's connection is that of others, who stay signed in.
	if settings, err := h.find(owner.Tenant, signIn.Server); err == nil && settings.OwnerFor(owner) == owner {
		if err := h.signIn(ctx, settings, owner, func(conn pool.Signer) error { return conn.Logout(ctx) }); err != nil {
			h.log.Warn("the authorisation server may not know that a sign-in has ended", "server", signIn.Server, "error", err)
		}
	}
	if err := h.store.DeleteCredentials(ctx, owner.Key(), signIn.identity); err != nil {
		return fmt.Errorf("cannot delete the sign-in: %w", err)
	}
	return nil
}

// StartUserLogin returns the URL at which a user signs in to their own connection. Its state is
// label, a dot and a random text. The handler of redirectURL must see to it that the browser which
// comes back is the user's, and then calls FinishUserLogin in any process.
func (h *Hub) StartUserLogin(ctx context.Context, user Owner, server, redirectURL, label string) (visit string, err error) {
	settings, err := h.findOwn(user, server)
	if err != nil {
		return "", err
	}
	if configured := settings.OAuth.RedirectURL; configured != "" && configured != redirectURL {
		return "", fmt.Errorf("a user's sign-in must come back to %s; an operator must remove the oauth.redirectUrl or callbackPort of %s, "+
			"and allow that URL at the provider", redirectURL, server)
	}
	err = h.signIn(ctx, settings, user, func(conn pool.Signer) error {
		visit, err = conn.StartLogin(ctx, redirectURL, label)
		return err
	})
	return visit, err
}

// FinishUserLogin completes the user's sign-in that a callback's query belongs to.
func (h *Hub) FinishUserLogin(ctx context.Context, user Owner, server string, query url.Values) error {
	settings, err := h.findOwn(user, server)
	if err != nil {
		return err
	}
	return h.signIn(ctx, settings, user, func(conn pool.Signer) error { return conn.FinishLogin(ctx, query) })
}

// findOwn keeps a user from signing in for others.
func (h *Hub) findOwn(user Owner, server string) (*policy.Server, error) {
	settings, err := h.find(user.Tenant, server)
	if err == nil && settings.OwnerFor(user).User == "" {
		return nil, fmt.Errorf("%s is shared, so an operator signs in to it", server)
	}
	return settings, err
}

// curedBySignIn reports whether the scope's user can end a fault by signing in.
func (s *scope) curedBySignIn(srv *server, fault error) bool {
	return errors.Is(fault, downstream.ErrLogin) && srv.OwnerFor(s.owner).User != ""
}

// AwaitingSignIn returns the servers whose tools the caller's user would get by signing in.
func (v *View) AwaitingSignIn() (names []string) {
	s := v.scope()
	for _, srv := range s.servers {
		if srv.URL != "" && s.curedBySignIn(srv, s.known(srv).Fault) {
			names = append(names, srv.Name)
		}
	}
	return names
}
