package mcpconn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"codemode/proxy/downstream"
	"codemode/proxy/mcpconn/oauth"
)

func (c *Conn) oauth() (*oauth.Client, error) {
	switch {
	case c.broken != nil:
		return nil, c.broken
	case c.endpoint == nil:
		return nil, errors.New("a server that runs as a command has no OAuth sign-in; give it its credentials in env")
	case c.endpoint.auth == nil:
		return nil, errors.New("the server is configured with its own Authorization; remove that to sign in by OAuth")
	}
	return c.endpoint.auth, nil
}

func loginAdvice(server string, host downstream.Host) string {
	if host.User != "" {
		return "a search for the server's name, or a call, gives the user a link"
	}
	word := func(name string) string {
		if strings.ContainsAny(name, " \t\"'`$&|;<>()*?#\\") {
			return "'" + strings.ReplaceAll(name, "'", `'\''`) + "'"
		}
		return name
	}
	command := "codemode login " + word(server)
	if host.Tenant != "" {
		command += " --tenant " + word(host.Tenant)
	}
	return "a person must run `" + command + "`, or use Sign in on the console"
}

// signedIn drops the session and the cookies from before a sign-in or its end, which the server ties to another identity.
func (c *Conn) signedIn() {
	c.mu.Lock()
	s := c.session
	if errors.Is(c.failure, downstream.ErrLogin) {
		c.failure = nil
	}
	c.mu.Unlock()
	if s != nil {
		c.retire(s)
	}
	c.endpoint.jar.empty()
	c.host.Changed()
}

// StartLogin begins an OAuth sign-in and returns the URL for the user to visit. The authorisation
// server then sends the browser to redirectURL, whose handler passes its query to FinishLogin.
// The URL's state parameter is label, a dot and a random text, so that one handler can serve many
// connections. What is needed to finish is kept in the Vault: any process may do it.
//
// A configured redirect URL takes the place of redirectURL. If it is on another port of this
// machine, the connection itself waits there for the browser.
func (c *Conn) StartLogin(ctx context.Context, redirectURL, label string) (string, error) {
	configured := c.spec.OAuth.RedirectURL
	if port := loopbackPort(configured); port == "" || port == loopbackPort(redirectURL) {
		return c.startLogin(ctx, cmp.Or(configured, redirectURL), label)
	}
	waiting, cancel := context.WithTimeout(c.ctx, oauth.Patience)
	own, outcome, err := c.awaitBrowser(waiting)
	if err != nil {
		cancel()
		return "", err
	}
	go func() {
		defer cancel()
		select {
		case <-outcome: //nolint:errcheck // the browser's page shows how the sign-in ended
		case <-waiting.Done():
		}
	}()
	return c.startLogin(ctx, own, label)
}

func (c *Conn) startLogin(ctx context.Context, redirectURL, label string) (string, error) {
	auth, err := c.oauth()
	if err != nil {
		return "", err
	}
	if auth.Status() != downstream.AuthMissing {
		_, _ = c.List(ctx) // a refusal says where and for what to sign in
	}
	return auth.Start(ctx, redirectURL, label)
}

// FinishLogin completes the sign-in that the callback's query belongs to.
func (c *Conn) FinishLogin(ctx context.Context, query url.Values) error {
	auth, err := c.oauth()
	if err != nil {
		return err
	}
	return auth.Finish(ctx, query)
}

// Logout ends the sign-in.
func (c *Conn) Logout(ctx context.Context) error {
	auth, err := c.oauth()
	if err != nil {
		return err
	}
	return auth.SignOut(ctx)
}

// Login signs in through a callback on the loopback interface. It gives visit the URL for the
// user, and returns when the sign-in is complete or ctx ends.
func (c *Conn) Login(ctx context.Context, visit func(url string)) error {
	ctx, cancel := context.WithTimeoutCause(ctx, oauth.Patience, fmt.Errorf("nobody signed in within %v", oauth.Patience))
	defer cancel()
	redirectURL, outcome, err := c.awaitBrowser(ctx)
	if err != nil {
		return err
	}
	defer c.freeCallbackPort()
	address, err := c.startLogin(ctx, redirectURL, "cli")
	if err != nil {
		return err
	}
	visit(address)
	select {
	case err := <-outcome:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// LoginOutcome returns how the sign-in with this state parameter ended, in any process, or nil if it has not.
func (c *Conn) LoginOutcome(ctx context.Context, state string) (*oauth.Outcome, error) {
	auth, err := c.oauth()
	if err != nil {
		return nil, err
	}
	return auth.Outcome(ctx, state)
}
