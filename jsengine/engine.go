package jsengine

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"fmt"
	"io/fs"
	"runtime"
	"strings"
	"sync"

	"codemode/jsengine/internal/fair"
	"codemode/jsengine/internal/qjs"
	"codemode/jsengine/internal/rewrite"
)

//go:embed quickjs/quickjs.wasm
var quickJS []byte

//go:embed quickjs/SHA256SUMS
var quickJSChecksum string

// stateVersion is part of the hash. Raise it when Go code changes what a VM's memory holds: the
// roots, the boot, the shortcuts, or the meaning of a platform operation.
const stateVersion = 4

// Options configure an Engine.
type Options struct {
	// CacheDir holds the machine code that makes a second start fast. If it is empty or unusable,
	// every start compiles.
	CacheDir string
	// Prelude is the caller's JavaScript glue; see the package comment.
	Prelude string
}

// Engine makes VMs. It is safe for concurrent use.
type Engine struct {
	cores *fair.Scheduler
	// workers is for [Account.Work], which cannot pause and so must not hold a VM's core.
	workers *fair.Scheduler
	hash    func() string

	// ready is closed once pool or err is set.
	ready chan struct{}
	pool  *pool
	err   error
}

// New returns at once, and gets ready in the background.
func New(options Options) *Engine {
	if !isTuned() {
		return newEngine(options, qjs.AddFastPaths, meter)
	}
	return newEngine(options, qjs.AddFastPaths, meter, qjs.Tune)
}

func isTuned() bool { return strings.HasPrefix(quickJSChecksum, qjs.TunedFor) }

func meter(m *rewrite.Module) error { return m.Meter(qjs.RefuelImport) }

// newEngine lets tests compare the module with and without each rewrite.
func newEngine(options Options, rewrites ...func(*rewrite.Module) error) *Engine {
	e := &Engine{
		cores:   fair.New(runtime.GOMAXPROCS(0)),
		workers: fair.New(runtime.GOMAXPROCS(0)),
		hash:    sync.OnceValue(func() string { return hashOf(options.Prelude) }),
		ready:   make(chan struct{}),
	}
	go func() {
		e.pool, e.err = e.prepare(options, rewrites)
		close(e.ready)
	}()
	return e
}

func (e *Engine) prepare(options Options, rewrites []func(*rewrite.Module) error) (*pool, error) {
	wasm, err := rewrite.Parse(quickJS)
	for _, apply := range rewrites {
		if err == nil {
			err = apply(wasm)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("rewriting QuickJS: %w", err)
	}
	module, err := qjs.Compile(wasm.Encode(), options.CacheDir)
	if err != nil {
		return nil, err
	}
	return newPool(module, func(s *sandbox) ([]byte, error) {
		return e.newVM(context.Background(), s, Limits{CPU: bootCPU}.withDefaults(), nil).boot(options.Prelude)
	})
}

func hashOf(prelude string) string {
	hash := sha256.New()
	_, _ = fmt.Fprintf(hash, "%d %q %t %q", stateVersion, quickJSChecksum, isTuned(), prelude)
	// The files are embedded, so neither call can fail.
	names, _ := fs.Glob(platformFiles, "platform/*.js")
	for _, name := range names {
		source, _ := platformFiles.ReadFile(name)
		_, _ = fmt.Fprintf(hash, " %q", source)
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:16])
}

// Ready waits until the engine can start VMs, or returns why it cannot, such as a faulty prelude.
func (e *Engine) Ready(ctx context.Context) error {
	select {
	case <-e.ready:
		return e.err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Idle returns how many instances wait in the pool.
func (e *Engine) Idle() int {
	select {
	case <-e.ready:
	default:
		return 0
	}
	if e.pool == nil {
		return 0
	}
	e.pool.mu.Lock()
	defer e.pool.mu.Unlock()
	return len(e.pool.idle)
}

// Hash identifies the module and the glue. A snapshot can be restored only under the same hash.
func (e *Engine) Hash() string { return e.hash() }

// Start returns a fresh VM, which the caller must close. The VM ends when ctx does.
func (e *Engine) Start(ctx context.Context, limits Limits, host Host) (*VM, error) {
	if err := e.Ready(ctx); err != nil {
		return nil, err
	}
	limits = limits.withDefaults()
	s, err := e.pool.get(int(limits.Memory))
	if err != nil {
		return nil, err
	}
	s.Reseed()
	s.StartClock()
	return e.newVM(ctx, s, limits, host), nil
}

// Close frees the engine's idle instances, and the rest as their VMs close. It waits for a
// compilation that is under way, so that even a short-lived process fills the cache.
func (e *Engine) Close() error {
	if <-e.ready; e.pool != nil {
		e.pool.close()
	}
	e.cores.Close()
	return nil
}
