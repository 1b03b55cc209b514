package oauth

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"
)

// Under client credentials no person signs in. A token can be had at any time, so each process
// keeps its own in memory.

// serviceToken gets the first token unasked, since a server may show a stranger fewer tools instead
// of refusing. If that fails, the server's refusal leads to another attempt, whose error is shown.
func (c *Client) serviceToken(ctx context.Context) string {
	c.mu.Lock()
	held, first := c.grant, c.loaded.IsZero()
	c.mu.Unlock()
	if first || held != nil && !held.RenewAt.IsZero() && time.Now().After(held.RenewAt) {
		if token, err := c.replaceServiceToken(ctx, held.token()); err == nil {
			return token
		}
	}
	return held.token()
}

// serviceRefused is Refused under client credentials.
func (c *Client) serviceRefused(ctx context.Context, demand challenge, sent string, retry bool) (string, error) {
	if !retry {
		return "", errors.New("the server refuses a new token for the client's credentials; check its oauth.scopes and oauth.resource")
	}
	c.mu.Lock()
	c.demand = demand
	c.mu.Unlock()
	return c.replaceServiceToken(ctx, sent)
}

// replaceServiceToken replaces the token old, once for all callers.
func (c *Client) replaceServiceToken(ctx context.Context, old string) (string, error) {
	return c.once(ctx, old, func() (string, error) {
		c.mu.Lock()
		held, demand := c.grant, c.demand
		c.mu.Unlock()
		if held.token() != old {
			return held.token(), nil
		}
		g, err := c.requestServiceToken(c.ctx, demand, held)
		c.mu.Lock()
		defer c.mu.Unlock()
		c.loaded = time.Now()
		if err != nil {
			return "", fmt.Errorf("cannot get a token for the client's credentials: %w", err)
		}
		c.grant = g
		return g.Access, nil
	})
}

func (c *Client) requestServiceToken(ctx context.Context, demand challenge, last *grant) (*grant, error) {
	t, err := c.discover(ctx, demand.Metadata)
	if err != nil {
		return nil, err
	}
	server := t.authority
	if server.guessed {
		return nil, errNoOAuth
	}
	stored, _, err := c.load(ctx)
	if err == nil {
		err = c.checkSecretsOwner(stored.Service, server)
	}
	if err != nil {
		return nil, err
	}
	g := &grant{Scopes: c.scopes(t, demand, last), Client: registration{
		Issuer: server.Issuer, TokenURL: server.TokenURL, Resource: t.resource,
		ID: c.Settings.ClientID, Basic: server.supports("client_secret_basic"),
	}}
	form := url.Values{}
	for name, value := range c.Settings.Parameters {
		form.Set(name, value)
	}
	if len(g.Scopes) > 0 {
		form.Set("scope", strings.Join(g.Scopes, " "))
	}
	if err := c.redeem(ctx, g, form); err != nil {
		return nil, err
	}
	// The token is good even if this fails, and the next one tries again.
	_, _ = c.update(ctx, func(r *record) error {
		r.Service = g.Client
		return nil
	})
	return g, nil
}
