package mcpconn

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"codemode/proxy/downstream"
)

// endpoint makes the HTTP requests to one server, with its headers and credentials.
type endpoint struct {
	url    *url.URL
	header http.Header
	client *http.Client
}

func newEndpoint(spec downstream.Spec, host downstream.Host) (*endpoint, error) {
	target, err := url.Parse(spec.URL)
	if err != nil || target.Host == "" || target.Scheme != "http" && target.Scheme != "https" {
		return nil, errors.New("the server's url must look like https://HOST/PATH")
	}
	e := &endpoint{url: target, header: http.Header{"User-Agent": {"codemode/" + host.Version}}}
	for name, value := range spec.Headers {
		if strings.HasSuffix(strings.ToLower(name), "idempotency-key") {
			// Under its usual spelling, this header lets net/http repeat a POST on its own.
			e.header[strings.ToLower(name)] = []string{value}
		} else {
			e.header.Set(name, strings.TrimSpace(value))
		}
	}
	e.client = &http.Client{CheckRedirect: followWithinOrigin, Transport: &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
		TLSHandshakeTimeout: 10 * time.Second,
		ForceAttemptHTTP2:   true,
		HTTP2:               &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
		MaxIdleConnsPerHost: 256,
		// Node and uvicorn close a connection after 5 idle seconds. A call that meets that moment
		// has an unknown outcome and cannot be repeated, so we let go first.
		IdleConnTimeout: 4 * time.Second,
	}}
	return e, nil
}

// followWithinOrigin keeps headers, tokens and arguments from ever reaching another host.
func followWithinOrigin(next *http.Request, via []*http.Request) error {
	if len(via) > 5 || next.Method != via[0].Method || !sameOrigin(via[len(via)-1].URL, next.URL) {
		return http.ErrUseLastResponse
	}
	return nil
}

// sameOrigin also allows the step up from http to https on the default ports.
func sameOrigin(from, to *url.URL) bool {
	port := func(u *url.URL) string {
		return cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	}
	return strings.EqualFold(from.Hostname(), to.Hostname()) &&
		(from.Scheme == to.Scheme && port(from) == port(to) || port(from) == "80" && to.Scheme == "https" && port(to) == "443")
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
	return e.roundTrip(ctx, method, target, header, body)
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
	req.Header, req.Host = header, cmp.Or(header.Get("Host"), req.Host)
	resp, err := e.client.Do(req)
	if err == nil {
		return resp, nil
	}
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err // a URL's path or query may be a secret
	}
	switch {
	case connected.Load():
		return nil, e.dropped(err)
	case ctx.Err() != nil:
		return nil, notSent(context.Cause(ctx))
	}
	return nil, notSent(fmt.Errorf("cannot reach %s: %w", e.url.Host, err), errUnreachable)
}

func (e *endpoint) dropped(cause error) error {
	return mark(fmt.Errorf("the connection to %s broke before the answer: %w", e.url.Host, cause), errDropped)
}

// refusal is an HTTP response that reports a failure.
type refusal struct {
	status int
	// message is the body, if that is a JSON-RPC error.
	message *message
	text    string
}

func (r *refusal) Error() string { return r.text }

// answers reports whether the server got as far as answering req itself.
func (r *refusal) answers(req *request) bool {
	return req != nil && r.message != nil && requestID(r.message.id) == req.id
}

// refuse reads and closes a response that is not a success.
func (e *endpoint) refuse(resp *http.Response) *refusal {
	defer resp.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(resp.Body, 64<<10))
	r := &refusal{status: resp.StatusCode, text: fmt.Sprintf("%s answered HTTP %s", e.url.Host, excerpt(resp.Status, 100))}
	if msg, err := parseMessage(body); err == nil && msg.tagged && msg.fault != nil {
		r.message = msg
		r.text += ": " + msg.fault.Error()
	} else if location, err := resp.Location(); err == nil {
		r.text += fmt.Sprintf(", a redirect to %s://%s%s that is not followed; if that is the server, make it the url",
			location.Scheme, location.Host, excerpt(location.EscapedPath(), 200))
	} else if len(body) > 0 && mediaType(resp) != "text/html" {
		r.text += ": " + excerpt(string(body), 500)
	}
	if r.status == http.StatusUnauthorized {
		r.text += "; check the credentials in the server's headers"
	}
	return r
}

// classify says what a refusal means for the request: the server turns a request down with a 4xx
// status before it acts, but a 5xx may come from a gateway that gave up waiting.
func (r *refusal) classify(req *request) error {
	switch {
	case r.answers(req):
		return r.message.fault
	case r.status == http.StatusUnauthorized || r.status == http.StatusForbidden || r.status == http.StatusLoopDetected:
		return notSent(r, errUnreachable)
	case r.status == http.StatusTemporaryRedirect || r.status == http.StatusPermanentRedirect:
		return notSent(r)
	case r.status >= 400 && r.status < 500 && r.status != http.StatusRequestTimeout:
		return notSent(r, errOtherTransport)
	}
	return r
}

func succeeded(resp *http.Response) bool { return resp.StatusCode/100 == 2 }

func mediaType(resp *http.Response) string {
	kind, _, _ := mime.ParseMediaType(resp.Header.Get("Content-Type"))
	return kind
}

// readBody reads a whole message, into a buffer of the right size when the size is announced.
func (e *endpoint) readBody(resp *http.Response) (body []byte, err error) {
	switch {
	case resp.ContentLength > downstream.MaxMessage:
		return nil, errTooLarge
	case resp.ContentLength >= 0:
		body = make([]byte, resp.ContentLength)
		_, err = io.ReadFull(resp.Body, body)
	default:
		body, err = io.ReadAll(io.LimitReader(resp.Body, downstream.MaxMessage+1))
	}
	if err != nil {
		return nil, e.dropped(err)
	}
	if len(body) > downstream.MaxMessage {
		return nil, errTooLarge
	}
	return bytes.TrimPrefix(body, []byte("\uFEFF")), nil
}

// release lets a response end in the background, since only a finished one frees its connection
// for the next request. Cancel ends the response's context.
func release(resp *http.Response, cancel context.CancelFunc) {
	go func() {
		defer cancel()
		defer resp.Body.Close()
		defer time.AfterFunc(time.Second, cancel).Stop()
		_, _ = io.CopyN(io.Discard, resp.Body, 64<<10)
	}()
}

// scope returns a context for an HTTP request on a link. It ends with the link, and until detach
// is called also with ctx.
func (l *link) scope(ctx context.Context) (scoped context.Context, cancel context.CancelFunc, detach func() bool) {
	scoped, end := context.WithCancelCause(l.ctx)
	return scoped, func() { end(nil) }, context.AfterFunc(ctx, func() { end(context.Cause(ctx)) })
}

// sleep reports whether the time passed before ctx ended.
func sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-time.After(duration):
		return true
	case <-ctx.Done():
		return false
	}
}
