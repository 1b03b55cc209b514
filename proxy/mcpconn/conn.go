// Package mcpconn connects to one MCP server, over stdio or HTTP, and keeps that connection well.
//
// A Conn holds at most one session and replaces it when it is over. A session is a link, which
// matches JSON-RPC answers to requests, on a wire, which is one of the three transports.
package mcpconn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"codemode/proxy/downstream"
	"codemode/proxy/internal/remote"
)

// A child that keeps failing is restarted after a pause that doubles each time.
const (
	freeRestarts = 3
	firstPause   = 250 * time.Millisecond
	longestPause = 30 * time.Second
	// bearablePause is waited out. During a longer one, calls fail at once.
	bearablePause = 2 * time.Second
)

// Conn is a downstream.Conn to an MCP server.
type Conn struct {
	spec   downstream.Spec
	host   downstream.Host
	timing timing
	// For a server with a URL, there is either an endpoint or the reason why not.
	endpoint *endpoint
	broken   error

	ctx        context.Context
	cancel     context.CancelCauseFunc
	background sync.WaitGroup

	output atomic.Pointer[tail]
	// demands are those of the last List.
	demands atomic.Pointer[demands]

	// What worked last time. Only the one start in progress uses these.
	protocol string
	sse      bool

	mu       sync.Mutex
	session  *session
	starting *start
	// doubted is a session that may be lost. It comes back if the start in progress fails.
	doubted *session
	tried   bool
	failure error
	// stopCallback frees the port on which the last sign-in waits for the browser.
	stopCallback func()
	// strikes counts the failed starts and early deaths in a row, and lastStrike dates the last.
	strikes    int
	lastStrike time.Time
}

var _ downstream.Conn = (*Conn)(nil)

// start is one attempt to connect, shared by all who wait for it.
type start struct {
	done    chan struct{}
	session *session
	err     error
}

// New returns a connection that starts when it is first used.
func New(spec downstream.Spec, host downstream.Host) *Conn {
	host.Logger = cmp.Or(host.Logger, slog.New(slog.DiscardHandler))
	if host.Changed == nil {
		host.Changed = func() {}
	}
	c := &Conn{spec: spec, host: host, timing: defaultTiming(), protocol: host.Protocol, sse: spec.SSE}
	c.demands.Store(new(demands))
	c.ctx, c.cancel = context.WithCancelCause(context.Background())
	if spec.Command == "" {
		c.host.Roots = nil // local paths are no business of a remote server
		c.endpoint, c.broken = newEndpoint(spec, host, c.signedIn)
	}
	return c
}

// with runs use on a session. If that session turns out to be over, it runs use once more on a new
// one: always if the request never arrived, and otherwise only if it has no effects.
// Announce asks for Host.Changed after a restart, which a listing has no need of.
func (c *Conn) with(ctx context.Context, effects, announce bool, use func(*session) error) error {
	for again := true; ; again = false {
		s, err := c.current(ctx, announce)
		if err != nil {
			return notSent(err)
		}
		err = use(s)
		repeatable := !effects && errors.Is(err, errDropped)
		switch {
		case errors.Is(err, errGone):
			c.retire(s)
			repeatable = true
		case err != nil && again && c.renewIfLost(ctx, s, err):
			repeatable = !effects || errors.Is(err, downstream.ErrNotSent)
			err = fmt.Errorf("%w; the server had lost its session, and the next call uses a new one", err)
		}
		if !again || !repeatable {
			c.record(s, err)
			return err
		}
	}
}

// record keeps the status true while a session with an unreachable server lasts.
func (c *Conn) record(s *session, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.session == s && (err == nil || errors.Is(err, errUnreachable) || errors.Is(err, downstream.ErrLogin)) {
		c.failure = err
	}
}

// current returns the session, and starts one if need be.
func (c *Conn) current(ctx context.Context, announce bool) (*session, error) {
	c.mu.Lock()
	c.noticeEnd()
	s := c.session
	var err error
	if s == nil && c.starting == nil {
		err = c.begin(announce && c.tried)
	}
	attempt := c.starting
	c.mu.Unlock()
	if s != nil || err != nil {
		return s, err
	}
	select {
	case <-attempt.done:
		return attempt.session, attempt.err
	case <-ctx.Done():
		return nil, fmt.Errorf("the server is still starting: %w", context.Cause(ctx))
	}
}

