package pool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"codemode/proxy/policy"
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
	// awayAfter is how long after its last search an owner's servers are no longer started to list their tools.
	awayAfter = 10 * time.Minute
)

// discoveryState is how far the discovery of a server's tools has come. It never moves back.
type discoveryState int

const (
	// unread is before the store has answered.
	unread discoveryState = iota
	// awaited is when the store had no listing for these settings, and the server has not answered.
	awaited
	// settled is when there is nothing to wait for, and yet no word from the server: the listing is
	// from the store, or the server has failed.
	settled
	// listed is once the server has listed its tools.
	listed
)

// discovery is what a Server knows of its tools, and when it will ask again. Server.mu guards it.
type discovery struct {
	state discoveryState
	// listing is the latest one. The server gave it at listedAt, in the connection's epoch listedIn.
	listing  *Listing
	listedAt time.Time
	listedIn int64
	// fault is why the last attempt failed, and failures counts such attempts in a row.
	fault    error
	failures int
	// overdue is set once this process or another has waited for the first listing in vain.
	overdue bool

	// firstWanted and lastWanted are when Discover was called.
	firstWanted, lastWanted time.Time
	// lookedAt is when a search last had the server asked again.
	lookedAt time.Time
	// attempt is the one under way, and plan begins the next.
	attempt *attempt
	plan    *time.Timer
	// postponed is set when the plan fell due while the owner was away.
	postponed bool
}

// attempt is one request for the tools, which everyone who needs them shares.
type attempt struct {
	// hurry lets it go ahead of background discovery, by closing hurried.
	hurry   func()
	hurried chan struct{}
	// done is closed when the other fields are set.
	done    chan struct{}
	epoch   int64
	listing *Listing
	err     error
}

// isLive reports whether the listing is what the current connection last said. The mutex is held.
func (s *Server) isLive() bool {
	return s.state == listed && s.listedIn == s.connection.epoch.Load() && s.ctx.Err() == nil
}

// LiveNow returns what Live would if that needs no wait, and otherwise nil.
func (s *Server) LiveNow() *Listing {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.isLive() {
		return nil
	}
	return s.listing
}

// Live returns the tools that the running server lists, and starts it if need be. A listing that is
// older than maxAge is asked for again.
func (s *Server) Live(ctx context.Context, maxAge time.Duration) (*Listing, error) {
	s.mu.Lock()
	listing, fresh := s.listing, s.isLive() && time.Since(s.listedAt) < maxAge
	s.mu.Unlock()
	if fresh {
		return listing, nil
	}
	// The connection is kept for the call that follows. If there is none, the attempt says why.
	switch _, err := s.Acquire(ctx); {
	case err == nil:
		defer s.Release()
	case errors.Is(err, errAllBusy):
		return nil, err
	}
	return s.list(ctx, true)
}

// Refresh lists the tools again, and starts the server if need be. Without hurry, it takes its turn
// with background discovery.
func (s *Server) Refresh(ctx context.Context, hurry bool) error {
	_, err := s.list(ctx, hurry)
	return err
}

// list waits for an attempt that asked the server after its last announced change.
func (s *Server) list(ctx context.Context, hurry bool) (*Listing, error) {
	epoch := s.connection.epoch.Load()
	for {
		s.mu.Lock()
		a := s.begin()
		s.mu.Unlock()
		if hurry {
			a.hurry()
		}
		select {
		case <-a.done:
		case <-ctx.Done():
			return nil, fmt.Errorf("the server had not listed its tools yet: %w", context.Cause(ctx))
		}
		if a.err != nil || a.epoch >= epoch {
			return a.listing, a.err
		}
	}
}

// discover begins discovery, or takes it up again for an owner who is back.
func (s *Server) discover() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastWanted = time.Now()
	if s.firstWanted.IsZero() {
		s.firstWanted = s.lastWanted
		if s.state < settled {
			s.common.Changed()
		}
		s.common.tasks.Go(s.planFirstAttempt)
	}
	if s.postponed {
		s.begin()
	}
}

func (s *Server) planFirstAttempt() {
	s.readCache()
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.attempt != nil || s.plan != nil: // a call came first
	case s.listing != nil && s.common.TrustCache:
		s.state = max(s.state, settled)
		s.common.Changed()
	case time.Since(s.listedAt) < freshFor:
		s.planAttempt(freshFor - time.Since(s.listedAt))
	default:
		s.begin()
	}
}

