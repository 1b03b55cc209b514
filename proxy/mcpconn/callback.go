package mcpconn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"codemode/proxy/internal/remote"
	"codemode/proxy/mcpconn/oauth"
)

// callbackAddress is tried first, because a client that is registered by hand needs a redirect URL
// that is known beforehand.
const callbackAddress = "127.0.0.1:19731"

// awaitBrowser serves the redirect URL until ctx ends or another sign-in begins. The channel gets
// the outcome of a sign-in that comes back there.
func (c *Conn) awaitBrowser(ctx context.Context) (redirectURL string, _ <-chan error, _ error) {
	c.freeCallbackPort()
	listener, redirectURL, err := listenForCallback(c.spec.OAuth.RedirectURL)
	if err != nil {
		return "", nil, err
	}
	outcome := make(chan error, 1)
	server := &http.Server{Handler: c.callback(ctx, outcome), ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = server.Serve(listener) }()
	stop := func() {
		_ = server.Close()
		_ = listener.Close() // Serve may not have begun
	}
	context.AfterFunc(ctx, stop)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stopCallback = stop
	return redirectURL, outcome, nil
}

func (c *Conn) freeCallbackPort() {
	c.mu.Lock()
	stop := c.stopCallback
	c.mu.Unlock()
	if stop != nil {
		stop()
	}
}

// listenForCallback listens at the configured redirect URL, or else makes one up.
func listenForCallback(configured string) (_ net.Listener, redirectURL string, _ error) {
	if configured == "" {
		listener, err := net.Listen("tcp", callbackAddress)
		if err != nil {
			listener, err = net.Listen("tcp", "127.0.0.1:0")
		}
		if err != nil {
			return nil, "", fmt.Errorf("cannot listen for the browser's return: %w", err)
		}
		return listener, "http://" + listener.Addr().String() + "/callback", nil
	}
	if loopbackPort(configured) == "" {
		return nil, "", errors.New("the server's oauth.redirectUrl is not an http address of this machine; " +
			"use Sign in on the console that it leads to, or set one such as http://localhost:3118/callback")
	}
	u, _ := url.Parse(configured)
	listener, err := net.Listen("tcp", net.JoinHostPort(u.Hostname(), loopbackPort(configured)))
	if err != nil {
		return nil, "", fmt.Errorf("cannot listen at the server's oauth.redirectUrl; end the program that uses its port: %w", err)
	}
	if u.Port() == "" {
		_, port, _ := net.SplitHostPort(listener.Addr().String())
		u.Host = net.JoinHostPort(u.Hostname(), port)
		return listener, u.String(), nil
	}
	return listener, configured, nil
}

// loopbackPort returns the port of an http URL on this machine, and "" for any other. With no
// port in the URL it is "0", since any may then be used (RFC 8252).
func loopbackPort(address string) string {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" || !remote.IsLoopback(u) {
		return ""
	}
	return cmp.Or(u.Port(), "0")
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
