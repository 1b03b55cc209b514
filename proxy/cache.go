package proxy

import (
	"context"
	"time"

	"github.com/go-json-experiment/json"

	"codemode/proxy/downstream"
)

// load reads the cached listing. One that was made with other settings serves only until the server
// answers, and a first search waits for that.
func (s *source) load() {
	stored, cached, err := s.readCache()
	if err != nil && s.hub.ctx.Err() == nil {
		s.log().Warn("cannot read the cached tools", "error", err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if cached != nil {
		s.listing, s.saved = cached, cached
		if stored.Settings == s.id.settings && stored.Listed.Before(time.Now()) {
			s.listed, s.stored, s.settled = stored.Listed, stored.Listed, true
		}
	}
	s.read = true
	s.hub.changed()
}

func (s *source) readCache() (*StoredListing, *listing, error) {
	if s.entry.Problem != "" || s.standIn() != nil {
		return nil, nil, nil
	}
	s.hub.turns.reads <- struct{}{}
	defer func() { <-s.hub.turns.reads }()
	ctx, cancel := context.WithTimeout(s.hub.ctx, storeTimeout)
	defer cancel()
	stored, err := s.hub.store.Listing(ctx, s.id.tenant, s.entry.identity)
	if stored == nil {
		return nil, nil, err
	}
	cached, err := s.hub.listings.share(stored.JSON, func() (*listing, error) {
		var listed downstream.Listing
		err := json.Unmarshal(stored.JSON, &listed, downstream.Lenient())
		return newListing(listed), err
	})
	return stored, cached, err
}

// save caches a listing. Where a probe can list the server, a tenant's own list holds only what its
// session has changed, which no later start will see.
func (s *source) save(listed *listing, encoded []byte) {
	if s.standIn() != nil {
		return
	}
	s.hub.turns.writes.Lock()
	defer s.hub.turns.writes.Unlock()
	s.mu.Lock()
	needless := s.listing != listed || s.saved == listed && time.Since(s.stored) < freshFor/2
	s.mu.Unlock()
	if needless {
		return
	}
	ctx, cancel := storeContext()
	defer cancel()
	stored := StoredListing{Settings: s.id.settings, Listed: time.Now(), JSON: encoded}
	if err := s.hub.store.SaveListing(ctx, s.id.tenant, s.entry.identity, stored); err != nil {
		s.log().Warn("cannot cache the server's tools", "error", err)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.saved, s.stored = listed, stored.Listed
}
