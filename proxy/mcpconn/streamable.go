package mcpconn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"codemode/proxy/downstream"
	"codemode/proxy/internal/remote"
)

// maxIdleResumes bounds the attempts in a row to resume a stream that bring no new event.
const maxIdleResumes = 5

// streamable is the Streamable HTTP transport. A response is read on the caller's goroutine.
type streamable struct {
	link     *link
	endpoint *endpoint
	session  atomic.Pointer[string]
}

func (s *streamable) header(accept string) http.Header {
	header := http.Header{"Accept": {accept}}
	if version := s.link.version(); version != "" {
		header[mcp.HeaderProtocolVersion] = []string{version}
	}
	if session := s.session.Load(); session != nil {
		header[mcp.HeaderSessionID] = []string{*session}
	}
	return header
}

func (s *streamable) send(ctx context.Context, line []byte, req *request) error {
	header := s.header("application/json, " + eventStream)
	if req != nil {
		maps.Copy(header, req.header)
	}
	scoped, cancel, detach := s.link.scope(ctx)
	defer detach()
	resp, err := s.endpoint.do(scoped, http.MethodPost, s.endpoint.url, header, line)
	if err != nil {
		cancel()
		return err
	}
	if session := resp.Header.Get(mcp.HeaderSessionID); session != "" && req != nil && req.method == string(mcp.MethodInitialize) {
		s.session.Store(&session)
	}
	if succeeded(resp) && req == nil {
		release(resp, cancel)
		return nil
	}
	if succeeded(resp) && mediaType(resp) == eventStream {
		return s.follow(scoped, cancel, resp, req)
	}
	defer cancel()
	defer resp.Body.Close()
	if !succeeded(resp) {
		return s.classify(s.endpoint.refuse(resp), req)
	}
	body, err := s.endpoint.readBody(ctx, resp)
	if err != nil {
		return err
	}
	s.link.receive(body, &meter{on: req})
	if req.settled.Load() {
		return nil
	}
	return mark(fmt.Errorf("%s answered HTTP %d with %s, not with an MCP response; check the url",
		s.endpoint.url.Host, resp.StatusCode, cmp.Or(mediaType(resp), "no content")), errOtherTransport)
}

// classify recognises a server that has forgotten our session, or was replaced by one of another
// era. The specification asks for 404, but many servers say 400. An error that answers the request
// itself may come from the tool, which must not run twice.
func (s *streamable) classify(r *refusal, req *request) error {
	text := strings.ToLower(r.text)
	mentions := func(words string) bool { return strings.Contains(text, words) }
	var gone bool
	switch {
	case r.answers(req):
		gone = r.message.fault.code == mcp.UNSUPPORTED_PROTOCOL_VERSION && req.method != string(mcp.MethodServerDiscover) ||
			r.status == http.StatusNotFound && s.session.Load() != nil && mentions("session")
	case r.status == http.StatusNotFound || r.status == http.StatusGone:
		gone = s.session.Load() != nil
	case r.status == http.StatusUnauthorized || r.status == http.StatusForbidden:
		gone = s.session.Load() != nil && unknownSession.MatchString(r.text)
	case r.status == http.StatusBadRequest:
		gone = mentions("session") || mentions("protocol version") || mentions("not initialized")
	}
	if gone && s.link.version() != "" {
		return notSent(r, errGone)
	}
	return r.classify(req)
}

// follow reads a request's event stream up to the answer. A server of the earlier revisions may
// close the stream first, and expects us to come back for the rest.
func (s *streamable) follow(ctx context.Context, cancel context.CancelFunc, resp *http.Response, req *request) error {
	events := &eventReader{retry: time.Second / 2}
	for idle := 0; ; {
		seen := events.lastID
		err := s.pump(events, resp.Body, req)
		if err == nil {
			release(resp, cancel)
			return nil
		}
		_ = resp.Body.Close()
		idle++
		if events.lastID != seen {
			idle = 0
		}
		if errors.Is(err, errDropped) && events.lastID != "" && !s.link.modern() && idle < maxIdleResumes &&
			remote.Pause(ctx, max(events.retry, time.Second/20)) == nil {
			var failure error
			resp, failure = s.openStream(ctx, events.lastID)
			if failure == nil {
				continue
			}
		}
		cancel()
		return err
	}
}

// pump hands over a stream's messages until req, if there is one, has its answer.
func (s *streamable) pump(events *eventReader, stream io.Reader, req *request) error {
	from := &meter{source: stream, on: req}
	defer from.next()
	events.read(from)
	for req == nil || !req.settled.Load() {
		name, data, err := events.next()
		switch {
		case errors.Is(err, downstream.ErrTooLarge):
			return err
		case err != nil:
			return s.endpoint.dropped(err)
		case name == endpointEvent:
			return errOnlySSE
		case carriesMessage(name):
			s.link.receive(data, from)
		default:
			from.next()
		}
	}
	return nil
}

func (s *streamable) openStream(ctx context.Context, lastID string) (*http.Response, error) {
	header := s.header(eventStream)
	if lastID != "" {
		header.Set(mcp.HeaderLastEventID, lastID)
	}
	return s.endpoint.openStream(ctx, header)
}

func (e *endpoint) openStream(ctx context.Context, header http.Header) (*http.Response, error) {
	resp, err := e.do(ctx, http.MethodGet, e.url, header, nil)
	switch {
	case err != nil:
		return nil, err
	case !succeeded(resp):
		return nil, e.refuse(resp).classify(nil)
	case mediaType(resp) != eventStream:
		_ = resp.Body.Close()
		return nil, mark(fmt.Errorf("%s answered with %s, not with an event stream; check the url",
			e.url.Host, cmp.Or(mediaType(resp), "no content")), errOtherTransport)
	}
	return resp, nil
}

// listen reads the stream on which a server of the earlier revisions speaks unasked, until it ends.
func (s *streamable) listen(events *eventReader) error {
	resp, err := s.openStream(s.link.ctx, events.lastID)
	if err != nil {
		if r, ok := errors.AsType[*refusal](err); ok && !errors.Is(err, downstream.ErrLogin) {
			events.lastID = "" // it may be the point of resumption that the server objects to
			return s.classify(r, nil)
		}
		return err
	}
	defer resp.Body.Close()
	s.link.markListening()
	return s.pump(events, resp.Body, nil)
}

// abandon has nothing to add in 2026-07-28, where the closed response says it all.
func (s *streamable) abandon(req *request) {
	if !s.link.modern() {
		s.link.tellCancelled(req)
	}
}

func (s *streamable) close() {
	if s.session.Load() == nil || errors.Is(context.Cause(s.link.ctx), errGone) {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if resp, err := s.endpoint.do(ctx, http.MethodDelete, s.endpoint.url, s.header("application/json"), nil); err == nil {
		_ = resp.Body.Close()
	}
}