// begin starts to connect. The attempt outlives its first caller, since a slow server would
// otherwise never get far enough for the next. The mutex must be held.
func (c *Conn) begin(announce bool) error {
	if c.ctx.Err() != nil {
		return errClosed
	}
	var pause time.Duration
	if c.spec.Command != "" && c.strikes >= freeRestarts {
		pause = min(firstPause<<min(c.strikes-freeRestarts, 10), longestPause) - time.Since(c.lastStrike)
	}
	if pause > bearablePause {
		return fmt.Errorf("the server failed %d times in a row and can be started again in %v: %w",
			c.strikes, pause.Round(time.Second), c.failure)
	}
	attempt := &start{done: make(chan struct{}), err: errClosed}
	c.starting, c.tried = attempt, true
	c.background.Go(func() {
		defer close(attempt.done)
		if remote.Pause(c.ctx, pause) == nil {
			attempt.session, attempt.err = c.connect()
		}
		if attempt.err == nil {
			c.protocol = attempt.session.version()
			c.listen(attempt.session)
			if auth, err := c.oauth(); err == nil {
				auth.Accepted()
			}
		}
		c.finish(attempt)
		if attempt.err == nil && announce {
			c.host.Changed()
		}
	})
	return nil
}

func (c *Conn) finish(attempt *start) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.starting, c.session, c.failure = nil, attempt.session, attempt.err
	if c.doubted != nil && attempt.err != nil {
		c.session = c.doubted
	} else if c.doubted != nil {
		c.doubted.retire()
	}
	c.doubted = nil
	if attempt.err != nil {
		c.strikes, c.lastStrike = c.strikes+1, time.Now()
		return
	}
	context.AfterFunc(attempt.session.ctx, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.noticeEnd()
	})
}

// noticeEnd lets go of a session that has ended. The mutex must be held.
func (c *Conn) noticeEnd() {
	s := c.session
	if s == nil || s.ctx.Err() == nil {
		return
	}
	if s.used.Load() || time.Since(s.began) > longestPause {
		c.strikes = 0
	}
	c.session, c.failure = nil, context.Cause(s.ctx)
	c.strikes, c.lastStrike = c.strikes+1, time.Now()
	if c.ctx.Err() == nil {
		c.host.Logger.Info("the connection ended, and is made again when next needed", "reason", c.failure)
	}
}

// retire replaces a session that the server no longer knows, however many callers find that out.
func (c *Conn) retire(s *session) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.noticeEnd()
	if c.session == s {
		c.session = nil
	}
	s.retire()
}

// RootsChanged tells a running stdio server that Host.Roots now answers differently. It never waits.
func (c *Conn) RootsChanged() {
	c.mu.Lock()
	s, attempt := c.session, c.starting
	c.mu.Unlock()
	if c.host.Roots == nil || s == nil && attempt == nil {
		return
	}
	go func() {
		if s == nil {
			<-attempt.done
			s = attempt.session
		}
		if s != nil && !s.modern() { // a newer server asks anew whenever it needs them
			s.tell(frame(0, mcp.MethodNotificationRootsListChanged, nil))
		}
	}()
}

// Status describes the connection without touching it.
func (c *Conn) Status() downstream.Status {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.noticeEnd()
	status := downstream.Status{State: downstream.NotStarted, Authorization: downstream.AuthNotNeeded, Stderr: c.output.Load().String()}
	switch {
	case c.starting != nil:
		status.State = downstream.Starting
	case c.failure != nil:
		status.State, status.Error = downstream.Failed, c.failure.Error()
	case c.session != nil:
		status.State = downstream.Connected
	}
	if auth, err := c.oauth(); err == nil {
		status.Authorization = auth.Status()
	} else if r, ok := errors.AsType[*refusal](c.failure); ok && r.status == http.StatusUnauthorized {
		status.Authorization = downstream.AuthMissing
	}
	return status
}

// Close ends the session, or the process with all that it started, and waits for that.
func (c *Conn) Close() error {
	c.mu.Lock()
	c.cancel(errClosed)
	c.mu.Unlock()
	c.background.Wait()
	if c.endpoint != nil {
		c.endpoint.close()
	}
	return nil
}
