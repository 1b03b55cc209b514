// Package proxy is the one way to the servers. A View shows a caller the tools that exist for it,
// and View.Call takes a call through the policy, validation and gates to its server.
//
// Package policy says who may call what, and package pool keeps the connections. This one joins them.
package proxy

import (
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"codemode/catalog"
	"codemode/catalog/meaning"
	"codemode/proxy/downstream"
	"codemode/proxy/internal/background"
	"codemode/proxy/policy"
	"codemode/proxy/pool"
	"codemode/proxy/redact"
)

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
	// ReadEnvFile reads a Spec's UserEnvFile, and says which of its values are secrets. Only such servers need it.
	ReadEnvFile func(path string) (env map[string]string, secrets []string, err error)
	// TrustCache keeps discovery from starting a server whose tools are cached, however long ago.
	TrustCache bool
	// Model lets the catalogs rank by meaning. It may be nil.
	Model *meaning.Model
}

// Store keeps what outlives a process. It is used concurrently, also by other processes.
type Store interface {
	pool.Store
	ShapeStore
	OpeningStore
	SignInStore
}

// Hub holds the policy in force and the connections. It is safe for concurrent use.
type Hub struct {
	*services
	// ctx ends with Close.
	ctx    context.Context
	cancel context.CancelFunc

	current atomic.Pointer[generation]
	// histories holds a *history for each Owner.Key.
	histories sync.Map

	// applying is held while the policy is replaced, and guards discovering.
	applying    sync.Mutex
	discovering bool
}

// services are the parts of a Hub that outlive every policy.
type services struct {
	store    Store
	log      *slog.Logger
	redactor *redact.Redactor
	pool     *pool.Pool
	index    catalog.Index
	// changes counts the events after which a catalog may differ.
	changes background.Changes
	tasks   background.Tasks
}

// generation is one policy with all that is derived from it. Apply replaces it as a whole.
type generation struct {
	policy *policy.Policy
	// replaced is set before Apply retires any server.
	replaced atomic.Bool
	// scopes holds a *scope for each scopeKey that has made a request. Those with forwarded headers
	// are apart, since callers can make any number of them.
	scopes           sync.Map
	forwardingScopes recent[scopeKey, *scope]
	// spellings holds the *catalog.Names of the servers of each *policy.Rights.
	spellings sync.Map
	// catalogs holds a *sharedCatalog for each policy.Rights.CatalogKey.
	catalogs sync.Map
	// toolStates holds *toolStates by toolStatesKey.
	toolStates sync.Map
}

// history is what a Hub keeps of a user, or of a tenant's own keys, from one policy to the next.
type history struct {
	shapes   *shapes
	links    links
	sessions sessions
	waits    waits
	// daysAway counts the sweeps since the owner's last request.
	daysAway atomic.Int32
}

// waits records the waits for discovery that are over: the longest, and whether one was for pinned tools.
type waits struct {
	longest atomic.Int64
	pins    atomic.Bool
}

// New returns a Hub with no servers. The caller closes it.
func New(options Options) *Hub {
	s := &services{store: options.Store, log: slog.New(slog.DiscardHandler), redactor: cmp.Or(options.Redactor, new(redact.Redactor))}
	if options.Logger != nil {
		s.log = slog.New(s.redactor.Handler(options.Logger.Handler()))
	}
	s.index.Model = options.Model
	s.pool = pool.New(pool.Options{
		Store: s.store, Logger: s.log, Redactor: s.redactor, Changed: s.changes.Add,
		DataDir: options.DataDir, Version: options.Version, Roots: options.Roots, Dial: options.Dial, TrustCache: options.TrustCache,
		ReadEnvFile: options.ReadEnvFile,
	})
	h := &Hub{services: s}
	h.ctx, h.cancel = context.WithCancel(context.Background())
	h.apply(Config{})
	return h
}

// Apply puts a configuration in force at once, also for running scripts. Connections whose settings
// and OpenAPI files did not change stay up, and the others end once their calls have. It leaves CEL
// to Validate: an expression that does not compile refuses every call.
func (h *Hub) Apply(config Config) error {
	if err := policy.ValidateNames(config); err != nil {
		return err
	}
	h.apply(config)
	return nil
}

func (h *Hub) apply(config Config) {
	h.applying.Lock()
	defer h.applying.Unlock()
	h.redactor.Add(config.SecretParts()...)
	next := &generation{policy: policy.New(config, h.redactor.Text)}
	if last := h.current.Load(); last != nil {
		last.replaced.Store(true)
	}
	h.pool.Apply(next.policy)
	h.current.Store(next)
	h.changes.Add()
	if h.discovering {
		h.discoverTopLevel()
	}
}

// generation returns the one in force. During an Apply, it waits for the new one.
func (h *Hub) generation() *generation {
	if g := h.current.Load(); !g.replaced.Load() {
		return g
	}
	h.applying.Lock()
	defer h.applying.Unlock()
	return h.current.Load()
}

// Discover starts to list the top-level servers that have no fresh cached catalog, now and after
// each Apply. Those that differ by tenant are listed when that tenant first asks for its catalog.
// From then on the log reports each setting that matches no tool.
func (h *Hub) Discover() {
	h.applying.Lock()
	defer h.applying.Unlock()
	if !h.discovering {
		h.tasks.Go(h.logUnmatched)
		h.tasks.Go(h.sweepUsers)
	}
	h.discovering = true
	h.discoverTopLevel()
}

func (h *Hub) discoverTopLevel() {
	for _, server := range h.current.Load().policy.ServersOf(TopLevel) {
		if !server.Disabled && !server.NamesUser && server.Sharing != policy.ByTenant {
			h.pool.Discover(server.Server, Owner{})
		}
	}
}

// OnChange registers f to be called, in the background, after a catalog may have changed.
func (h *Hub) OnChange(f func()) {
	const gather = 50 * time.Millisecond
	heard := h.changes.Count()
	h.tasks.Go(func() { h.changes.Follow(h.ctx, heard, gather, f) })
}

// RootsChanged tells the running servers that Options.Roots now answers differently.
func (h *Hub) RootsChanged() { h.pool.RootsChanged() }

// Close ends all sessions and child processes, and stores what was learned.
func (h *Hub) Close() error {
	h.cancel()
	h.pool.Close()
	h.tasks.Wait()
	return nil
}

func (h *Hub) historyOf(owner Owner) *history {
	found, _ := h.histories.LoadOrStore(owner.Key(), &history{shapes: newShapes(h.ctx, h.services, owner.Key())})
	return found.(*history)
}
