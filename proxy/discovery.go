package proxy

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"codemode/proxy/downstream"
)

const (
	// freshFor is how long a listing serves before the server is asked again.
	freshFor = 24 * time.Hour
	// listTimeout is generous, since a first start may install the server.
	listTimeout = 2 * time.Minute
	// A failed discovery is tried again after firstRetry, and then after twice as long each time.
	firstRetry, lastRetry = time.Second, 5 * time.Minute
	// relistPause keeps a server that announces changes without end from keeping us busy.
	relistPause = 250 * time.Millisecond
	// A server that a reload has just added gets so long for its cached or its own list to show in a search.
	cacheGrace, listGrace = time.Second, 200 * time.Millisecond
)

// knowledge is what a source knows of its tools. The source's mutex guards it.
type knowledge struct {
	// listing is the latest one, from the server or the store, and saved is the store's.
	listing, saved *listing
	// listed is when the server last gave it, and stored when the store last got it.
	listed, stored time.Time
	// live is set while listing is what the current connection last said.
	live bool
	// wanted is when discovery was first asked for, and read is set once the store has answered.
	wanted time.Time
	read   bool
	// settled is set when a search has nothing to wait for.
	settled bool
	// fault is why the last attempt failed, and failures counts such attempts in a row.
	fault    error
	failures int
	// announced counts the server's announcements of change.
	announced int
	attempt   *attempt
	timer     *time.Timer
}

// attempt is one request for the tools, which everyone who needs them shares.
type attempt struct {
	announced int
	// urge lets it go ahead of background discovery.
	urge   func()
	cancel context.CancelFunc
	done   chan struct{}
	// listing and err are set when done is closed.
	listing *listing
	err     error
}

// sight is a server as search sees it.
type sight struct {
	listing *listing
	fault   error
	// pending is set until the store has answered, and the server too if it must.
	pending bool
	// soon is until when the answer is worth any search's wait, and not only the first one's.
	soon time.Time
}

// sight starts discovery if it has not begun, and never waits.
func (s *source) sight() sight {
	if s.probe != nil && s.latest() == nil {
		// A server that wants a sign-in can only be listed with the tenant's own.
		if probed := s.probe.sight(); probed.listing != nil || !errors.Is(probed.fault, downstream.ErrLogin) {
			return probed
		}
	}
	s.want()
	s.mu.Lock()
	defer s.mu.Unlock()
	own := sight{listing: s.listing, fault: s.fault, pending: !s.settled}
	if !s.read {
		own.soon = s.wanted.Add(cacheGrace)
	} else if own.pending {
		own.soon = s.wanted.Add(listGrace)
	}
	return own
}

// want makes sure that the tools become known, and stay fresh.
func (s *source) want() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.wanted.IsZero() {
		return
	}
	s.wanted = time.Now()
	s.hub.tasks.start(func() {
		s.loaded()
		s.mu.Lock()
		defer s.mu.Unlock()
		switch {
		case s.attempt != nil || s.timer != nil:
		case s.listing != nil && s.hub.options.TrustCache:
			s.settled = true
			s.hub.changed()
		case time.Since(s.listed) < freshFor:
			s.schedule(freshFor - time.Since(s.listed))
		default:
			s.begin()
		}
	})
}

// current returns the live listing, starting the server if need be. One older than maxAge is
// asked for again.
func (s *source) current(ctx context.Context, maxAge time.Duration) (*listing, error) {
	s.mu.Lock()
	if listing := s.listing; s.live && !s.retired && time.Since(s.listed) < maxAge {
		s.mu.Unlock()
		return listing, nil
	}
	s.called = true
	a := s.begin()
	s.mu.Unlock()
	a.urge()
	return a.wait(ctx)
}

// refresh asks for the tools when background discovery has room.
func (s *source) refresh() *attempt {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.begin()
}

func (a *attempt) wait(ctx context.Context) (*listing, error) {
	select {
	case <-a.done:
		return a.listing, a.err
	case <-ctx.Done():
		return nil, fmt.Errorf("the server had not listed its tools yet: %w", context.Cause(ctx))
	}
}

