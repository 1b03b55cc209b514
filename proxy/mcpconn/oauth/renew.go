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
	done := c.renewals.DoChan(old, func() (any, error) {
		c.mu.Lock()
		if c.ctx.Err() != nil {
			c.mu.Unlock()
			return "", c.ctx.Err()
		}
		c.background.Add(1)
		c.mu.Unlock()
		defer c.background.Done()
		g, err := c.renewStored(old)
		if err != nil {
			return "", fmt.Errorf("cannot renew the sign-in: %w", err)
		}
		if token := c.adopt(g).token(); token != old {
			return token, nil
		}
		return "", nil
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

func (c *Client) refresh(ctx context.Context, g grant) (*grant, error) {
	failure := c.redeem(ctx, &g, url.Values{"grant_type": {"refresh_token"}, "refresh_token": {g.Refresh}})
	if errors.Is(failure, errDenied) {
		g.Access, g.Refresh, failure = "", "", nil
	}
	g.Claimed = time.Time{}
	r, err := c.update(ctx, func(r *record) error {
		if r.Grant.id() == g.ID { // else somebody has signed in meanwhile
			r.Grant = &g
		}
		return nil
	})
	if err = cmp.Or(err, failure); err != nil {
		return nil, err
	}
	return r.Grant, nil
}

// errDenied is a refusal that trying again will not cure.
var errDenied = errors.New("the authorisation server refused")

// redeem exchanges a code or a refresh token, and puts the new tokens in g.
func (c *Client) redeem(ctx context.Context, g *grant, form url.Values) error {
	form.Set("resource", g.Client.Resource)
	// Of the library's flows, only this one takes extra parameters with any grant type.
	flow := clientcredentials.Config{
		ClientID: g.Client.ID, ClientSecret: g.Client.Secret, TokenURL: g.Client.TokenURL,
		EndpointParams: form, AuthStyle: oauth2.AuthStyleInParams,
	}
	if g.Client.ID == c.Settings.ClientID {
		flow.ClientSecret = c.Settings.ClientSecret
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
		return err
	}
	g.Access, g.Refresh, g.RenewAt = token.AccessToken, cmp.Or(token.RefreshToken, g.Refresh), time.Time{}
	if !token.Expiry.IsZero() {
		g.RenewAt = token.Expiry.Add(-min(time.Minute, time.Until(token.Expiry)/4))
	}
	return nil
}

// describe quotes an OAuth error.
func describe(code, description string) string {
	if description == "" {
		return fmt.Sprintf("%.100q", code)
	}
	return fmt.Sprintf("%.100q, %.300q", code, description)
}
