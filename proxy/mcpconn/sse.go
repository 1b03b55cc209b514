package mcpconn

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"codemode/proxy/internal/remote"
)

// sse is the HTTP+SSE transport of 2024-11-05: one stream carries all that the server says, and
// names the URL that takes our messages. The session lasts as long as that stream.
type sse struct {
	link     *link
	endpoint *endpoint
	messages *url.URL
}

func openSSE(l *link, e *endpoint, timeout time.Duration) error {
	defer time.AfterFunc(timeout, func() {
		l.end(mark(fmt.Errorf("%s did not name its SSE endpoint within %v", e.url.Host, timeout), errOtherTransport))
	}).Stop()
	resp, err := e.openStream(l.ctx, http.Header{"Accept": {eventStream}})
	if err != nil {
		return err
	}
	context.AfterFunc(l.ctx, func() { _ = resp.Body.Close() })
	events := new(eventReader)
	from := &meter{source: resp.Body, shared: l}
	events.read(from)
	var name string
	var data []byte
	for name != endpointEvent {
		name, data, err = events.next()
		if err != nil {
			return mark(e.dropped(err), errOtherTransport)
		}
	}
	messages, err := resp.Request.URL.Parse(string(data))
	if err != nil || !remote.SameOrigin(resp.Request.URL, messages) {
		return fmt.Errorf("%s names an SSE endpoint on another host, where its credentials must not go", e.url.Host)
	}
	if messages.User == nil {
		messages.User = e.url.User
	}
	s := &sse{l, e, messages}
	l.wire = s
	go s.read(events, from)
	return nil
}

func (s *sse) read(events *eventReader, from *meter) {
	for {
		name, data, err := events.next()
		switch {
		case errors.Is(err, errTooLarge):
			if err := s.link.oversized(data, &events.lines); err != nil {
				s.link.end(errTooLarge)
				return
			}
			from.next()
		case err != nil:
			s.link.end(fmt.Errorf("the event stream from %s ended: %w", s.endpoint.url.Host, err))
			return
		case carriesMessage(name):
			s.link.receive(data, from)
		default:
			from.next()
		}
	}
}

func (s *sse) send(ctx context.Context, line []byte, req *request) error {
	header := http.Header{}
	if version := s.link.version(); version != "" {
		header.Set(mcp.HeaderProtocolVersion, version)
	}
	scoped, cancel, detach := s.link.scope(ctx)
	defer detach()
	resp, err := s.endpoint.do(scoped, http.MethodPost, s.messages, header, line)
	if err == nil && succeeded(resp) {
		release(resp, cancel)
		return nil
	}
	defer cancel()
	if err != nil {
		return err
	}
	r := s.endpoint.refuse(resp)
	if r.status == http.StatusNotFound && !r.answers(req) {
		return notSent(r, errGone)
	}
	return r.classify(req)
}

func (s *sse) abandon(req *request) { s.link.tellCancelled(req) }

func (s *sse) close() {}
