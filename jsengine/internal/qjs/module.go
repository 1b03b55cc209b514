// Package qjs binds the QuickJS module to Go: its exports, its imports, and the layout of its heap,
// which this package reads and writes directly to move data quickly and to speed up built-ins.
//
// A trap, or a panic in an [Owner], leaves an [Instance] as a panic, and the instance is then good
// only for Close. Linear memory is never trusted: every access to it is bounds-checked.
package qjs

import (
	"context"
	"fmt"
	"runtime"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

// RefuelImport is the import that a metered module calls for fuel. QuickJS's own interrupt handler,
// for which it was meant, is installed only by [Instance.SeekPosition].
const RefuelImport = "host_interrupt"

// fuelAllowance is some tens of microseconds of work, against which the call for more is nothing.
const fuelAllowance = 1 << 14

// Module is compiled QuickJS. It is safe for concurrent use.
type Module struct {
	runtime  wazero.Runtime
	cache    wazero.CompilationCache
	compiled wazero.CompiledModule
	started  time.Time
	// originals are noted by the boot.
	originals [originalGroups][]original
	// Cached reports whether the machine code came from the cache.
	Cached bool
}

// Compile compiles wasm, keeping the machine code under cacheDir if that is a usable folder.
func Compile(wasm []byte, cacheDir string) (*Module, error) {
	if cache, err := openCache(cacheDir, wasm); err == nil {
		if m, err := compile(wasm, cache.wazero); err == nil {
			m.Cached = !cache.seal()
			return m, nil
		}
	}
	return compile(wasm, wazero.NewCompilationCache())
}

func compile(wasm []byte, cache wazero.CompilationCache) (*Module, error) {
	ctx := experimental.WithCompilationWorkers(context.Background(), runtime.GOMAXPROCS(0))
	config := wazero.NewRuntimeConfig().
		WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExtendedConst).
		WithDebugInfoEnabled(false).
		WithCompilationCache(cache)
	m := &Module{runtime: wazero.NewRuntimeWithConfig(ctx, config), cache: cache, started: time.Now()}
	err := m.provideImports(ctx)
	if err == nil {
		m.compiled, err = m.runtime.CompileModule(ctx, wasm)
	}
	if err != nil {
		m.Close()
		return nil, fmt.Errorf("compiling QuickJS: %w", err)
	}
	return m, nil
}

// Close frees the machine code. Every instance must have been closed.
func (m *Module) Close() {
	// Neither holds anything whose closing can fail.
	_ = m.runtime.Close(context.Background())
	_ = m.cache.Close(context.Background())
}

// monotonic is a clock that never goes back, yet agrees with other processes, so that
// performance.now() carries on in a restored snapshot.
func (m *Module) monotonic() time.Duration {
	return time.Duration(m.started.UnixNano()) + time.Since(m.started)
}
