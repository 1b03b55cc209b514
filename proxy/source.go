package proxy

import (
	"cmp"
	"errors"
	"log/slog"
	"sync"
	"time"

	"codemode/proxy/downstream"
)

const (
	// defaultIdle is how long a tenant's own process or session may go unused.
	defaultIdle = 10 * time.Minute
	// maxSpares is how many processes stay up after discovery without having been called.
	maxSpares = 32
)

// errRetired says that the policy changed under a request, which should look its server up again.
var errRetired = errors.New("the server's settings changed, or codemode is stopping")

// source is one connection and what is known of its tools. This file holds the connection's life,
// and discovery.go the listing's.
//
// With tenants, the top-level source of an isolated server is only a probe: it lists the tools once
// for all, so that a tenant's own process need not start before its first call.
type source struct {
	hub *Hub
	id  sourceID
	// entry is from the policy that made the source. Only what id covers may be read from it.
	entry *entry
	// probe stands in for a tenant's source until that has a listing of its own. It may be nil.
	probe *source
	// loaded reads the cached listing, once.
	loaded    func()
	warnOfKey sync.Once

	mu   sync.Mutex
	conn downstream.Conn
	// stopped is closed once the previous connection has ended. It is nil when there was none.
	stopped chan struct{}
	users   int
	used    time.Time
	// called is set when the connection has served more than discovery.
	called, spare, retired bool
	knowledge
}

func newSource(hub *Hub, id sourceID, entry *entry, probe *source) *source {
	s := &source{hub: hub, id: id, entry: entry, probe: probe}
	s.loaded = sync.OnceFunc(s.load)
	return s
}

func (s *source) log() *slog.Logger {
	if s.id.tenant == "" {
		return s.hub.log.With("server", s.id.name)
	}
	return s.hub.log.With("server", s.id.name, "tenant", s.id.tenant)
}

// acquire returns the connection, which stays open until release. discovery marks a use that nobody
// asked for, after which the connection may be dropped.
func (s *source) acquire(discovery bool) (downstream.Conn, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// A tenant's next process must not meet the last one in their folder.
	for s.conn == nil && s.stopped != nil {
		stopped := s.stopped
		s.mu.Unlock()
		<-stopped
		s.mu.Lock()
		if s.stopped == stopped {
			s.stopped = nil
		}
	}
	if s.retired {
		return nil, errRetired
	}
	if s.conn == nil {
		conn, err := s.dial()
		if err != nil {
			return nil, err
		}
		s.conn = conn
	}
	if !discovery {
		s.called = true
		s.markSpare(false)
	}
	s.users++
	return s.conn, nil
}

func (s *source) release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.users--
	s.used = time.Now()
	switch {
	case s.users > 0:
	case s.retired:
		s.stop()
		s.hub.draining.Delete(s)
	case s.called || s.fault != nil: // a failed connection holds the reason, and waits for a sign-in
	case s.listing != nil && !s.live: // a server that announces a change at each start must not be restarted to list again
	case s.id.isolated && s.id.tenant == "":
		s.stop()
	case s.entry.Command != "" && s.markSpare(true) > maxSpares:
		s.stop()
	}
}

// markSpare returns how many spare processes there now are. The mutex is held.
func (s *source) markSpare(spare bool) int32 {
	if s.spare == spare {
		return 0
	}
	if s.spare = spare; spare {
		return s.hub.spares.Add(1)
	}
	return s.hub.spares.Add(-1)
}

// stop ends the connection in the background. The next use makes a new one. The mutex is held.
func (s *source) stop() {
	if s.conn == nil {
		return
	}
	conn, stopped := s.conn, make(chan struct{})
	s.conn, s.stopped, s.live, s.called = nil, stopped, false, false
	s.markSpare(false)
	s.hub.tasks.start(func() {
		defer close(stopped)
		if err := conn.Close(); err != nil {
			s.log().Debug("the server did not end cleanly", "error", err)
		}
	})
}

func (s *source) stopIfIdle() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.id.isolated && s.users == 0 && time.Since(s.used) > cmp.Or(s.entry.Idle, defaultIdle) {
		s.stop()
	}
}

// retire refuses new uses, and ends the connection after the calls in flight or with the hub.
func (s *source) retire() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.retired = true
	s.abandonListing()
	if s.users == 0 {
		s.stop()
		return
	}
	s.hub.draining.Store(s, nil)
}

// close ends the connection under any calls in flight.
func (s *source) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.retired = true
	s.abandonListing()
	s.stop()
}

// connection returns the connection as it stands, or nil.
func (s *source) connection() downstream.Conn {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.conn
}
