package mcpconn

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"codemode/proxy/downstream"
	"codemode/proxy/mcpconn/oauth"
)

// callbackAddress is tried first, because a client that is registered by hand needs a redirect URL
// that is known beforehand.
const callbackAddress = "127.0.0.1:19731"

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

func loginAdvice(server, tenant string) string {
	word := func(name string) string {
		if strings.ContainsAny(name, " \t\"'`$&|;<>()*?#\\") {
			return "'" + strings.ReplaceAll(name, "'", `'\''`) + "'"
		}
		return name
	}
	command := "codemode login " + word(server)
	if tenant != "" {
		command += " --tenant " + word(tenant)
	}
	return "a person must run `" + command + "`, or use Sign in on the console"
}

// signedIn drops a session from before the sign-in, which the server ties to another identity.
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
	c.host.Changed()
}

// StartLogin begins an OAuth sign-in and returns the URL for the user to visit. The authorisation
// server then sends the browser to redirectURL, whose handler passes its query to FinishLogin.
// The URL's state parameter is label, a dot and a random text, so that one handler can serve many
// connections. What is needed to finish is kept in the Vault: any process may do it.
func (c *Conn) StartLogin(ctx context.Context, redirectURL, label string) (string, error) {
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

// Login signs in through a callback on the loopback interface. It gives visit the URL for the
// user, and returns when the sign-in is complete or ctx ends.
func (c *Conn) Login(ctx context.Context, visit func(url string)) error {
	ctx, cancel := context.WithTimeoutCause(ctx, oauth.Patience, fmt.Errorf("nobody signed in within %v", oauth.Patience))
	defer cancel()
	listener, err := net.Listen("tcp", callbackAddress)
	if err != nil {
		listener, err = net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return fmt.Errorf("cannot listen for the browser's return: %w", err)
		}
	}
	outcome := make(chan error, 1)
	server := &http.Server{Handler: c.callback(ctx, outcome), ReadHeaderTimeout: 10 * time.Second}
	defer server.Close()
	go func() { _ = server.Serve(listener) }()
	address, err := c.StartLogin(ctx, "http://"+listener.Addr().String()+"/callback", "cli")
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

func (c *Conn) callback(ctx context.Context, outcome chan<- error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		err := c.FinishLogin(ctx, r.URL.Query())
		status, page := http.StatusOK, fmt.Sprintf("Signed in to %s. You can close this page.\n", c.spec.Name)
		if err != nil {
			status, page = http.StatusBadRequest, fmt.Sprintf("The sign-in to %s failed: %v\n", c.spec.Name, err)
		}
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Content-Length", strconv.Itoa(len(page)))
		w.WriteHeader(status)
		_, _ = io.WriteString(w, page)
		_ = http.NewResponseController(w).Flush() // the outcome closes the server
		if errors.Is(err, oauth.ErrUnknownState) {
			return // a stray request, such as for the favicon, does not end the wait
		}
		select {
		case outcome <- err:
		default:
		}
	}
}
