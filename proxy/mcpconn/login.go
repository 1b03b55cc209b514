package mcpconn

import (
	"context"
	"errors"
	"net/url"
)

var errSoon = errors.ErrUnsupported

// StartLogin begins an OAuth sign-in and returns the URL for the user to visit. The authorisation
// server then sends the browser to redirectURL, whose handler passes its query to FinishLogin.
// The URL's state parameter is label, a dot and a random text, so that one handler can serve many
// connections. What is needed to finish is kept in the Vault: any process may do it.
func (c *Conn) StartLogin(ctx context.Context, redirectURL, label string) (string, error) {
	return "", errSoon
}

// FinishLogin completes the sign-in that the callback's query belongs to.
func (c *Conn) FinishLogin(ctx context.Context, query url.Values) error { return errSoon }

// Login signs in through a callback on the loopback interface. It gives visit the URL for the
// user, and returns when the sign-in is complete or ctx ends.
func (c *Conn) Login(ctx context.Context, visit func(url string)) error { return errSoon }
