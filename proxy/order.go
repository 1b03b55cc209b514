package proxy

import (
	"context"

	"codemode/proxy/policy"
)

// Order says how a call may overlap with the other calls that its run makes to the same server.
type Order = policy.Order

// PeekOrder returns the name of a call's server, which is the real one if it exists, and the call's Order.
// It never waits, so the Order is known only while the running server's list has the tool.
func (v *View) PeekOrder(call Call) (server string, order Order, known bool) {
	s := v.scope()
	server, ok := s.spellings.Resolve(call.Server)
	if !ok {
		return call.Server, Order{}, false
	}
	srv := s.byName[server]
	listing := srv.running().LiveNow()
	if listing == nil {
		return server, Order{}, false
	}
	var r *route
	switch tools := srv.allowed(listing, &srv.called); {
	case tools == nil:
	case call.Read:
		r = s.readRoute(srv, tools)
	default:
		r = s.toolRoute(srv, tools, call.Tool)
	}
	if r == nil {
		return server, Order{}, false
	}
	return server, r.order, true
}

// FindOrder returns a call's Order, and starts its server if need be. The error is one that Call would give.
func (v *View) FindOrder(ctx context.Context, call Call) (Order, error) {
	return underPolicy(v, func(s *scope) (Order, error) {
		r, err := s.route(ctx, call)
		if err != nil {
			return Order{}, err
		}
		return r.order, nil
	})
}

// HasScripts reports whether the tools of a server, in any spelling, are saved scripts.
func (v *View) HasScripts(server string) bool {
	s := v.scope()
	name, ok := s.spellings.Resolve(server)
	return ok && s.byName[name].Scripts != ""
}
