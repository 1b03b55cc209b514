// Package remote holds the rules that MCP, OAuth and OpenAPI requests share.
package remote

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/url"
	"strings"
	"time"
)

// IsHTTP reports whether u is an absolute http or https URL.
func IsHTTP(u *url.URL) bool { return u.Host != "" && (u.Scheme == "http" || u.Scheme == "https") }

// IsLoopback reports whether u leads to this machine.
func IsLoopback(u *url.URL) bool {
	return strings.EqualFold(u.Hostname(), "localhost") || net.ParseIP(u.Hostname()).IsLoopback()
}

// SameOrigin reports whether credentials for from may go to to: the same scheme, host and port, or
// the step up from HTTP to HTTPS on the standard ports.
func SameOrigin(from, to *url.URL) bool {
	service := func(u *url.URL) string {
		return u.Scheme + ":" + cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	}
	return strings.EqualFold(from.Hostname(), to.Hostname()) &&
		(service(from) == service(to) || service(from) == "http:80" && service(to) == "https:443")
}

// Explain rewords an error of net/http. It drops the address, since a path or query may be a secret.
func Explain(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err
	}
	return withTLSAdvice(err)
}

// Pause waits before the next try. It returns the cause if ctx ends first.
func Pause(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// StreamBuffer is how much of an HTTP/2 response is taken in before anyone reads it. An answer that
// waits for memory holds this much.
const StreamBuffer = 1 << 20
