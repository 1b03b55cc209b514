package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"codemode/proxy/internal/remote"
)

// renew replaces the token old, once for all callers. It returns "" if only a sign-in can do that.
func (c *Client) renew(ctx context.Context, old string) (string, error) {
	return c.once(ctx, old, func() (string, error) {
		g, err := c.renewStored(old)
		if err != nil {
			return "", fmt.Errorf("cannot renew the sign-in: %w", err)
		}
		if token := c.adopt(g).token(); token != old {
			return token, nil
		}
		return "", nil
	})
}

// once runs replace for all who wait with the same old token. It goes on if they stop waiting.
func (c *Client) once(ctx context.Context, old string, replace func() (string, error)) (string, error) {
	done := c.renewals.DoChan(old, func() (any, error) {
		c.mu.Lock()
		if c.ctx.Err() != nil {
			c.mu.Unlock()
			return "", c.ctx.Err()
		}
		c.background.Add(1)
		c.mu.Unlock()
		defer c.background.Done()
		return replace()
	})
	select {
	case result := <-done:
		return result.Val.(string), result.Err
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}

// renewStored claims the renewal in the vault first, because an authorisation server that sees a
// refresh token twice takes it for stolen and ends the sign-in.
func (c *Client) renewStored(old string) (*grant, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 3*claimTime)
	defer cancel()
	for {
		var needed, claimed bool
		r, err := c.update(ctx, func(r *record) error {
			g := r.Grant
			needed = g != nil && g.Refresh != "" && (g.Access == old || g.due())
			claimed = needed && time.Now().After(g.Claimed)
			if claimed {
				g.Claimed = time.Now().Add(claimTime)
			}
			return nil
		})
		switch {
		case err != nil:
			return nil, err
		case !needed:
			return r.Grant, nil
		case claimed:
			return c.refresh(ctx, *r.Grant)
		}
		if err := cmp.Or(remote.Pause(c.ctx, 50*time.Millisecond), ctx.Err()); err != nil {
			return nil, err
		}
	}
}

// refresh uses the refresh token of a grant whose renewal this process has claimed.
func (c *Client) refresh(ctx context.Context, claimed grant) (*grant, error) {
	g := claimed
	g.Claimed = time.Time{}
	failure := c.redeem(ctx, &g, url.Values{"grant_type": {"refresh_token"}, "refresh_token": {g.Refresh}})
	if errors.Is(failure, errDenied) {
		g.Access, g.Refresh, g.Ended = "", "", failure.Error()
		failure = nil
	}
	// The stored refresh token is spent, so from here on this process goes by the new one.
	c.renewed.Store(&renewal{from: claimed, to: g})
	r, err := c.save(ctx)
	if err != nil {
		c.background.Go(c.saveLater)
		return &g, failure
	}
	return r.Grant, failure
}

// save writes the last renewal to the vault, unless it is there or somebody has signed in meanwhile.
func (c *Client) save(ctx context.Context) (*record, error) {
	return c.update(ctx, func(*record) error { return nil })
}

// saveLater tries until the vault takes the renewal, and a last time when the Client closes.
func (c *Client) saveLater() {
	for closed := false; !closed; {
		closed = remote.Pause(c.ctx, firstPoll) != nil
		ctx, cancel := context.WithTimeout(context.Background(), saveTimeout)
		_, err := c.save(ctx)
		cancel()
		if err == nil {
			return
		}
	}
}

// secretOf prefers the configured secret, which may have been replaced since the sign-in.
func (c *Client) secretOf(client registration) string {
	if client.ID == c.Settings.ClientID {
		return c.Settings.ClientSecret
	}
	return client.Secret
}

// errDenied is a refusal that trying again will not cure.
var errDenied = errors.New("the authorisation server refused")

// redeem exchanges a code, a refresh token or the client's credentials, and puts the new tokens in g.
func (c *Client) redeem(ctx context.Context, g *grant, form url.Values) error {
	if g.Client.Resource != "" {
		form.Set("resource", g.Client.Resource)
	}
	// Of the library's flows, only this one takes extra parameters with any grant type.
	flow := clientcredentials.Config{
		ClientID: g.Client.ID, ClientSecret: c.secretOf(g.Client), TokenURL: g.Client.TokenURL,
		EndpointParams: form, AuthStyle: oauth2.AuthStyleInParams,
	}
	if g.Client.Basic && flow.ClientSecret != "" {
		flow.AuthStyle = oauth2.AuthStyleInHeader
	}
	token, err := flow.Token(context.WithValue(ctx, oauth2.HTTPClient, c.httpClient()))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		// The library's own text quotes the body, which may echo a secret.
		status := refusal.Response.StatusCode
		reason := describe(cmp.Or(refusal.ErrorCode, http.StatusText(status)), refusal.ErrorDescription)
		if status == http.StatusBadRequest || status == http.StatusUnauthorized || status < 500 && status != http.StatusTooManyRequests && refusal.ErrorCode != "" {
			return fmt.Errorf("%w: %s", errDenied, reason)
		}
		return fmt.Errorf("the authorisation server answered HTTP %d: %s", status, reason)
	}
	if err != nil {
		return remote.Explain(err)
	}
	g.Access, g.Refresh, g.RenewAt = token.AccessToken, cmp.Or(token.RefreshToken, g.Refresh), time.Time{}
	if !token.Expiry.IsZero() {
		g.RenewAt = token.Expiry.Add(-min(time.Minute, time.Until(token.Expiry)/4))
	}
	return nil
}
