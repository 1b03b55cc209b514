package openapi

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"

	"codemode/proxy/downstream"
	"codemode/proxy/internal/remote"
)

const (
	maxRedirects = 10
	// idleConnections lets a run's parallel calls keep their connections for the next round.
	idleConnections = 64
)

func newClient(supplied supplied, files downstream.TLS) *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	certificates, err := remote.TLSConfig(files)
	if err != nil {
		return &http.Client{Transport: unusable{err}}
	}
	if certificates != nil {
		transport.TLSClientConfig = certificates
	}
	transport.MaxIdleConnsPerHost = idleConnections
	transport.MaxResponseHeaderBytes = 1 << 20
	transport.HTTP2 = &http.HTTP2Config{MaxReceiveBufferPerStream: remote.StreamBuffer}
	return &http.Client{Transport: transport, CheckRedirect: supplied.redirect}
}

// unusable fails every request, for a source whose certificate files cannot be read.
type unusable struct{ reason error }

func (u unusable) RoundTrip(*http.Request) (*http.Response, error) { return nil, u.reason }

// send makes the request once.
func (c *conn) send(request *http.Request) (*http.Response, error) {
	// net/http repeats a request on a dropped connection if it finds these headers so spelt.
	for _, name := range []string{"Idempotency-Key", "X-Idempotency-Key"} {
		if values, ok := request.Header[name]; ok {
			delete(request.Header, name)
			request.Header[strings.ToLower(name)] = values
		}
	}
	var connected atomic.Bool
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }}
	response, err := c.client.Do(request.WithContext(httptrace.WithClientTrace(request.Context(), trace)))
	switch {
	case err == nil:
		return response, nil
	case !connected.Load() || remote.RefusedHandshake(err):
		return nil, fmt.Errorf("%w: cannot reach %s: %w", downstream.ErrNotSent, request.URL.Host, remote.Explain(err))
	}
	return nil, fmt.Errorf("no answer from %s: %w", request.URL.Host, remote.Explain(err))
}

// redirect decides whether to follow. One that is not followed is the call's answer.
func (s supplied) redirect(next *http.Request, via []*http.Request) error {
	origin, last := via[0], via[len(via)-1]
	reads := next.Method == http.MethodGet || next.Method == http.MethodHead
	// After 301 or 302 a write would turn into a read, and seem to have succeeded.
	if len(via) > maxRedirects || !remote.IsHTTP(next.URL) || next.Method != last.Method && next.Response.StatusCode != http.StatusSeeOther {
		return http.ErrUseLastResponse
	}
	next.Header.Del("Referer")
	isElsewhere := func(r *http.Request) bool { return !remote.SameOrigin(origin.URL, r.URL) }
	if !isElsewhere(next) && !slices.ContainsFunc(via, isElsewhere) {
		return nil
	}
	if !reads || next.ContentLength > 0 || isInternal(next.Context(), next.URL) && !isInternal(next.Context(), origin.URL) {
		return http.ErrUseLastResponse
	}
	next.Host = ""
	next.Header = http.Header{"Accept": origin.Header["Accept"], "User-Agent": origin.Header["User-Agent"]}
	// A redirect often repeats the query. The rest keeps its spelling, as it may be signed.
	next.URL.RawQuery = strings.Join(slices.DeleteFunc(strings.Split(next.URL.RawQuery, "&"), func(text string) bool {
		name, value, _ := strings.Cut(text, "=")
		name, _ = url.QueryUnescape(name)
		value, _ = url.QueryUnescape(value)
		configured, ok := s.lookup(name, inQuery)
		return ok && value == configured
	}), "&")
	return nil
}

// isInternal reports whether a host is on this machine or its network, where a public API has no
// business sending us.
func isInternal(ctx context.Context, u *url.URL) bool {
	addresses, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", u.Hostname()) // The request itself reports a failure.
	return slices.ContainsFunc(addresses, func(a netip.Addr) bool {
		return !a.Unmap().IsGlobalUnicast() || a.Unmap().IsPrivate()
	})
}
