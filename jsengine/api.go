package jsengine

import (
	"context"
	"errors"
	"time"
)

// ScriptName is the file name that stack traces give to the source passed to [VM.Compile].
const ScriptName = "script"

// MaxDepth is how deeply a value may nest on its way in or out as JSON.
const MaxDepth = 1000

// Options configure an Engine.
type Options struct {
	// CacheDir holds what makes a second start fast. Empty or unusable: every start compiles.
	CacheDir string
	// Prelude is the caller's JavaScript glue; see the package comment.
	Prelude string
}

// Limits bound one VM. A zero field means the default, never unlimited.
type Limits struct {
	// CPU bounds the time spent inside the VM's methods, host calls included. Default: 5 s.
	CPU time.Duration
	// Memory bounds the VM's heap in bytes. Default: 128 MiB.
	Memory int64
	// Share names who the VM runs for. The cores are divided evenly between shares, not VMs.
	Share string
	// Reserve, if set, is asked before the VM grows by that many bytes. A refusal ends the VM with
	// ErrMemoryRefused. The caller gives back what it granted once it has closed the VM.
	Reserve func(bytes int64) bool
}

// Host answers the prelude's engine.host(op, ...args), on the goroutine that called into the VM.
// It must not block, and must not call the VM's methods. The result is any Go value that [VM.Call]
// takes. An error is thrown in JavaScript: an *Exception as what it stands for, an
// *UnsafeNumberError as a TypeError, any other as an Error with its text.
type Host func(op int, args []Value) (any, error)

// JSON is JSON text that enters the VM as the value it stands for. Integers beyond 2^53 become
// BigInts. Text that is not JSON throws a SyntaxError, and nesting beyond MaxDepth a RangeError.
type JSON []byte

// Text is UTF-8 that enters the VM as a string, sparing the caller a copy.
type Text []byte

// JSONOrText enters as JSON if it is valid JSON within MaxDepth, and otherwise as Text. It spares
// the caller a pass to validate it.
type JSONOrText []byte

// Value is a JavaScript value. A Host's arguments are valid until it returns, and the result of a
// VM's method until the next call of one.
type Value struct{}

// IsUndefined reports whether v is undefined.
func (v Value) IsUndefined() bool { return true }

// IsString reports whether v is a string.
func (v Value) IsString() bool { return false }

// Bool reports whether v is true.
func (v Value) Bool() bool { return false }

// Float returns a number, and 0 for any other value.
func (v Value) Float() float64 { return 0 }

// Int returns a number cut to an integer, and 0 for any other value.
func (v Value) Int() int { return 0 }

// String returns a string as valid UTF-8, and "" for any other value.
func (v Value) String() string { return "" }

// Bytes is String as a slice that the caller owns.
func (v Value) Bytes() []byte { return nil }

// JSON returns v as compact JSON that the caller owns, or nil for undefined, a function or a
// symbol. It follows JSON.stringify, but writes a BigInt as its digits, a Set or typed array as an
// array, a Map as an object (or as an array of pairs if a key is an object), an Error as its name,
// message and own properties, a RegExp as its source, and a Promise as "[Promise: use await]". A
// cycle, nesting beyond MaxDepth, or a getter that throws gives an *Exception that names the path.
func (v Value) JSON() ([]byte, error) { return nil, errNotBuilt }

// ExactJSON is JSON for a tool's arguments: it also refuses, with an *UnsafeNumberError, a Number
// that may have been rounded, and with an *Exception a Promise that was not awaited.
func (v Value) ExactJSON() ([]byte, error) { return nil, errNotBuilt }

var errNotBuilt = errors.New("the engine is not built yet")

// Engine makes VMs. It is safe for concurrent use.
type Engine struct{}

// New returns at once, and gets ready in the background.
func New(Options) *Engine { return &Engine{} }

// Ready waits until the engine can start VMs, and returns why it cannot, such as a faulty prelude.
func (e *Engine) Ready(context.Context) error { return errNotBuilt }

// Hash identifies the module and the glue. A snapshot can be restored only under the same hash.
func (e *Engine) Hash() string { return "" }

// Start returns a fresh VM, which the caller must close. The VM ends when ctx does.
func (e *Engine) Start(context.Context, Limits, Host) (*VM, error) { return nil, errNotBuilt }

// Restore is Start from a snapshot, which may come from another process. CPU time used carries over.
func (e *Engine) Restore(context.Context, []byte, Limits, Host) (*VM, error) { return nil, errNotBuilt }

// Close frees the engine's idle instances, and the rest as their VMs close.
func (e *Engine) Close() error { return nil }

// VM is one isolated JavaScript world. One goroutine at a time may use it. Between calls it holds
// no thread.
type VM struct{}

// Compile compiles a script and runs nothing. It fails with a *SyntaxError, after which it may be
// tried again. The last source that compiled is the one that Run evaluates.
func (vm *VM) Compile(string) error { return errNotBuilt }

// Run evaluates the compiled script, and then is Call with the script's value as first argument.
func (vm *VM) Run(entry string, args ...any) (Value, error) { return Value{}, errNotBuilt }

// Call calls an entry point of the prelude, and then runs promise jobs until none is left. An
// argument is nil (undefined), a bool, int, int64, float64, string, Text, JSON, JSONOrText or
// Value. The error is an *Exception, or else it has ended the VM.
func (vm *VM) Call(entry string, args ...any) (Value, error) { return Value{}, errNotBuilt }

// Unhandled returns how many reasons engine.unhandled() would return, without entering the VM.
func (vm *VM) Unhandled() int { return 0 }

// CPU returns the time used so far. It is safe to call at any time, also after Close.
func (vm *VM) CPU() time.Duration { return 0 }

// Memory returns the size of the VM's heap, which never shrinks. It is safe to call at any time.
func (vm *VM) Memory() int64 { return 0 }

// Snapshot returns the VM's whole state, pending promises included, compressed.
func (vm *VM) Snapshot() ([]byte, error) { return nil, errNotBuilt }

// Close ends the VM and gives its memory back. It may be called more than once.
func (vm *VM) Close() {}
