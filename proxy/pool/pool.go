// Package pool keeps the connections to servers, and what is known of their tools. It starts a
// server when it is needed, stops one that is not, and caches each list of tools in the store.
//
// Only Pool.Discover and the methods of Server start a process. Errors and statuses may hold secrets.
//
// The order of locks is Pool.mu, connection.mu, Server.mu, children.mu. cache.mu is taken with none of them held.
package pool

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"codemode/proxy/downstream"
	"codemode/proxy/internal/background"
	"codemode/proxy/policy"
	"codemode/proxy/redact"
)

// ErrRetired says that the policy changed under a request, which should look its server up again.
var ErrRetired = errors.New("the server's settings changed, or codemode is stopping")

// Options are a Pool's surroundings. The first four are required. The others are those of proxy.Options.
type Options struct {
	Store    Store
	Logger   *slog.Logger
	Redactor *redact.Redactor
	// Changed says that Known may now answer differently. It must not block or use the Pool.
	Changed func()

	DataDir     string
	Version     string
	Roots       func(ctx context.Context) (json.RawMessage, error)
	Dial        func(downstream.Spec, downstream.Host) downstream.Conn
	ReadEnvFile func(path string) (env map[string]string, secrets []string, err error)
	TrustCache  bool
}

// Pool holds a Server for each configured server and owner that has needed one. It is safe for
// concurrent use.
type Pool struct {
	common *common
	cancel context.CancelFunc

	mu      sync.RWMutex
	policy  *policy.Policy
	servers map[key]*Server
}

// common is what all the servers of a Pool share.
type common struct {
	Options
	// ctx ends with Close, which then waits for tasks.
	ctx      context.Context
	tasks    background.Tasks
	listings listings
	limits   limits
	children children
	// spares counts the connections in the state spare.
	spares atomic.Int32
	// config is the configuration in force.
	config atomic.Pointer[policy.Config]
}

// key is the name of a Server.
type key struct {
	owner policy.Owner
	name  string
	// forUsers marks the probe of one tenant's users.
	forUsers bool
}

func keyOf(settings *policy.Server, caller policy.Owner) key {
	return key{owner: settings.OwnerFor(caller), name: settings.Name}
}

// stored is what the store keeps the Server's listing and sign-in under.
func (k key) stored() string {
	if k.forUsers {
		return k.owner.Key() + "/"
	}
	return k.owner.Key()
}

// New returns an empty Pool. The caller closes it.
func New(options Options) *Pool {
	ctx, cancel := context.WithCancel(context.Background())
	return &Pool{common: &common{Options: options, ctx: ctx, limits: newLimits()}, cancel: cancel, servers: map[key]*Server{}}
}

// Apply retires each Server whose settings or OpenAPI file differ in the new policy. Its connection
// ends once its calls have.
func (p *Pool) Apply(next *policy.Policy) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.policy = next
	p.common.config.Store(&next.Config)
	for key, server := range p.servers {
		if !p.inForce(key, server.settings) || server.stamp != documentStamp(server.documents()) {
			p.remove(server)
		}
	}
}

// remove retires a Server. The mutex is held.
func (p *Pool) remove(server *Server) {
	delete(p.servers, server.key)
	server.retire()
}

func (p *Pool) inForce(key key, settings *policy.Server) bool {
	current := p.policy.Server(key.owner.Tenant, key.name)
	return current != nil && current.Revision == settings.Revision
}

// Server returns the one that a caller uses. For settings that are no longer in force, it is retired.
func (p *Pool) Server(settings *policy.Server, caller policy.Owner) *Server {
	return p.server(settings, keyOf(settings, caller))
}

func (p *Pool) server(settings *policy.Server, key key) *Server {
	if server := p.find(settings, key); server != nil {
		return server
	}
	var probe *Server
	if probeKey, ok := probeOf(settings, key); ok {
		probe = p.server(settings, probeKey)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.inForce(key, settings) {
		retired := newServer(p.common, settings, key, probe)
		retired.retire()
		return retired
	}
	if p.servers[key] == nil {
		if !key.owner.Forwarded.IsZero() {
			p.forgetOldValues(key)
		}
		p.servers[key] = newServer(p.common, settings, key, probe)
	}
	return p.servers[key]
}

// find is server, but returns nil where that would make one.
func (p *Pool) find(settings *policy.Server, key key) *Server {
	p.mu.RLock()
	defer p.mu.RUnlock()
	server := p.servers[key]
	if server == nil || server.settings.Revision != settings.Revision {
		return nil
	}
	if server.forwards() {
		server.foundAt.Store(time.Now().UnixMilli())
	}
	return server
}

// RootsChanged tells the running servers that Options.Roots now answers differently.
func (p *Pool) RootsChanged() {
	p.mu.RLock()
	servers := slices.Collect(maps.Values(p.servers))
	p.mu.RUnlock()
	for _, server := range servers {
		if conn, ok := server.connection.current().(interface{ RootsChanged() }); ok {
			conn.RootsChanged()
		}
	}
}

// Close ends all sessions and child processes, under any calls in flight.
func (p *Pool) Close() {
	p.cancel()
	p.common.tasks.Wait()
}