// begin returns an attempt that began after the last announced change. The mutex is held.
func (s *source) begin() *attempt {
	previous := s.attempt
	if previous != nil && previous.announced == s.announced {
		return previous
	}
	ctx, cancel := context.WithCancel(s.hub.ctx)
	urgent := make(chan struct{})
	a := &attempt{announced: s.announced, cancel: cancel, done: make(chan struct{}), urge: sync.OnceFunc(func() { close(urgent) })}
	s.attempt = a
	s.hub.tasks.start(func() {
		defer cancel()
		if previous != nil {
			defer context.AfterFunc(ctx, previous.cancel)()
			previous.urge()
			<-previous.done
		}
		s.loaded()
		s.run(ctx, a, urgent)
	})
	return a
}

func (s *source) run(ctx context.Context, a *attempt, urgent <-chan struct{}) {
	turnstile := s.hub.turns.requests
	if s.entry.Command != "" {
		turnstile = s.hub.turns.processes
	}
	leave := turnstile.enter(ctx, urgent)
	var encoded []byte
	conn, err := s.acquire(true)
	if err == nil {
		a.listing, encoded, err = s.list(ctx, conn)
	}
	leave()
	if a.err = err; ctx.Err() != nil {
		a.listing, a.err = nil, errRetired
	}
	s.record(a)
	if conn != nil {
		s.release()
	}
	close(a.done)
	if a.err == nil {
		s.save(a.listing, encoded)
	}
}

func (s *source) list(ctx context.Context, conn downstream.Conn) (*listing, []byte, error) {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	listed, err := conn.List(ctx)
	if err != nil {
		return nil, nil, err
	}
	s.mu.Lock()
	previous := s.listing
	s.mu.Unlock()
	return s.hub.adopt(s.id.name, listed, previous)
}

// record takes in an attempt's outcome and plans the next.
func (s *source) record(a *attempt) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.attempt == a {
		s.attempt = nil
	}
	// Told under the mutex, so that whoever has seen the new list gets a catalog with it.
	if !s.settled || fmt.Sprint(s.fault) != fmt.Sprint(a.err) || a.err == nil && a.listing != s.listing {
		s.hub.changed()
	}
	if s.settled, s.fault = true, a.err; a.err != nil {
		if s.failures == 0 && !s.retired {
			s.log().Warn("cannot list the server's tools", "error", a.err)
		}
		s.schedule(min(firstRetry<<min(s.failures, 10), lastRetry))
		s.failures++
		return
	}
	s.listing, s.listed, s.failures = a.listing, time.Now(), 0
	if s.live = a.announced == s.announced; s.live {
		s.schedule(freshFor)
	} else {
		s.schedule(relistPause)
	}
}

// toolsChanged is the connection's word that the tools may differ.
func (s *source) toolsChanged() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.announced++
	s.live = false
	if s.attempt == nil && s.conn != nil {
		s.schedule(relistPause - time.Since(s.listed))
	}
}

// schedule replaces the plan for the next attempt. The mutex is held.
func (s *source) schedule(after time.Duration) {
	if s.timer != nil {
		s.timer.Stop()
	}
	if !s.retired {
		s.timer = time.AfterFunc(after, s.due)
	}
}

// due begins a planned attempt, unless that would start a server for a tenant who is away.
func (s *source) due() {
	away := s.id.tenant != "" && time.Since(time.Unix(s.hub.tenant(s.id.tenant).seen.Load(), 0)) > defaultIdle
	s.mu.Lock()
	defer s.mu.Unlock()
	if away && (s.conn == nil || s.fault != nil) {
		s.schedule(10 * time.Second)
	} else if !s.retired {
		s.begin()
	}
}

// abandonListing gives up the attempt under way and those planned. The mutex is held.
func (s *source) abandonListing() {
	if s.timer != nil {
		s.timer.Stop()
	}
	if s.attempt != nil {
		s.attempt.cancel()
	}
}
