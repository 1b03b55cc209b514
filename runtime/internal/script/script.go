// Package script runs one script in its VM: from its source or from a snapshot, until it is done,
// has failed, or can go on only once a call is approved. It knows no store and no tenant.
package script

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"codemode/catalog"
	"codemode/jsengine"
	"codemode/runtime/internal/admission"
	"codemode/runtime/internal/answer"
	"codemode/runtime/internal/calls"
	"codemode/runtime/source"
)

const (
	// preparingCost is about how many bytes each byte of a script takes while it is prepared.
	preparingCost = 48
	// smallScript is the size up to which preparing a script is not worth charging.
	smallScript = 8 << 10
)

// Servers are those that exist for the script's caller. *proxy.View is one.
type Servers interface {
	Servers() []string
	Lookup(spelling string) (name string, ok bool)
	Catalog(ctx context.Context, wait time.Duration) *catalog.Catalog
	Tools(ctx context.Context, server string) ([]*catalog.Tool, error)
}

// Options are a script's surroundings.
type Options struct {
	Engine  *jsengine.Engine
	Account *admission.Account
	// Share, CPU, Memory and TimeZone are as in jsengine.Limits.
	Share    string
	CPU      time.Duration
	Memory   int64
	TimeZone *time.Location

	Calls   *calls.Queue
	Notices *answer.Notices
	Servers Servers
	// Searched is set for the code of a search, which reads this catalog and calls nothing.
	Searched *catalog.Catalog

	// Clock is the run's time, by which timers fire.
	Clock func() time.Duration
	// Wall is the time on that clock from which a finished call no longer restarts the grace.
	Wall time.Duration
	// Returned is called when the script has given its value.
	Returned func()
	// Waiting is raised by one while the script waits for a call or a timer.
	Waiting *atomic.Int64
	Logger  *slog.Logger
}

// State is what a script keeps outside its VM.
type State struct {
	Source *source.Script
	Saved  []Saved
	Timers Timers
	Logs   Logs
	// Heap is the size of the VM's memory.
	Heap int64
}

// Ending is how Run ends: with a Failure, Parked, or else done, with a Value.
type Ending struct {
	Value   answer.Value
	Failure *answer.Failure
	Parked  bool
}

// Script is used by one goroutine, but for LastLog.
type Script struct {
	options Options
	// ctx ends the script, in a way that it cannot catch.
	ctx  context.Context
	halt context.CancelCauseFunc

	vm      *jsengine.VM
	state   State
	lastLog atomic.Pointer[string]
	// catalog is taken before each entry into the VM, since a host call must not wait for it.
	catalog *catalog.Catalog

	// returned is set once the script has given its value. A failure may still follow.
	returned bool
	value    answer.Value
	// err is the first reason for which the script cannot go on.
	err error
	// given is not stored with a parked run, so after that some true text may be taken for an accident.
	given passages
	// unobserved are the rejections that nothing handled.
	unobserved []*thrown
}

// New returns a script that is still to be started or restored. It ends with ctx, and the caller closes it.
func New(ctx context.Context, options Options) *Script {
	s := &Script{options: options}
	s.ctx, s.halt = context.WithCancelCause(ctx)
	return s
}

func (s *Script) limits() jsengine.Limits {
	account := s.options.Account
	return jsengine.Limits{Account: account.Account, Memory: s.options.Memory, TimeZone: s.options.TimeZone, Reserve: account.Grow}
}

// Start runs the code up to its first wait. Run reports a failure.
func (s *Script) Start(code string) {
	var err error
	if s.vm, err = s.options.Engine.Start(s.ctx, s.limits(), s.host); err == nil {
		s.state.Source, err = s.prepare(code, false, s.vm.Compile)
	}
	switch {
	case err != nil:
	case s.options.Searched != nil:
		_, err = s.vm.Run("search", mayListKeys(code))
	default:
		s.given.note([]byte(code))
		var globals any // Undefined spares the prelude the parsing of an empty list.
		if pairs := s.boundServers(code); pairs != nil {
			globals = toScript(pairs)
		}
		s.catalog = s.options.Servers.Catalog(s.ctx, 0)
		_, err = s.vm.Run("execute", globals)
	}
	s.fail(err)
}

// prepare finds the form of the run's script, or of a saved one, and compiles it.
func (s *Script) prepare(code string, saved bool, compile func(js string) error) (prepared *source.Script, err error) {
	account := s.options.Account
	reserve := func(bytes int64) (release func(), err error) {
		if !account.Grow(bytes) {
			return nil, admission.ErrOutgrewServer
		}
		return func() { account.Shrink(bytes) }, nil
	}
	run := source.Run{Saved: saved, Share: s.options.Share, CPU: s.options.CPU, Charge: account.Charge, Reserve: reserve}
	run.Compile = func(js string) error {
		err := compile(js)
		if syntax, ok := errors.AsType[*jsengine.SyntaxError](err); ok {
			return &source.CompileError{Message: syntax.Message, Line: syntax.Line, Column: syntax.Column}
		}
		return err
	}
	prepare := func() { prepared, err = source.Prepare(s.ctx, code, run) }
	if len(code) <= smallScript || len(code) > source.MaxSize {
		prepare()
		return prepared, err
	}
	release, err := reserve(int64(len(code)) * preparingCost)
	if err != nil {
		return nil, err
	}
	defer release()
	account.Measure(prepare)
	return prepared, err
}

// Snapshot returns all that Restore needs. The script can go on.
func (s *Script) Snapshot() (state State, snapshot []byte, failure *answer.Failure) {
	var err error
	s.options.Account.Measure(func() { snapshot, err = s.vm.Snapshot() })
	s.state.Heap = s.vm.Memory()
	return s.state, snapshot, s.Explain(err)
}

// Restore brings a script back to where it parked, and runs none of it. A failure is
// answer.ErrOtherVersion if the snapshot is from another engine.
func (s *Script) Restore(state State, snapshot []byte) *answer.Failure {
	s.state = state
	s.lastLog.Store(new(state.Logs.Last()))
	var err error
	s.options.Account.Measure(func() { s.vm, err = s.options.Engine.Restore(s.ctx, snapshot, s.limits(), s.host) })
	s.fail(err)
	return s.Explain(err)
}

// Logs returns what the script has logged.
func (s *Script) Logs() Logs { return s.state.Logs }

// LastLog returns the latest line that the script has logged, to any goroutine.
func (s *Script) LastLog() string {
	if line := s.lastLog.Load(); line != nil {
		return *line
	}
	return ""
}

// Close frees the VM. It may be called more than once.
func (s *Script) Close() {
	if s.vm != nil {
		s.vm.Close()
	}
	s.halt(nil)
}

// fail records why the script cannot go on, unless err is nil or there is an earlier reason.
func (s *Script) fail(err error) {
	if s.err == nil {
		s.err = err
	}
}
