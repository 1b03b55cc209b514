// Package mcpconn connects to one MCP server, over stdio or HTTP, and keeps that connection well.
package mcpconn

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"

	"codemode/proxy/downstream"
)

// Conn is a downstream.Conn to an MCP server.
type Conn struct{}

// New returns a connection that starts when it is first used.
func New(downstream.Spec, downstream.Host) *Conn { return &Conn{} }

var errSoon = errors.Join(downstream.ErrNotSent, errors.ErrUnsupported)

// List implements downstream.Conn.
func (c *Conn) List(context.Context) (*downstream.Listing, error) { return nil, errSoon }

// Call implements downstream.Conn.
func (c *Conn) Call(context.Context, downstream.Call) (*downstream.Result, error) {
	return nil, errSoon
}

// Read implements downstream.Conn.
func (c *Conn) Read(context.Context, string) (json.RawMessage, error) { return nil, errSoon }

// Status implements downstream.Conn.
func (c *Conn) Status() downstream.Status { return downstream.Status{} }

// Close implements downstream.Conn.
func (c *Conn) Close() error { return nil }

// RootsChanged tells a running stdio server that Host.Roots now answers differently. It never waits.
func (c *Conn) RootsChanged() {}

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