// takeCachedListing reads the store. A listing that was made with other settings serves only until
// the server answers, and a first search waits for that.
func (s *Server) takeCachedListing() {
	var cached *Listing
	var listedAt time.Time
	var overdue bool
	probed := s.probe.known().Listing != nil
	if s.problem == nil && s.isCached() {
		var err error
		cached, listedAt, err = s.cache.read(s.ctx)
		if err != nil && s.ctx.Err() == nil {
			s.log.Warn("cannot read the cached tools", "error", err)
		}
		overdue = err == nil && listedAt.IsZero() && s.cache.isOverdue(s.ctx)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.state, s.listing, s.listedAt = settled, cached, listedAt
	s.overdue = s.overdue || overdue
	if listedAt.IsZero() {
		s.state = awaited
	}
	if !probed {
		s.common.Changed()
	}
}

// stopExpecting also answers for a nil Server.
func (s *Server) stopExpecting() {
	if s == nil {
		return
	}
	s.mu.Lock()
	isNews := !s.overdue && s.listedAt.IsZero()
	s.overdue = s.overdue || isNews
	s.mu.Unlock()
	if isNews && s.problem == nil && s.isCached() {
		s.cache.saveOverdue()
	}
}

// begin returns the attempt under way, and starts one if there is none. The mutex is held.
func (s *Server) begin() *attempt {
	if s.attempt == nil {
		a := &attempt{hurried: make(chan struct{}), done: make(chan struct{})}
		a.hurry = sync.OnceFunc(func() { close(a.hurried) })
		s.attempt, s.postponed = a, false
		s.common.tasks.Go(func() { s.run(a) })
	}
	return s.attempt
}

func (s *Server) run(a *attempt) {
	s.readCache()
	leave := s.common.limits.enter(s.ctx, s.spec.Command != "", a.hurried)
	var encoded []byte
	a.listing, encoded, a.err = s.ask(a)
	leave()
	if s.ctx.Err() != nil {
		a.listing, a.err = nil, ErrRetired
	}
	// A failed connection stays, since it holds the reason and waits for a sign-in. So does one that
	// must be asked again, or a server that announces a change at each start would restart for ever.
	if s.record(a) && (s.isProbe() || s.spec.Command != "") {
		s.connection.dismiss(!s.isProbe())
	}
	close(a.done)
	if a.err == nil && a.listing == s.known().Listing && s.isCached() {
		if err := s.cache.save(a.listing, encoded); err != nil {
			s.log.Warn("cannot cache the server's tools", "error", err)
		}
	}
}

// isCached reports whether the store keeps this Server's listing. Where a probe can list the server,
// an owner's list differs only by what its session has changed, which no later start will see.
func (s *Server) isCached() bool { return !s.forwards() && s.probe.known().Listing == nil }

// ask returns the server's listing and its JSON.
func (s *Server) ask(a *attempt) (*Listing, []byte, error) {
	ctx, cancel := context.WithTimeout(s.ctx, listTimeout)
	defer cancel()
	conn, err := s.connection.acquire(ctx, listing)
	if err != nil {
		return nil, nil, err
	}
	defer s.connection.release()
	a.epoch = s.connection.epoch.Load()
	answer, err := conn.List(ctx)
	if err != nil {
		return nil, nil, err
	}
	return s.common.listings.adopt(s.settings.Name, answer, s.known().Listing, s.redactor)
}

// record takes in an attempt's outcome, plans the next, and reports whether the tools are up to date.
func (s *Server) record(a *attempt) (upToDate bool) {
	probed := s.probe.known().Listing
	s.mu.Lock()
	defer s.mu.Unlock()
	// Changed is called under the mutex, so that whoever has seen the new list gets a catalog with it.
	// It wakes every caller, so a user's first list counts only if it differs from the probe's.
	wasPending := s.state < settled && probed == nil
	if wasPending || fmt.Sprint(s.fault) != fmt.Sprint(a.err) || a.err == nil && a.listing != cmp.Or(s.listing, probed) {
		s.common.Changed()
	}
	s.attempt, s.fault = nil, a.err
	if a.err != nil {
		if s.failures == 0 && s.ctx.Err() == nil && !s.NeedsCaller(a.err) && !s.awaitsUser(a.err) {
			s.log.Warn("cannot list the server's tools", "error", a.err)
		}
		s.state = max(s.state, settled)
		pause := min(firstRetry<<min(s.failures, 10), lastRetry)
		if s.awaitsUser(a.err) {
			pause = lastRetry
		}
		s.planAttempt(pause)
		s.failures++
		return false
	}
	s.state, s.failures = listed, 0
	s.listing, s.listedAt, s.listedIn = a.listing, time.Now(), a.epoch
	if !s.isLive() {
		s.planAttempt(relistPause)
		return false
	}
	s.planAttempt(freshFor)
	return true
}

// toolsChanged is the connection's word that the tools may differ.
func (s *Server) toolsChanged() {
	s.connection.epoch.Add(1)
	connected := s.connection.current() != nil
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.attempt == nil && connected {
		s.planAttempt(relistPause - time.Since(s.listedAt))
	}
}

// planAttempt replaces the plan for the next attempt. The mutex is held.
func (s *Server) planAttempt(after time.Duration) {
	s.cancelPlan()
	if s.ctx.Err() == nil {
		s.plan = time.AfterFunc(after, s.beginPlanned)
	}
}

func (s *Server) cancelPlan() {
	if s.plan != nil {
		s.plan.Stop()
	}
}

// beginPlanned begins an attempt, unless that would start a server for an owner who is away.
func (s *Server) beginPlanned() {
	connected := s.connection.current() != nil
	s.mu.Lock()
	defer s.mu.Unlock()
	away := s.owner != policy.Owner{} && time.Since(s.lastWanted) > awayAfter
	switch {
	case s.ctx.Err() != nil:
	case away && (!connected || s.fault != nil):
		s.postponed = true
	default:
		s.begin()
	}
}
