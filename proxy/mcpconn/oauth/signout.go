package oauth

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"codemode/proxy/internal/remote"
)

// Summary is what may be shown of a sign-in.
type Summary struct {
	Issuer string   `json:"issuer"`
	Scopes []string `json:"scopes,omitempty"`
	// Since is zero for a sign-in that 0.1.0 made.
	Since time.Time `json:"since,omitzero"`
	// Ended says why the tokens could not be renewed.
	Ended string `json:"ended,omitempty"`
}

// Summarise reads what a vault holds, and reports whether somebody has signed in there.
func Summarise(stored []byte) (Summary, bool) {
	var r record
	if json.Unmarshal(stored, &r) != nil || r.Grant == nil {
		return Summary{}, false
	}
	return Summary{Issuer: r.Grant.Client.Issuer, Scopes: r.Grant.Scopes, Since: r.Grant.Since, Ended: r.Grant.Ended}, true
}

// SignOut forgets the sign-in, and then has the authorisation server end it too, if that takes such
// requests (RFC 7009).
func (c *Client) SignOut(ctx context.Context) error {
	var last *grant
	if _, err := c.update(ctx, func(r *record) error {
		last, r.Grant, r.Pending = r.Grant, nil, nil
		return nil
	}); err != nil {
		return err
	}
	c.adopt(nil)
	if last.token() == "" || c.checkURL(last.Client.RevokeURL) != nil {
		return nil
	}
	return c.revoke(ctx, last)
}

// revoke sends the refresh token if there is one, since its access tokens should end with it.
func (c *Client) revoke(ctx context.Context, g *grant) error {
	form, secret := url.Values{"token": {cmp.Or(g.Refresh, g.Access)}}, c.secretOf(g.Client)
	inHeader := g.Client.Basic && secret != ""
	if !inHeader {
		form.Set("client_id", g.Client.ID)
	}
	if !inHeader && secret != "" {
		form.Set("client_secret", secret)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, g.Client.RevokeURL, strings.NewReader(form.Encode()))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if inHeader {
		request.SetBasicAuth(url.QueryEscape(g.Client.ID), url.QueryEscape(secret))
	}
	resp, err := c.httpClient().Do(request)
	if err != nil {
		return remote.Explain(err)
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		return fmt.Errorf("the authorisation server answered HTTP %d", resp.StatusCode)
	}
	return nil
}
