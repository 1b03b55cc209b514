package server

import (
	"context"
	"time"

	"codemode/internal/auth"
)

const (
	// announcePause lets the changes of a burst, such as servers that start together, count as one.
	announcePause = 200 * time.Millisecond
	// keyPoll is how soon a key that another process revoked loses its open requests and runs.
	keyPoll = 400 * time.Millisecond
	// idleSweep is how often the endpoints of callers who have left are looked for.
	idleSweep = time.Hour
)

// tend does the upkeep of the endpoints until ctx ends. Without tenants, only events wake it.
func (s *Server) tend(ctx context.Context) {
	sweep := time.NewTicker(idleSweep)
	defer sweep.Stop()
	var announce, checkKeys <-chan time.Time
	keysChecked := time.Now()
	for {
		if checkKeys == nil && s.hasKeyHolders() {
			checkKeys = time.After(keyPoll)
		}
		select {
		case <-ctx.Done():
			return
		case <-s.entered:
		case <-s.changed:
			if announce == nil {
				announce = time.After(announcePause)
			}
		case <-announce:
			announce = nil
			for _, e := range s.evict((*endpoint).idle) {
				go e.announceChanges()
			}
		case now := <-checkKeys:
			checkKeys = nil
			if s.evictEndedKeys(ctx, keysChecked) {
				keysChecked = now
			}
		case <-sweep.C:
			s.evict((*endpoint).idle)
		}
	}
}

// signal wakes the reader of a channel that has room for one, without waiting for it.
func signal(events chan<- struct{}) {
	select {
	case events <- struct{}{}:
	default:
	}
}

// evictEndedKeys ends the open requests and the runs of keys that were revoked or have expired.
// New requests are refused by the check of the key itself. It reports whether the store answered.
func (s *Server) evictEndedKeys(ctx context.Context, since time.Time) bool {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	keys, err := s.app.Auth.EndedSince(ctx, since)
	for _, key := range keys {
		caller := auth.CallerOf(key)
		s.evict(func(e *endpoint) bool { return e.caller == caller })
		s.app.Runtime.CancelAll(caller)
	}
	return err == nil
}
