package pool

import (
	"cmp"
	"errors"
	"time"

	"codemode/proxy/downstream"
	"codemode/proxy/policy"
)

// Where each tenant has a connection with the same settings, the top level's Server is a probe: it
// lists the tools once for all, so that a tenant's process need not start before its first call.
// This file chooses between a tenant's own Server and the probe.

func hasProbe(settings *policy.Server, tenant string) bool {
	return settings.Sharing == policy.EachTenant && tenant != policy.TopLevel
}

// Known is what is known of a server's tools at one moment.
type Known struct {
	// Listing is the latest one, from the server or the store, or nil. Cached is set unless the
	// running server has confirmed it.
	Listing *Listing
	Cached  bool
	// Fault is why the last attempt to list the tools failed.
	Fault error
	// Pending is set until the store has answered, and the server too if it must.
	Pending bool
	// Grace is until when that answer is worth any search's wait, and not only the first one's.
	Grace time.Time
}

// needsOwnSignIn reports whether a probe failed where a tenant's own connection may not.
func (k Known) needsOwnSignIn() bool {
	return k.Listing == nil && errors.Is(k.Fault, downstream.ErrLogin)
}

// Known returns what a tenant knows of a server's tools. It starts nothing and never waits.
func (p *Pool) Known(settings *policy.Server, tenant string) Known {
	own := p.find(settings, tenant).known()
	if own.Listing == nil && hasProbe(settings, tenant) {
		if probed := p.find(settings, policy.TopLevel).known(); !probed.needsOwnSignIn() {
			return probed
		}
	}
	return own
}

// Discover sees to it, in the background, that a server's tools become known and stay fresh. For a
// tenant's own connection that holds only while Discover is called every few minutes.
func (p *Pool) Discover(settings *policy.Server, tenant string) {
	if hasProbe(settings, tenant) {
		probe := p.Server(settings, policy.TopLevel)
		probe.discover()
		own := p.find(settings, tenant).known()
		if own.Listing == nil && own.Fault == nil && !probe.known().needsOwnSignIn() {
			return
		}
	}
	p.Server(settings, tenant).discover()
}

// ReadCache returns once Known has what the store holds of a server's tools.
func (p *Pool) ReadCache(settings *policy.Server, tenant string) {
	if hasProbe(settings, tenant) {
		probe := p.Server(settings, policy.TopLevel)
		probe.readCache()
		if probe.known().Listing != nil {
			return
		}
	}
	p.Server(settings, tenant).readCache()
}

// Status says how a tenant's connection to a server stands. It starts nothing and never waits.
func (p *Pool) Status(settings *policy.Server, tenant string) downstream.Status {
	own := p.find(settings, tenant)
	status := own.status()
	if status.State == downstream.NotStarted && hasProbe(settings, tenant) && own.known().Listing == nil {
		if probed := p.find(settings, policy.TopLevel).status(); probed.State == downstream.Failed {
			status = probed
		}
	}
	if settings.Problem != "" && !settings.Disabled {
		status.State, status.Error = downstream.Failed, settings.Problem
	}
	return status
}

// known also answers for a nil Server, which is one that nobody has needed yet.
func (s *Server) known() Known {
	if s == nil {
		return Known{Pending: true}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	known := Known{Listing: s.listing, Cached: s.listing != nil && !s.isLive(), Fault: s.fault}
	switch s.state {
	case unread:
		known.Pending, known.Grace = true, s.firstWanted.Add(cacheGrace)
	case awaited:
		known.Pending, known.Grace = true, s.firstWanted.Add(listGrace)
	}
	return known
}

// status also answers for a nil Server.
func (s *Server) status() downstream.Status {
	status := downstream.Status{State: downstream.NotStarted, Authorization: downstream.AuthNotNeeded}
	if s == nil {
		return status
	}
	s.mu.Lock()
	fault, listing := s.fault, s.attempt != nil
	s.mu.Unlock()
	if conn := s.connection.current(); conn != nil {
		reported := conn.Status()
		reported.Authorization = cmp.Or(reported.Authorization, status.Authorization)
		status = reported
	} else if listing {
		status.State = downstream.Starting
	}
	if fault != nil {
		status.State, status.Error = downstream.Failed, cmp.Or(status.Error, fault.Error())
	}
	if errors.Is(fault, downstream.ErrLogin) {
		status.Authorization = downstream.AuthMissing
	}
	return status
}
