package mcpconn

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"codemode/proxy/downstream"
	"codemode/proxy/internal/remote"
	"codemode/proxy/mcpconn/oauth"
)

// endpoint makes the HTTP requests to one server, with its headers and credentials.
type endpoint struct {
	url    *url.URL
	header http.Header
	client *http.Client
	jar    *jar
	// auth is nil when the configuration brings its own Authorization.
	auth *oauth.Client
	// advice says how to sign in.
	advice string
	// forwarded names the headers that come from the caller, and redact is Host.Redact.
	forwarded []string
	redact    func(string) string
}

// usersTransport serves all users' sessions that need no certificates, which would otherwise each
// connect anew after a few idle seconds. Cookies and tokens belong to an endpoint, not to its transport.
var usersTransport = sync.OnceValue(func() *http.Transport { return newTransport(nil) })

func newEndpoint(spec downstream.Spec, host downstream.Host, signedIn func()) (*endpoint, error) {
	target, err := url.Parse(spec.URL)
	if err != nil || !remote.IsHTTP(target) {
		return nil, errors.New("the server's url must look like https://HOST/PATH")
	}
	e := &endpoint{url: target, header: http.Header{"User-Agent": {"codemode"}}, forwarded: spec.ForwardHeaders, redact: host.Redact}
	for name, value := range spec.Headers {
		if strings.HasSuffix(strings.ToLower(name), "idempotency-key") {
			// Under its usual spelling, this header lets net/http repeat a POST on its own.
			e.header[strings.ToLower(name)] = []string{value}
		} else {
			e.header.Set(name, strings.TrimSpace(value))
		}
	}
	certificates, err := remote.TLSConfig(spec.TLS)
	if err != nil {
		return nil, err
	}
	e.jar = newJar(e.header)
	e.client = &http.Client{CheckRedirect: followWithinOrigin, Jar: e.jar, Transport: usersTransport()}
	if host.User == "" || certificates != nil {
		e.client.Transport = newTransport(certificates)
	}
	if e.header.Get("Authorization") == "" && target.User == nil {
		e.advice = loginAdvice(spec.Name, host)
		e.auth = oauth.New(oauth.Options{
			Server: target, Settings: spec.OAuth, Vault: host.Vault, Transport: e.client.Transport, SignedIn: signedIn, Unwatched: host.User != "",
		})
	}
	return e, nil
}

func newTransport(certificates *tls.Config) *http.Transport {
	return &http.Transport{
		TLSClientConfig:     certificates,
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
		TLSHandshakeTimeout: 10 * time.Second,
		ForceAttemptHTTP2:   true,
		HTTP2:               &http.HTTP2Config{SendPingTimeout: 30 * time.Second, MaxReceiveBufferPerStream: remote.StreamBuffer},
		MaxIdleConnsPerHost: 256,
		// Node and uvicorn close a connection after 5 idle seconds. A call that meets that moment
		// has an unknown outcome and cannot be repeated, so we let go first.
		IdleConnTimeout: 4 * time.Second,
	}
}

func (e *endpoint) close() {
	if e.auth != nil {
		e.auth.Close()
	}
	if e.client.Transport != usersTransport() {
		e.client.CloseIdleConnections()
	}
}

// followWithinOrigin keeps headers, tokens and arguments from ever reaching another host.
func followWithinOrigin(next *http.Request, via []*http.Request) error {
	if len(via) > 5 || next.Method != via[0].Method || !remote.SameOrigin(via[len(via)-1].URL, next.URL) {
		return http.ErrUseLastResponse
	}
	return nil
}

// do sends a request. It takes over header, and leaves every status but a refused sign-in to the caller.
func (e *endpoint) do(ctx context.Context, method string, target *url.URL, header http.Header, body []byte) (*http.Response, error) {
	for name, values := range e.header {
		if header[name] == nil {
			header[name] = values
		}
	}
	if body != nil {
		header["Content-Type"] = []string{"application/json"}
	}
	if e.auth == nil {
		return e.roundTrip(ctx, method, target, header, body)
	}
	for token, retry := e.auth.Token(ctx), true; ; retry = false {
		if token != "" {
			header["Authorization"] = []string{"Bearer " + token}
		}
		resp, err := e.roundTrip(ctx, method, target, header, body)
		if err != nil || resp.StatusCode != http.StatusUnauthorized && resp.StatusCode != http.StatusForbidden {
			return resp, err
		}
		if deniesSession(resp) || token == "" && e.wantsForwarded(resp) {
			return resp, nil
		}
		token, err = e.auth.Refused(ctx, resp, token, retry)
		if token == "" && err == nil {
			return resp, nil
		}
		r := e.refuse(resp)
		if errors.Is(err, downstream.ErrLogin) {
			return nil, notSent(fmt.Errorf("%w: %s (%w)", err, e.advice, r))
		} else if err != nil {
			return nil, notSent(fmt.Errorf("%w (%w)", err, r), errUnreachable)
		}
	}
}

// wantsForwarded reports whether a refusal is about the forwarded headers, since nothing points to OAuth.
func (e *endpoint) wantsForwarded(resp *http.Response) bool {
	return e.forwarded != nil && e.auth.Settings.ClientID == "" && e.auth.Settings.Issuer == "" &&
		!strings.Contains(strings.Join(resp.Header.Values("WWW-Authenticate"), ","), "resource_metadata")
}

func (e *endpoint) roundTrip(ctx context.Context, method string, target *url.URL, header http.Header, body []byte) (*http.Response, error) {
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GetConn: func(string) { connected.Store(false) },
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	})
	req, err := http.NewRequestWithContext(ctx, method, target.String(), bytes.NewReader(body))
	if err != nil {
		return nil, notSent(err)
	}
	req.Header = maps.Clone(header) // net/http adds the cookies, and header may serve again
	req.Host = cmp.Or(header.Get("Host"), req.Host)
	resp, err := e.client.Do(req)
	if err == nil {
		return resp, nil
	}
	err = remote.Explain(err)
	switch {
	case connected.Load() && !remote.RefusedHandshake(err):
		return nil, e.dropped(err)
	case ctx.Err() != nil:
		return nil, notSent(context.Cause(ctx))
	}
	return nil, notSent(fmt.Errorf("cannot reach %s: %w", e.url.Host, err), errUnreachable)
}

func (e *endpoint) dropped(cause error) error {
	return mark(fmt.Errorf("the connection to %s broke before the answer: %w", e.url.Host, cause), errDropped)
}

// scope returns a context for an HTTP request on a link. It ends with the link, and until detach
// is called also with ctx.
func (l *link) scope(ctx context.Context) (scoped context.Context, cancel context.CancelFunc, detach func() bool) {
	scoped, end := context.WithCancelCause(l.ctx)
	return scoped, func() { end(nil) }, context.AfterFunc(ctx, func() { end(context.Cause(ctx)) })
}
