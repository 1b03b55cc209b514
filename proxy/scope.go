package proxy

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"codemode/catalog"
	"codemode/catalog/texts"
	"codemode/proxy/policy"
	"codemode/proxy/pool"
	"codemode/proxy/redact"
)

// scope is what exists under one policy for the callers who have the same rights, are the same user
// or none, and forward the same headers.
type scope struct {
	*services
	generation *generation
	rights     *policy.Rights
	owner      Owner
	history    *history
	waits      *waits
	// forwardedSecrets knows only the values of owner.Forwarded.
	forwardedSecrets *redact.Redactor
	// servers is sorted by name.
	servers   []*server
	byName    map[string]*server
	spellings *catalog.Names

	// discovered is the count of changes at which discover last ran, and discoveredAt its Unix time.
	discovered   atomic.Uint64
	discoveredAt atomic.Int64
	building     sync.Mutex
	lastCatalog  atomic.Pointer[scopeCatalog]
}

// server is one of a scope's servers.
type server struct {
	*policy.Access
	running func() *pool.Server
	// searched and called remember the tools of the listing that search and calls last used. The two
	// differ while search goes by the probe's listing, or the store's.
	searched, called atomic.Pointer[allowedTools]
}

// allowedTools is the part of one listing that a scope may use.
type allowedTools struct {
	*pool.ToolSet
	listing *pool.Listing
	// routes holds a *route for each spelling that has reached a tool, and for readKey.
	routes sync.Map
}

type scopeKey struct {
	rights    *policy.Rights
	user      string
	forwarded Forwarded
}

// scope returns what exists for a caller now. For an unknown tenant that is nothing.
func (h *Hub) scope(caller Caller, forwarded Forwarded) *scope {
	s := h.findScope(caller, forwarded)
	if s.history.daysAway.Load() != 0 {
		s.history.daysAway.Store(0)
	}
	return s
}

func (h *Hub) findScope(caller Caller, forwarded Forwarded) *scope {
	g := h.generation()
	key := scopeKey{g.policy.RightsOf(caller), caller.User, forwarded}
	if !forwarded.IsZero() {
		s, ok := g.forwardingScopes.get(key)
		if !ok {
			s = h.newScope(g, key)
			g.forwardingScopes.put(key, s)
		}
		return s
	}
	found, ok := g.scopes.Load(key)
	if !ok {
		found, _ = g.scopes.LoadOrStore(key, h.newScope(g, key))
	}
	return found.(*scope)
}

func (h *Hub) newScope(g *generation, key scopeKey) *scope {
	owner := Owner{Tenant: key.rights.Tenant, User: key.user, Forwarded: key.forwarded}
	s := &scope{services: h.services, generation: g, rights: key.rights, owner: owner, history: h.historyOf(owner), byName: map[string]*server{}}
	s.waits, s.forwardedSecrets = &s.history.waits, new(redact.Redactor)
	if !key.forwarded.IsZero() {
		s.waits = new(waits) // New values have sessions of their own, which must list their tools.
		s.forwardedSecrets.Add(key.forwarded.Secrets()...)
	}
	var names []string
	for _, access := range key.rights.Servers {
		srv := &server{Access: access, running: func() *pool.Server { return h.pool.Server(access.Server, owner) }}
		if access.ForwardHeaders == nil { // The pool drops the sessions of old values, so those are looked up each time.
			srv.running = sync.OnceValue(srv.running)
		}
		s.byName[access.Name] = srv
		s.servers = append(s.servers, srv)
		names = append(names, access.Name)
	}
	spellings, ok := g.spellings.Load(key.rights)
	if !ok {
		spellings, _ = g.spellings.LoadOrStore(key.rights, catalog.NewServerNames(names))
	}
	s.spellings = spellings.(*catalog.Names)
	return s
}

func (s *scope) outdated() bool { return s.generation.replaced.Load() }

func (s *scope) known(srv *server) pool.Known { return s.pool.Known(srv.Server, s.owner) }

// allowed returns what the scope may use of a listing, or nil if the server then does not exist for
// it. last remembers the answer.
func (srv *server) allowed(listing *pool.Listing, last *atomic.Pointer[allowedTools]) *allowedTools {
	tools := last.Load()
	if tools == nil || tools.listing != listing {
		tools = &allowedTools{ToolSet: listing.All, listing: listing}
		forbidden := func(tool *catalog.Tool) bool { return !srv.Allows(tool) }
		if slices.ContainsFunc(listing.Tools, forbidden) {
			kept := slices.DeleteFunc(slices.Clone(listing.Tools), forbidden)
			tools.ToolSet = pool.NewToolSet(slices.Clone(kept)) // the copy lets go of the longer array
		}
		last.Store(tools)
	}
	if len(tools.Tools) == 0 && !srv.ExistsWithoutTools() {
		return nil
	}
	return tools
}

// exists reports whether a server is, or may yet turn out to be, one of the scope's.
func (s *scope) exists(srv *server) bool {
	if srv.ExistsWithoutTools() {
		return true
	}
	known := s.known(srv)
	if known.Listing != nil {
		return srv.allowed(known.Listing, &srv.searched) != nil
	}
	return srv.Named() || known.Fault == nil || s.curedBySignIn(srv, known.Fault)
}

const anyAge time.Duration = math.MaxInt64

// live returns the server that a call names and its allowed tools as the running server lists them.
func (s *scope) live(ctx context.Context, call Call, maxAge time.Duration) (*server, *allowedTools, error) {
	name, ok := s.spellings.Resolve(call.Server)
	if !ok {
		return nil, nil, s.unknownServer(ctx, call)
	}
	srv := s.byName[name]
	if err := s.checkForwarded(srv); err != nil {
		return nil, nil, err
	}
	listing, err := srv.running().Live(ctx, maxAge)
	switch {
	case s.outdated():
		return nil, nil, s.unsent(srv, pool.ErrRetired)
	case errors.Is(err, pool.ErrRetired):
		return nil, nil, s.unsent(srv, err)
	case err != nil && (s.curedBySignIn(srv, err) || slices.Contains(s.catalog().names, name)):
		return nil, nil, s.unsent(srv, err)
	case err != nil: // the caller may not hear of this server
		return nil, nil, s.unknownServer(ctx, call)
	}
	tools := srv.allowed(listing, &srv.called)
	if tools == nil {
		return nil, nil, s.unknownServer(ctx, call)
	}
	return srv, tools, nil
}

func (s *scope) unknownServer(ctx context.Context, call Call) error {
	return call.compute(ctx, func(context.Context) error {
		names := s.catalog().names
		clash := slices.DeleteFunc(s.spellings.Clash(call.Server), func(name string) bool { return !slices.Contains(names, name) })
		if len(clash) > 0 {
			slices.Sort(clash)
			return &UnknownName{Server: call.Server, Nearest: clash, Clash: true}
		}
		return &UnknownName{Server: call.Server, Nearest: texts.Nearest(call.Server, names)}
	})
}
