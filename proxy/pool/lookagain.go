package pool

import (
	"time"

	"codemode/proxy/policy"
)

// A search makes a server list its tools again at most once in lookPause, or in startPause if that
// means starting its process.
const lookPause, startPause = time.Minute, 15 * time.Minute

// Doubt is why a search may not trust a listing.
type Doubt struct {
	// Since is when the search began. A later listing is not doubted.
	Since time.Time
	// Missed is set when the search found nothing good. Without it, only a listing whose ttlMs is over is doubted.
	Missed bool
}

// LookAgain asks an MCP server for the listing that Known gives, unless it was asked a short while
// ago. The channel is closed once Known has the answer, and is nil if the server is not asked.
func (p *Pool) LookAgain(settings *policy.Server, caller policy.Owner, doubt Doubt) <-chan struct{} {
	key := keyOf(settings, caller)
	s := p.find(settings, key)
	if s != nil && s.awaitsUser(s.known().Fault) && !doubt.Missed {
		return s.lookForSignIn()
	}
	if probe, ok := probeOf(settings, key); ok && s.known().Listing == nil {
		s = p.find(settings, probe)
	}
	if s == nil || s.spec.Command == "" && s.spec.URL == "" {
		return nil
	}
	connected := s.connection.current() != nil
	pause := lookPause
	if !connected && s.spec.Command != "" {
		pause = startPause
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.listing == nil, s.fault != nil: // Discovery is at work on these.
		return nil
	case s.listedAt.After(doubt.Since), time.Since(s.lookedAt) < pause, s.common.TrustCache && !connected:
		return nil
	case !doubt.Missed && !s.expired(connected):
		return nil
	}
	s.lookedAt = time.Now()
	return s.begin().done
}

// expired reports whether the listing has outlived its ttlMs. The mutex is held.
func (s *Server) expired(connected bool) bool {
	ttl, age := s.listing.TTLMs, time.Since(s.listedAt)
	if ttl == nil {
		return false
	}
	// Many SDKs say zero unless they are told otherwise, which is no reason to start a server.
	if *ttl <= 0 {
		return connected && age >= lookPause
	}
	return age.Milliseconds() >= *ttl
}
