package mcpconn

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strings"
	"time"

	"codemode/proxy/downstream"
)

// maxRefusalBytes is how much of a failure's body is read.
const maxRefusalBytes = 64 << 10

// refusal is an HTTP response that reports a failure.
type refusal struct {
	status int
	// message is the body, if that is a JSON-RPC error.
	message *message
	text    string
	// blamesHeaders is set when the cause may be a forwarded header.
	blamesHeaders bool
}

func (r *refusal) Error() string { return r.text }

func (r *refusal) Is(target error) bool { return r.blamesHeaders && target == downstream.ErrHeaders }

// answers reports whether the server got as far as answering req itself.
func (r *refusal) answers(req *request) bool {
	return req != nil && r.message != nil && requestID(r.message.id) == req.id
}

// refuse reads and closes a response that is not a success.
func (e *endpoint) refuse(resp *http.Response) *refusal {
	defer resp.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(resp.Body, maxRefusalBytes))
	if _, token, _ := strings.Cut(resp.Request.Header.Get("Authorization"), " "); e.auth != nil && token != "" {
		body = bytes.ReplaceAll(body, []byte(token), []byte("[token]")) // nobody else knows to hide it
	}
	if e.redact != nil {
		body = []byte(e.redact(string(body)))
	}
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
	r.blamesHeaders = e.forwarded != nil && (r.status == http.StatusUnauthorized || r.status == http.StatusForbidden)
	if r.blamesHeaders {
		r.text += "; check that the client sends a valid " + strings.Join(e.forwarded, " and ")
	} else if r.status == http.StatusUnauthorized && e.auth == nil {
		r.text += "; check the server's Authorization header"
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

// readBody reads a whole message.
func (e *endpoint) readBody(ctx context.Context, resp *http.Response) ([]byte, error) {
	body, err := downstream.ReadAnswer(ctx, resp.Body, resp.ContentLength)
	if errors.Is(err, downstream.ErrTooLarge) {
		return nil, errTooLarge
	}
	if err != nil {
		return nil, e.dropped(err)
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
