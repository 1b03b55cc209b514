package mcpconn

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/mcp"

	"codemode/proxy/downstream"
)

// session is a link whose handshake is done.
type session struct {
	*link
	server greeting
	began  time.Time
	number uint64
	// used is set once a tool has answered, which tells a crash from a crash loop.
	used atomic.Bool
}

// sessionCount numbers the sessions of all connections.
var sessionCount atomic.Uint64

// holdsState reports whether the server may keep something that ends with the session.
func (s *session) holdsState() bool {
	wire, ok := s.wire.(*streamable)
	return !ok || wire.session.Load() != nil
}

// connect opens a session by the transport that worked last, or else by the other one.
func (c *Conn) connect() (*session, error) {
	if c.spec.Command != "" {
		return c.negotiate(c.openChild)
	}
	if c.broken != nil {
		return nil, c.broken
	}
	s, err := c.connectHTTP(c.sse)
	if !errors.Is(err, errOtherTransport) {
		return s, err
	}
	s, second := c.connectHTTP(!c.sse)
	if second == nil {
		c.sse = !c.sse
	} else if !errors.Is(second, downstream.ErrLogin) && !errors.Is(err, errOnlySSE) {
		return nil, err
	}
	return s, second
}

func (c *Conn) connectHTTP(older bool) (*session, error) {
	if !older {
		return c.negotiate(func(l *link) error {
			l.wire = &streamable{link: l, endpoint: c.endpoint}
			return nil
		})
	}
	l, err := c.open(func(l *link) error { return openSSE(l, c.endpoint, c.timing.reach) })
	if err != nil {
		return nil, err
	}
	s, err := c.greet(&adapter{link: l}, withoutProbe())
	if err != nil {
		l.end(err)
	}
	return s, err
}

func (c *Conn) openChild(l *link) error {
	output := &tail{unquoted: c.host.Shared}
	c.output.Store(output)
	return startChild(l, c.spec, output, c.timing)
}

// open makes a link, and sees to it that its wire is closed when it ends.
func (c *Conn) open(attach func(*link) error) (*link, error) {
	l := newLink(c.ctx, c.host)
	if err := attach(l); err != nil {
		if l.ctx.Err() != nil {
			err = context.Cause(l.ctx)
		}
		l.end(err)
		return nil, err
	}
	c.background.Go(func() {
		<-l.ctx.Done()
		l.wire.close()
	})
	return l, nil
}

// negotiate finds the era that the server speaks. The first attempt goes by what is remembered,
// and a second one mends a wrong guess.
func (c *Conn) negotiate(attach func(*link) error) (*session, error) {
	l, err := c.open(attach)
	if err != nil {
		return nil, err
	}
	first, legacy := &adapter{link: l}, c.protocol != "" && !mcp.IsModernProtocol(c.protocol)
	option := client.WithDiscoverTimeout(c.timing.probe)
	if legacy {
		option = withoutProbe()
	}
	s, err := c.greet(first, option)
	if err == nil {
		return s, nil
	}
	refused := errors.Is(err, downstream.ErrRejected) || errors.Is(err, errOtherTransport)
	switch {
	case errors.Is(err, errUnreachable) || errors.Is(err, downstream.ErrLogin) || c.ctx.Err() != nil:
		l.end(err)
		return nil, err
	case legacy || refused && errors.Is(first.probeFailure, context.DeadlineExceeded):
		option = client.WithDiscoverTimeout(c.timing.reach) // it has moved on, or was slow to start
	case c.spec.Command == "" && !first.discovered:
		l.end(err)
		return nil, err
	default:
		option = withoutProbe() // the probe may have upset it
		refused = false
	}
	if !refused {
		l.end(err)
		var failure error
		l, failure = c.open(attach)
		if failure != nil {
			return nil, failure
		}
	}
	s, failure := c.greet(&adapter{link: l}, option)
	if failure == nil {
		return s, nil
	}
	if l.end(failure); errors.Is(failure, downstream.ErrLogin) {
		return nil, failure
	}
	return nil, err
}

func withoutProbe() client.ClientOption {
	return client.WithProtocolVersion(mcp.LATEST_LEGACY_PROTOCOL_VERSION)
}

// greet lets mcp-go's client do the handshake.
func (c *Conn) greet(a *adapter, option client.ClientOption) (*session, error) {
	timeout, output := c.timing.reach*2, c.output.Load()
	if c.spec.Command != "" {
		timeout = c.timing.start
	}
	silent := fmt.Errorf("the server did not answer within %v", timeout)
	ctx, cancel := context.WithTimeoutCause(c.ctx, timeout, silent)
	defer cancel()
	var hello mcp.InitializeRequest
	hello.Params.ClientInfo = mcp.Implementation{Name: "codemode", Version: clientVersion(c.host)}
	if err := json.Unmarshal(a.capabilities(true, false), &hello.Params.Capabilities); err != nil {
		return nil, err
	}
	_, err := client.NewClient(a, option).Initialize(ctx, hello)
	switch {
	case err == nil:
		return &session{link: a.link, server: a.greeting, began: time.Now(), number: sessionCount.Add(1)}, nil
	case errors.Is(a.probeFailure, downstream.ErrLogin):
		return nil, a.probeFailure
	case errors.Is(a.failure, silent):
		return nil, fmt.Errorf("%w%s", silent, output.lastWords())
	case errors.Is(a.failure, downstream.ErrRejected):
		return nil, fmt.Errorf("the server refused the handshake: %w", a.failure)
	case a.failure != nil:
		return nil, a.failure
	}
	return nil, fmt.Errorf("the handshake failed: %w", err)
}

// capabilities says what a server may ask of us, as JSON.
func (l *link) capabilities(canAsk, takesTask bool) []byte {
	offered := []byte("{")
	if canAsk {
		// Empty means forms in every revision, and servers of 2025-06-18 may reject a "form" member.
		offered = appendMember(offered, "elicitation", []byte("{}"))
	}
	if l.host.Roots != nil {
		offered = appendMember(offered, "roots", []byte(`{"listChanged":true}`))
	} else if l.modern() { // else a tool that asks for them would refuse to run
		offered = appendMember(offered, "roots", []byte("{}"))
	}
	if takesTask {
		offered = appendMember(offered, "extensions", []byte(`{"`+tasksExtension+`":{}}`))
	}
	return append(offered, '}')
}

// timing holds the waits that tests shorten.
type timing struct {
	// probe is the wait for an answer to server/discover before initialize is tried.
	probe time.Duration
	// reach is the wait for a server that is known to be running.
	reach time.Duration
	// start is the wait for a child's handshake. It allows for npx or uvx to download the server.
	start time.Duration
	// stalled is how long an idle child may leave its input unread.
	stalled time.Duration
	// hung is how long a child may leave a request unanswered after a call was cancelled.
	hung time.Duration
}

func defaultTiming() timing {
	return timing{probe: 2 * time.Second, reach: 10 * time.Second, start: time.Minute, stalled: 10 * time.Second, hung: time.Minute}
}

// clientVersion is ours as a server is told it.
func clientVersion(host downstream.Host) string {
	version := cmp.Or(host.Version, "dev")
	if host.Mark == nil {
		return version
	}
	return strings.TrimSuffix(version+"+"+host.Mark(), "+")
}
