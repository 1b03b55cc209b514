package proxy

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"codemode/proxy/mcpconn/oauth"
	"codemode/proxy/policy"
	"codemode/proxy/pool"
)

// Refresh lists a server of a tenant or of TopLevel again, and starts it if need be.
func (h *Hub) Refresh(ctx context.Context, tenant, server string) error {
	settings, err := h.find(tenant, server)
	if err != nil {
		return err
	}
	if err := h.pool.Server(settings, Owner{Tenant: tenant}).Refresh(ctx, true); err != nil {
		return h.failure(server, err)
	}
	return nil
}

// Login signs a tenant or TopLevel in to a server through a callback on the loopback interface. It
// gives visit the URL for the user, and returns when the sign-in is complete.
func (h *Hub) Login(ctx context.Context, tenant, server string, visit func(url string)) error {
	settings, err := h.find(tenant, server)
	if err != nil {
		return err
	}
	return h.signIn(ctx, settings, Owner{Tenant: tenant}, func(conn pool.Signer) error { return conn.Login(ctx, visit) })
}

// StartLogin returns the URL at which the user signs in. The browser then comes back to
// redirectURL, whose handler, in any process, passes its query to FinishLogin.
func (h *Hub) StartLogin(ctx context.Context, tenant, server, redirectURL string) (visit string, err error) {
	settings, err := h.find(tenant, server)
	if err != nil {
		return "", err
	}
	err = h.signIn(ctx, settings, Owner{Tenant: tenant}, func(conn pool.Signer) error {
		visit, err = conn.StartLogin(ctx, redirectURL, pool.SignInLabel(settings, Owner{Tenant: tenant}))
		return err
	})
	return visit, err
}

// FinishLogin completes the sign-in that a callback's query belongs to.
func (h *Hub) FinishLogin(ctx context.Context, query url.Values) error {
	label, _, _ := strings.Cut(query.Get("state"), ".")
	p := h.generation().policy
	for _, tenant := range append([]string{TopLevel, DefaultTenant}, p.TenantNames()...) {
		for _, server := range p.ServersOf(tenant) {
			if server.URL != "" && !server.Disabled && label == pool.SignInLabel(server.Server, Owner{Tenant: tenant}) {
				return h.signIn(ctx, server.Server, Owner{Tenant: tenant}, func(conn pool.Signer) error { return conn.FinishLogin(ctx, query) })
			}
		}
	}
	return errors.New("this sign-in belongs to no configured server; start it again")
}

// LoginOutcome returns how a sign-in from StartLogin ended, or nil if it has not. state is that
// parameter of its URL.
func (h *Hub) LoginOutcome(ctx context.Context, tenant, server, state string) (outcome *oauth.Outcome, err error) {
	settings, err := h.find(tenant, server)
	if err != nil {
		return nil, err
	}
	err = h.signIn(ctx, settings, Owner{Tenant: tenant}, func(conn pool.Signer) error {
		outcome, err = conn.LoginOutcome(ctx, state)
		return err
	})
	return outcome, err
}

func (h *Hub) signIn(ctx context.Context, settings *policy.Server, owner Owner, step func(pool.Signer) error) error {
	if err := h.pool.Server(settings, owner).SignIn(ctx, step); err != nil {
		return h.failure(settings.Name, err)
	}
	return nil
}

// find returns the server that an operator names.
func (h *Hub) find(tenant, name string) (*policy.Server, error) {
	p := h.generation().policy
	if !p.Has(tenant) {
		return nil, fmt.Errorf("there is no tenant %q%s", tenant, policy.Suggestion(tenant, p.TenantNames()))
	}
	var others []string
	for _, server := range p.ServersOf(tenant) {
		switch {
		case server.Name != name:
			others = append(others, server.Name)
		case server.Disabled:
			return nil, fmt.Errorf("the server %q is disabled; enable it first", name)
		case server.Sharing == policy.ByTenant && tenant == TopLevel:
			return nil, fmt.Errorf("the settings of %q differ by tenant; name a tenant", name)
		default:
			return server.Server, nil
		}
	}
	return nil, fmt.Errorf("there is no server %q%s", name, policy.Suggestion(name, others))
}
