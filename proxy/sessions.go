package proxy

import "sync"

// sessions remembers which process or HTTP session of each server an owner's callers last used.
type sessions struct {
	mu   sync.Mutex
	last map[sessionKey]uint64
}

type sessionKey struct{ caller, server string }

// use notes a session, and reports whether it replaces one that the caller has used. Sessions are
// numbered in order, so a late call on an old one changes nothing.
func (s *sessions) use(key sessionKey, session uint64) (replaces bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	last, used := s.last[key]
	if s.last == nil {
		s.last = map[sessionKey]uint64{}
	}
	s.last[key] = max(last, session)
	return used && session > last
}

// watchRestarts returns a call's downstream.Call.OnSession.
func (s *scope) watchRestarts(caller Caller, r *route, call Call) func(uint64) {
	return func(session uint64) {
		if s.history.sessions.use(sessionKey{caller.ID, r.server.Name}, session) && call.Restarted != nil {
			call.Restarted(r.server.Name)
		}
	}
}
