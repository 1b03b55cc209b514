// Package oauth signs in to one MCP server and keeps its access token fresh.
//
// It does not use mcp-go's OAuth handler, which holds the registration and a sign-in's state in
// memory: here, any process with the same vault can use, renew or finish what another began.
package oauth

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"codemode/proxy/downstream"
	"codemode/proxy/internal/remote"
)

const (
	// requestTimeout bounds one request to an authorisation server.
	requestTimeout = 15 * time.Second
	// claimTime is how long other processes leave a renewal to the one that began it.
	claimTime = requestTimeout + 5*time.Second
	// saveTimeout bounds one late attempt to store a renewal.
	saveTimeout = 5 * time.Second
	// While a sign-in is missing, the vault is read at intervals that grow, as tenants may be many.
	firstPoll, lastPoll = time.Second / 2, 5 * time.Second
	// reloadAfter is how long a sign-in is used without a look for a newer one.
	reloadAfter = 10 * time.Second
)

// Options describe one server.
type Options struct {
	Server   *url.URL
	Settings downstream.OAuth
	// Vault is a MemoryVault when nil.
	Vault     downstream.Vault
	Transport http.RoundTripper
	// SignedIn is called when there is a new sign-in or the last is revoked, whichever process did that.
	SignedIn func()
	// Unwatched makes each request look for a missing sign-in, in place of a poll.
	Unwatched bool
}

// Client is safe for concurrent use.
type Client struct {
	Options
	ctx        context.Context
	cancel     context.CancelFunc
	renewals   singleflight.Group
	background sync.WaitGroup
	// renewed is this process's last renewal. It counts even while the vault cannot take it.
	renewed atomic.Pointer[renewal]

	mu      sync.Mutex
	grant   *grant
	loaded  time.Time
	missing bool
	polling bool
	// demand is the server's last challenge, under client credentials.
	demand challenge
}

// New does no work. The Client must be closed.
func New(options Options) *Client {
	if options.Vault == nil {
		options.Vault = new(MemoryVault)
	}
	c := &Client{Options: options}
	c.ctx, c.cancel = context.WithCancel(context.Background())
	return c
}

// Close waits for a renewal under way, whose new refresh token must not be lost.
func (c *Client) Close() {
	c.mu.Lock()
	c.cancel()
	c.mu.Unlock()
	c.background.Wait()
}

// Status says how the sign-in stands, as far as the server has told us.
func (c *Client) Status() downstream.Authorization {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.missing:
		return downstream.AuthMissing
	case c.grant.token() != "":
		return downstream.AuthSignedIn
	}
	return downstream.AuthNotNeeded
}

// Token returns the access token to send, or "" when there is none. It does not fail: whether a
// missing or old token matters is for the server to say.
func (c *Client) Token(ctx context.Context) string {
	if c.Settings.ClientCredentials {
		return c.serviceToken(ctx)
	}
	c.mu.Lock()
	held, stale := c.grant, c.loaded.IsZero() || c.missing && c.Unwatched || c.grant != nil && time.Since(c.loaded) > reloadAfter
	c.mu.Unlock()
	if stale {
		if r, _, err := c.load(ctx); err == nil {
			held = c.adopt(r.Grant)
		}
	}
	if held.due() {
		if token, err := c.renew(ctx, held.Access); err == nil {
			return token
		}
	}
	return held.token()
}

// Refused takes the server's 401 or 403 to a request that carried the token sent. It returns a
// better token to repeat the request with, if retry allows one; or else an error, which wraps
// downstream.ErrLogin if a sign-in would help. With neither, the refusal is not about OAuth.
func (c *Client) Refused(ctx context.Context, resp *http.Response, sent string, retry bool) (string, error) {
	demand := parseChallenge(resp.Header)
	if resp.StatusCode != http.StatusUnauthorized && !demand.StepUp {
		return "", nil
	}
	if c.Settings.ClientCredentials {
		return c.serviceRefused(ctx, demand, sent, retry)
	}
	if retry && !demand.StepUp {
		if token, err := c.renew(ctx, sent); token != "" || err != nil {
			return token, err
		}
	}
	r, err := c.update(ctx, func(r *record) error {
		if demand.StepUp && r.Challenge.StepUp {
			demand.Scopes = union(r.Challenge.Scopes, demand.Scopes)
		}
		r.Challenge = demand
		return nil
	})
	if err != nil {
		return "", err
	}
	if token := c.adopt(r.Grant).token(); retry && token != "" && token != sent {
		return token, nil
	}
	c.markMissing()
	return "", whyLogin(demand, r.Grant)
}

// whyLogin is downstream.ErrLogin, with what became of the last sign-in.
func whyLogin(demand challenge, last *grant) error {
	switch {
	case demand.StepUp:
		return fmt.Errorf("%w, with wider permissions (%.200q)", downstream.ErrLogin, demand.Scopes)
	case last == nil:
		return downstream.ErrLogin
	case last.Ended != "":
		return fmt.Errorf("%w (the last one could not be renewed, as %s)", downstream.ErrLogin, last.Ended)
	case last.Refresh == "" && (last.RenewAt.IsZero() || time.Now().After(last.RenewAt)):
		return fmt.Errorf("%w (the last one came with no refresh token; a provider may give one for offline_access in the "+
			"server's oauth.scopes, or for access_type: offline in its oauth.parameters)", downstream.ErrLogin)
	}
	return fmt.Errorf("%w (the server refuses a token that has not expired; if a new sign-in does not help, "+
		"check its oauth.scopes and oauth.resource)", downstream.ErrLogin)
}

// Accepted takes note that the server has let us in, so that no sign-in is missing after all.
func (c *Client) Accepted() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.missing = false
}

// adopt makes g the grant in use, and returns it.
func (c *Client) adopt(g *grant) *grant {
	c.mu.Lock()
	fresh := !c.loaded.IsZero() && g.id() != c.grant.id() && g.token() != ""
	revoked := g == nil && c.grant != nil
	c.grant, c.loaded, c.missing = g, time.Now(), c.missing && !fresh
	c.mu.Unlock()
	if (fresh || revoked) && c.SignedIn != nil {
		c.SignedIn()
	}
	return g
}

// markMissing watches the vault until somebody signs in.
func (c *Client) markMissing() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.missing = true
	if c.polling || c.Unwatched || c.ctx.Err() != nil {
		return
	}
	c.polling = true
	c.background.Go(func() {
		for wait := firstPoll; c.stillMissing() && remote.Pause(c.ctx, wait) == nil; wait = min(wait+wait/50, lastPoll) {
			if r, _, err := c.load(c.ctx); err == nil {
				c.adopt(r.Grant)
			}
		}
	})
}

func (c *Client) stillMissing() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.polling = c.missing
	return c.missing
}

// httpClient follows a redirect only for a plain GET that stays as safe as the server itself.
func (c *Client) httpClient() *http.Client {
	return &http.Client{Transport: c.Transport, Timeout: requestTimeout, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if via[0].Method != http.MethodGet || len(via) > 5 || c.checkURL(next.URL.String()) != nil {
			return http.ErrUseLastResponse
		}
		return nil
	}}
}
