// Package proxy owns the downstream connections and the one path that every call takes to them:
// policy, gates, validation.
package proxy

import (
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"codemode/catalog"
	"codemode/proxy/downstream"
	"codemode/proxy/redact"
)

// DiscoveryWait is how long a first search waits for servers whose tools are not known yet.
const DiscoveryWait = 10 * time.Second

// Options are a Hub's surroundings. Store is required, and outlives the Hub.
type Options struct {
	Store  Store
	Logger *slog.Logger
	// Redactor is given the secrets of each configuration. Nil means one of the Hub's own.
	Redactor *redact.Redactor
	// DataDir holds the tenants' folders and data derived from servers.
	DataDir string
	// Version is ours, for handshakes.
	Version string
	// Roots returns the upstream client's roots. It is only used when there are no tenants.
	Roots func(ctx context.Context) (json.RawMessage, error)
	// Dial replaces the built-in MCP and OpenAPI connections. It must not block. When it returns
	// nil, the built-in connection is used.
	Dial func(downstream.Spec, downstream.Host) downstream.Conn
	// TrustCache keeps discovery from starting a server whose tools are cached, however long ago.
	TrustCache bool
}

// Hub owns the connections to all servers, and the policy on them. It is safe for concurrent use.
type Hub struct {
	options Options
	store   Store
	log     *slog.Logger
	// ctx ends with Close, which then waits for tasks.
	ctx    context.Context
	cancel context.CancelFunc
	tasks  tasks

	policy   atomic.Pointer[policy]
	redactor *redact.Redactor
	changes  changes
	index    catalog.Index
	listings listingPool
	learner  *learner
	turns    turns
	// spares counts the processes that were started for discovery and never called.
	spares atomic.Int32
	// draining holds, as keys, the retired sources that still have calls in flight.
	draining sync.Map

	applying    sync.Mutex
	discovering bool

	mu      sync.Mutex
	sources map[sourceID]*source
	tenants map[string]*tenantState
}

// tenantState is what outlives a tenant's part in one policy.
type tenantState struct {
	shapes *shapeBook
	links  linkSet
	// seen is when the tenant last asked for its catalog, in Unix seconds.
	seen atomic.Int64
	// waited is the longest wait for discovery that is over, and pinsWaited says the same of pinned tools.
	waited     atomic.Int64
	pinsWaited atomic.Bool
}

// New returns a Hub with no servers. The caller closes it.
func New(options Options) *Hub {
	h := &Hub{options: options, store: options.Store, turns: newTurns(), sources: map[sourceID]*source{}, tenants: map[string]*tenantState{}}
	h.redactor = cmp.Or(options.Redactor, new(redact.Redactor))
	h.log = slog.New(slog.DiscardHandler)
	if options.Logger != nil {
		h.log = slog.New(h.redactor.Handler(options.Logger.Handler()))
	}
	h.ctx, h.cancel = context.WithCancel(context.Background())
	h.policy.Store(newPolicy(Config{}))
	h.learner = &learner{tasks: &h.tasks}
	h.tasks.start(h.tend)
	return h
}

// Apply puts a configuration in force at once, also for running scripts. Connections whose settings
// did not change stay up, and the others end once their calls have. It leaves CEL to Validate: an
// expression that does not compile refuses every call.
func (h *Hub) Apply(config Config) error {
	if err := validateNames(config); err != nil {
		return err
	}
	h.applying.Lock()
	defer h.applying.Unlock()
	h.apply(config)
	return nil
}

func (h *Hub) apply(config Config) {
	next := newPolicy(config)
	var parts []string
	for _, secret := range config.Secrets {
		parts = append(parts, strings.Split(secret, TenantVariable)...)
	}
	h.redactor.Add(parts...)

	h.mu.Lock()
	h.policy.Store(next)
	for id, source := range h.sources {
		if !next.wants(id) {
			delete(h.sources, id)
			source.retire()
		}
	}
	h.mu.Unlock()

	h.changed()
	if h.discovering {
		h.discoverTopLevel()
	}
}

// Discover starts to list the top-level servers that have no fresh cached catalog, now and after
// each Apply. Those that differ by tenant are listed when that tenant first asks for its catalog.
func (h *Hub) Discover() {
	h.applying.Lock()
	defer h.applying.Unlock()
	h.discovering = true
	h.discoverTopLevel()
}

func (h *Hub) discoverTopLevel() {
	for _, entry := range h.policy.Load().servers {
		if !entry.Disabled && !entry.byTenant {
			h.source(entry, "").want()
		}
	}
}

// Close ends all sessions and child processes, and stores what was learned.
func (h *Hub) Close() error {
	h.mu.Lock()
	h.cancel()
	h.mu.Unlock()
	for _, source := range h.allSources() {
		source.close()
	}
	for draining := range h.draining.Range {
		draining.(*source).close()
	}
	h.tasks.close()
	return nil
}

// RootsChanged tells the running servers that Options.Roots now answers differently.
func (h *Hub) RootsChanged() {
	for _, source := range h.allSources() {
		if conn, ok := source.connection().(interface{ RootsChanged() }); ok {
			conn.RootsChanged()
		}
	}
}

// source returns the one source behind a tenant's use of a server, or with "" the top level's. For
// an entry that is no longer in force, it returns one that refuses to connect.
func (h *Hub) source(entry *entry, tenant string) *source {
	id := entry.sourceID(tenant)
	var probe *source
	if id.tenant != "" && !entry.byTenant {
		probe = h.source(entry, "")
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.sources[id] != nil {
		return h.sources[id]
	}
	source := newSource(h, id, entry, probe)
	if h.ctx.Err() == nil && h.policy.Load().wants(id) {
		h.sources[id] = source
	} else {
		source.retire()
	}
	return source
}

func (h *Hub) allSources() []*source {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Collect(maps.Values(h.sources))
}

func (h *Hub) tenant(name string) *tenantState {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.tenants[name] == nil {
		h.tenants[name] = &tenantState{shapes: newShapeBook(h.store, h.log, name)}
	}
	return h.tenants[name]
}

// tend stops idle connections and notices edits to OpenAPI documents.
func (h *Hub) tend() {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for {
		select {
		case <-h.ctx.Done():
			return
		case <-ticker.C:
		}
		for _, source := range h.allSources() {
			source.stopIfIdle()
		}
		h.applying.Lock()
		if current := h.policy.Load(); current.documentEdited() {
			h.apply(current.config)
		}
		h.applying.Unlock()
	}
}
