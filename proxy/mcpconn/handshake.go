package mcpconn

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"codemode/proxy/downstream"
)

// session is a link whose handshake is done.
type session struct {
	*link
	server *mcp.InitializeResult
	began  time.Time
	// used is set once a tool has answered, which tells a crash from a crash loop.
	used atomic.Bool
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
	s, err := c.greet(&adapter{link: l}, client.WithLegacyProtocolOnly())
	if err != nil {
		l.end(err)
	}
	return s, err
}

func (c *Conn) openChild(l *link) error {
	output := new(tail)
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
		option = client.WithLegacyProtocolOnly()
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
		option = client.WithLegacyProtocolOnly() // the probe may have upset it
		refused = false
	}
	if !refused {
		l.end(err)
		var failure error
		if l, failure = c.open(attach); failure != nil {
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
	hello.Params.ClientInfo = mcp.Implementation{Name: "codemode", Version: c.host.Version}
	if err := json.Unmarshal(a.capabilities(true), &hello.Params.Capabilities); err != nil {
		return nil, err
	}
	server, err := client.NewClient(a, option).Initialize(ctx, hello)
	switch {
	case err == nil:
		return &session{link: a.link, server: server, began: time.Now()}, nil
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

// adapter presents a link to mcp-go's client as its transport. Only the handshake goes this way.
// The library's own transports and calls decode each message several times over, cannot bound a
// child's output, and do not tell a request that was never sent from one that was.
type adapter struct {
	*link
	// failure is our own error for the last message, which the client would reword.
	failure error
	// probeFailure is that for server/discover, and discovered says that the server knew the method.
	probeFailure error
	discovered   bool
}

var _ transport.HTTPConnection = (*adapter)(nil)

func (a *adapter) SendRequest(ctx context.Context, sent transport.JSONRPCRequest) (*transport.JSONRPCResponse, error) {
	params, err := json.Marshal(sent.Params)
	if err != nil {
		return nil, err
	}
	result, err := a.ask(ctx, &request{method: sent.Method, params: params, header: sent.Header})
	a.failure = err
	if sent.Method == string(mcp.MethodServerDiscover) {
		a.discovered, a.probeFailure = a.discovered || err == nil, err
	}
	if fault, ok := errors.AsType[*rpcError](err); ok {
		a.discovered = a.discovered || fault.code == mcp.UNSUPPORTED_PROTOCOL_VERSION
		var data any
		_ = json.Unmarshal([]byte(fault.data), &data) // there may be none
		return transport.NewJSONRPCErrorResponse(sent.ID, fault.code, fault.message, data), nil
	}
	if err != nil {
		return nil, err
	}
	return transport.NewJSONRPCResultResponse(sent.ID, result.Raw), nil
}

func (a *adapter) SendNotification(ctx context.Context, sent mcp.JSONRPCNotification) error {
	a.failure = a.wire.send(ctx, frame(0, sent.Method, nil), nil)
	return a.failure
}

func (a *adapter) SetProtocolVersion(version string) { a.protocol.Store(&version) }

// The link has a life of its own, so the rest of the interface has nothing to do.

func (a *adapter) Start(context.Context) error                          { return nil }
func (a *adapter) Close() error                                         { return nil }
func (a *adapter) SetNotificationHandler(func(mcp.JSONRPCNotification)) {}
func (a *adapter) GetSessionId() string                                 { return "" } //nolint:revive // the interface's spelling

// capabilities says what a server may ask of us, as JSON.
func (l *link) capabilities(canAsk bool) []byte {
	offered := []byte("{")
	if canAsk {
		// Empty means forms in every revision, and servers of 2025-06-18 may reject a "form" member.
		offered = appendMember(offered, "elicitation", []byte("{}"))
	}
	if l.host.Roots != nil {
		offered = appendMember(offered, "roots", []byte(`{"listChanged":true}`))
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
