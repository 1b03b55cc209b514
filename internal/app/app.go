// Package app wires one configuration into a working codemode: store, hub, runtime and metrics.
package app

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"path/filepath"
	"sync"
	"sync/atomic"

	"go.opentelemetry.io/otel/trace"

	"codemode/catalog/meaning"
	"codemode/internal/audit"
	"codemode/internal/auth"
	"codemode/internal/config"
	"codemode/internal/footprint"
	"codemode/internal/store"
	"codemode/metrics"
	"codemode/proxy"
	"codemode/proxy/downstream"
	"codemode/proxy/redact"
	"codemode/runtime"
	"codemode/tracing/export"
)

// Options are an App's surroundings. The zero value works, and logs nothing.
type Options struct {
	Version string
	// Program is the path by which a shell starts this program. Empty means that it is on PATH.
	Program string
	// Log is where the log goes. Quiet keeps it to errors, unless logLevel is debug.
	Log   io.Writer
	Quiet bool
	// Roots returns the client's roots, for servers that ask.
	Roots func(ctx context.Context) (json.RawMessage, error)
	// CacheDir holds the compiled engine. Empty means a folder in the data folder.
	CacheDir string
	// EmbeddingWorkers is meaning.Options.Workers.
	EmbeddingWorkers int
	// Dial is proxy.Options.Dial.
	Dial func(downstream.Spec, downstream.Host) downstream.Conn
	// TrustCache is proxy.Options.TrustCache.
	TrustCache bool
}

// App is a running codemode without its transports. It is safe for concurrent use.
type App struct {
	Store     *store.Store
	Hub       *proxy.Hub
	Runtime   *runtime.Runtime
	Auth      *auth.Authenticator
	Recorder  *metrics.Recorder
	Tokenizer *metrics.Tokenizer
	Audit     *audit.Log
	Tracer    trace.Tracer
	Logger    *slog.Logger
	LogLevel  slog.LevelVar
	// Redactor knows the secrets of every configuration so far.
	Redactor *redact.Redactor
	Version  string

	log        *logQueue
	flushSpans func()
	search     searching
	current    atomic.Pointer[settings]
	applying   sync.Mutex
	// compiled holds the hashes of the saved scripts that are known to compile.
	compiled sync.Map
	// background ends the poll of the switches, and what Follow started.
	background context.Context
	stop       context.CancelFunc
}

// OpenStore opens the store that a configuration names.
func OpenStore(ctx context.Context, c *config.Config) (*store.Store, error) {
	return store.Open(ctx, store.Options{DataDir: c.DataDir, URL: c.Store, SecretKey: c.SecretKey})
}

// Open starts no downstream server yet. The caller closes the App.
func Open(ctx context.Context, c *config.Config, options Options) (*App, error) {
	cacheDir := cmp.Or(options.CacheDir, filepath.Join(c.DataDir, "cache"))
	a := &App{Redactor: new(redact.Redactor), Version: options.Version, Tokenizer: metrics.NewTokenizer()}
	a.openLog(c, options)
	var err error
	if a.Store, err = OpenStore(ctx, c); err != nil {
		return nil, err
	}
	saved, err := a.readSwitches(ctx, switches{})
	if err != nil {
		return nil, errors.Join(err, a.Store.Close())
	}
	a.current.Store(&settings{config: c, switches: saved})
	a.Auth = auth.New(a.Store, a.Config)
	a.search.model, a.search.noModel = OpenModel(c, meaning.Options{Workers: options.EmbeddingWorkers, Logger: a.Logger})
	a.Hub = proxy.New(proxy.Options{Store: a.Store, Logger: a.Logger, Redactor: a.Redactor, DataDir: c.DataDir,
		Version: a.Version, Roots: options.Roots, Dial: options.Dial, TrustCache: options.TrustCache, Model: a.search.model,
		ReadEnvFile: config.ReadEnvFile})
	if err := a.apply(c); err != nil {
		return nil, errors.Join(err, a.Hub.Close(), a.Store.Close())
	}
	a.Store.RedactWith(a.Redactor.Text)
	a.Recorder = metrics.NewRecorder(metrics.Options{Tokenizer: a.Tokenizer, State: a.state})
	a.Audit = audit.New(audit.Options{Store: a.Store, Recorder: a.Recorder, Retention: c.Retention.History, Logger: a.Logger,
		Strict: func() bool { return a.Config().HasTenants() }})
	footprint.Bound(c.Capacity.Memory)
	a.Tracer, a.flushSpans = export.Start(a.Version, a.Logger)
	var quotas runtime.QuotaStore
	if a.Store.Shared() {
		quotas = a.Store
	}
	a.Runtime = runtime.New(runtime.Options{CacheDir: cacheDir, Hub: a.Hub, Store: a.Store, Quotas: quotas, Tracer: a.Tracer,
		Audit: a.Audit, Tokenizer: a.Tokenizer, Logger: a.Logger, Capacity: c.Capacity, Limits: a.Limits,
		KeepResults: c.Retention.Results, Definitions: a.AlwaysOn, Command: a.commandLine(options.Program), TailorQuery: a.tailorQuery})
	a.background, a.stop = context.WithCancel(context.Background())
	go a.followSwitches()
	return a, nil
}

// Close interrupts the runs that are left, ends the downstream servers and flushes the history.
func (a *App) Close() error {
	a.applying.Lock()
	a.stop()
	a.applying.Unlock()
	defer a.log.flush()
	defer a.flushSpans()
	a.search.close()
	return errors.Join(a.Runtime.Close(), a.Audit.Close(), a.Hub.Close(), a.Store.Close())
}

// Local is the user at this machine's shell or on stdio, acting as a tenant when one is named.
func (a *App) Local(tenant string) (proxy.Caller, error) {
	if tenant == "" {
		return proxy.Caller{Tenant: proxy.DefaultTenant, ID: proxy.LocalUser}, nil
	}
	return proxy.Caller{Tenant: tenant, ID: proxy.LocalUser}, a.Config().CheckTenant(tenant)
}

// Limits returns those of a tenant's runs.
func (a *App) Limits(tenant string) runtime.Limits {
	c := a.Config()
	if limits, ok := c.TenantLimits[tenant]; ok {
		return limits
	}
	return c.Limits
}
