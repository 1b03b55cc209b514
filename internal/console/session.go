package console

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"codemode/internal/auth"
	"codemode/internal/store"
)

// A session's token travels in the Authorization header, never in a cookie: a browser sends a
// cookie to every port of a host, and so to any other program that listens on loopback.

const (
	linkLife    = 10 * time.Minute
	sessionLife = 12 * time.Hour
	// linkPause keeps whoever can reach the page from flooding the terminal with links.
	linkPause = 5 * time.Second
	// consoleActor is the person at the page, in the audit log and as a caller.
	consoleActor = "console"
)

// OfferLink shows a new sign-in link, unless there are tenants. The token stands in the fragment,
// which no request carries, and only a POST of the page uses it up.
func (c *Console) OfferLink(ctx context.Context) error {
	if c.app.Config().HasTenants() {
		return nil
	}
	token, err := c.app.Store.IssuePass(ctx, store.LinkPass, "", time.Now().Add(linkLife))
	if err != nil {
		return fmt.Errorf("cannot store the console's sign-in link: %w", err)
	}
	c.options.ShowLink(c.options.URL + "/#link=" + token)
	return nil
}

func (c *Console) requestLink(r *request) (any, error) {
	if c.app.Config().HasTenants() {
		return nil, refuse(http.StatusForbidden, "with tenants, only an admin key signs in")
	}
	if !c.links.Allow() {
		return nil, refuse(http.StatusTooManyRequests, "a link was printed a moment ago; use that one, or wait %v", linkPause)
	}
	return done{}, c.OfferLink(r.Context())
}

func (c *Console) signIn(r *request) (any, error) {
	var given struct{ Link, Key string }
	if err := r.read(&given); err != nil {
		return nil, err
	}
	keyID, err := c.admit(r.Context(), given.Link, strings.TrimSpace(given.Key))
	if err != nil {
		return nil, err
	}
	token, err := c.app.Store.IssuePass(r.Context(), store.SessionPass, keyID, time.Now().Add(sessionLife))
	if err != nil {
		return nil, err
	}
	r.actor = actorOf(keyID)
	return map[string]string{"token": token}, c.audit(r, "console.sign_in", "", "", "")
}

// admit checks the one credential that the configuration asks for, and returns the id of a key.
func (c *Console) admit(ctx context.Context, link, key string) (keyID string, err error) {
	if !c.app.Config().HasTenants() {
		good, err := c.app.Store.SpendPass(ctx, store.LinkPass, link)
		if err == nil && !good {
			err = refuse(http.StatusUnauthorized, "this link was used already, or is over ten minutes old")
		}
		return "", err
	}
	admin, err := c.app.Auth.Admin(ctx, key)
	if errors.Is(err, auth.ErrInvalid) || errors.Is(err, auth.ErrForbidden) {
		err = refuse(http.StatusUnauthorized, "that is not a valid admin key; codemode keys create --admin makes one")
	}
	return admin.ID, err
}

func (c *Console) signOut(r *request) (any, error) {
	_, err := c.app.Store.SpendPass(r.Context(), store.SessionPass, r.token())
	return done{}, err
}

func (r *request) token() string {
	return strings.TrimSpace(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer"))
}

func actorOf(keyID string) string {
	if keyID == "" {
		return consoleActor
	}
	return consoleActor + ":" + keyID
}

// identify sets the request's actor. Without a good session it leaves that empty, and says why a
// session that there was has ended.
func (c *Console) identify(r *request) (ended string, err error) {
	keyID, err := c.app.Store.Pass(r.Context(), store.SessionPass, r.token())
	switch {
	case errors.Is(err, store.ErrNotFound):
		return "a session lasts 12 hours, and ends when you sign out", nil
	case err != nil:
		return "", err
	case keyID == "" && c.app.Config().HasTenants():
		// A link proved only that its holder could read this machine's terminal.
		return "the configuration now has tenants, so the console needs an admin key", nil
	case keyID != "":
		err = c.app.Auth.StillValid(r.Context(), keyID)
	}
	if errors.Is(err, auth.ErrInvalid) {
		key, err := c.app.Store.Key(r.Context(), keyID)
		return fmt.Sprintf("the admin key %s, with which you signed in, %s", keyID, key.End()), err
	}
	if err == nil {
		r.actor = actorOf(keyID)
	}
	return "", err
}

func (c *Console) signedIn(next handler) handler {
	return func(r *request) (any, error) {
		if _, err := c.identify(r); err != nil {
			return nil, err
		}
		if r.actor == "" {
			return nil, refuse(http.StatusUnauthorized, "sign in to the console first")
		}
		return next(r)
	}
}

type sessionView struct {
	SignedIn   bool `json:"signedIn"`
	HasTenants bool `json:"hasTenants"`
	// Ended says why the page's session no longer holds, if it had one.
	Ended   string   `json:"ended,omitempty"`
	Tenants []string `json:"tenants,omitempty"`
	Version string   `json:"version,omitempty"`
	// Approvals counts each tenant's calls that wait for a decision.
	Approvals map[string]int `json:"approvals,omitempty"`
}

func (c *Console) describeSession(r *request) (any, error) {
	settings := c.app.Config()
	view := sessionView{HasTenants: settings.HasTenants()}
	ended, err := c.identify(r)
	if err != nil {
		return nil, err
	}
	if r.actor == "" {
		if r.token() != "" {
			view.Ended = ended
		}
		return view, nil
	}
	view.SignedIn, view.Tenants, view.Version = true, settings.TenantNames(), c.app.Version
	waiting, err := c.app.Store.PendingApprovalIDs(r.Context(), time.Now())
	view.Approvals = map[string]int{}
	for _, approval := range waiting {
		view.Approvals[approval.Tenant]++
	}
	return view, err
}
