package pool

import (
	"cmp"
	"errors"
	"time"

	"codemode/proxy/downstream"
	"codemode/proxy/policy"
)

// Where many owners have connections with the same settings, a probe lists the tools once for all,
// so that an owner's process need not start before its first call. A probe serves no call and has no
// sign-in. This file chooses between an owner's own Server and the probe.

// probeOf returns the probe of a Server: the top level's, or one for its tenant's users.
func probeOf(settings *policy.Server, own key) (probe key, ok bool) {
	switch {
	case own.owner.Tenant == policy.TopLevel, !own.owner.Forwarded.IsZero():
		return key{}, false
	case settings.Sharing == policy.EachTenant:
		return key{name: own.name}, true
	}
	return key{owner: policy.Owner{Tenant: own.owner.Tenant}, name: own.name, forUsers: true}, own.owner.User != "" && settings.ListsAlikeForUsers()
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
	// Overdue is set once someone has waited for the server's answer in vain.
	Overdue bool
}

// needsOwnSignIn reports whether a probe failed where an owner's connection may not.
func (k Known) needsOwnSignIn() bool {
	return k.Listing == nil && errors.Is(k.Fault, downstream.ErrLogin)
}

// Known returns what a caller knows of a server's tools. It starts nothing and never waits.
func (p *Pool) Known(settings *policy.Server, caller policy.Owner) Known {
	key := keyOf(settings, caller)
	own := p.find(settings, key).known()
	if probe, ok := probeOf(settings, key); ok && own.Listing == nil {
		if probed := p.find(settings, probe).known(); !probed.needsOwnSignIn() {
			return probed
		}
	}
	return own
}

// Discover sees to it, in the background, that a server's tools become known and stay fresh. For a
// tenant's or a user's own connection that holds only while Discover is called every few minutes.
func (p *Pool) Discover(settings *policy.Server, caller policy.Owner) {
	key := keyOf(settings, caller)
	if probeKey, ok := probeOf(settings, key); ok {
		probe := p.server(settings, probeKey)
		probe.discover()
		own := p.find(settings, key).known()
		if own.Listing == nil && own.Fault == nil && !probe.known().needsOwnSignIn() {
			return
		}
	}
	p.server(settings, key).discover()
}

// ReadCache returns once Known has what the store holds of a server's tools.
func (p *Pool) ReadCache(settings *policy.Server, caller policy.Owner) {
	key := keyOf(settings, caller)
	if probeKey, ok := probeOf(settings, key); ok {
		probe := p.server(settings, probeKey)
		probe.readCache()
		if probe.known().Listing != nil {
			return
		}
	}
	p.server(settings, key).readCache()
}

// StopExpecting marks a server as overdue, here and in the store, unless it has listed its tools.
func (p *Pool) StopExpecting(settings *policy.Server, caller policy.Owner) {
	key := keyOf(settings, caller)
	p.find(settings, key).stopExpecting()
	if probe, ok := probeOf(settings, key); ok {
		p.find(settings, probe).stopExpecting()
	}
}

// Status says how a caller's connection to a server stands. It starts nothing and never waits.
func (p *Pool) Status(settings *policy.Server, caller policy.Owner) downstream.Status {
	key := keyOf(settings, caller)
	own := p.find(settings, key)
	status := own.status()
	if probe, ok := probeOf(settings, key); ok && status.State == downstream.NotStarted && own.known().Listing == nil {
		if probed := p.find(settings, probe).status(); probed.State == downstream.Failed {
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
	known := Known{Listing: s.listing, Cached: s.listing != nil && !s.isLive(), Fault: s.fault, Overdue: s.overdue}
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
	var checked time.Time
	if s.state == listed {
		checked = s.listedAt
	}
	s.mu.Unlock()
	if s.NeedsCaller(fault) {
		return status
	}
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
	status.Checking, status.Checked = listing, checked
	status.Error = s.redactor.Text(status.Error)
	return status
}
