package jsengine

import (
	"errors"
	"fmt"
)

// These errors end a VM. A script cannot catch them, and every later call returns the same error.
// So does the cause of the VM's context, once that is done.
var (
	// ErrCPULimit means that the VM used up Limits.CPU. If a script was running, a *CPULimitError
	// wraps it.
	ErrCPULimit = errors.New("the script used up its CPU time")
	// ErrMemoryLimit means that the VM needed more than Limits.Memory.
	ErrMemoryLimit = errors.New("the script used up its memory")
	// ErrMemoryRefused means that Limits.Reserve refused to let the VM grow.
	ErrMemoryRefused = errors.New("there is no memory to spare for the script")
	// ErrCrashed means that QuickJS trapped, or that the host panicked. It is wrapped with the cause.
	ErrCrashed = errors.New("the JavaScript engine crashed")
	// ErrClosed means that the VM or its Engine was closed.
	ErrClosed = errors.New("the JavaScript engine is closed")
)

// ErrSnapshot means that a snapshot is damaged, or was taken under another [Engine.Hash].
var ErrSnapshot = errors.New("the snapshot cannot be restored")

// SyntaxError is a source that does not compile.
type SyntaxError struct {
	Message string
	// Line and Column count from 1, the column in bytes. They are 0 when QuickJS gives no position,
	// as for a source that is nested too deeply.
	Line, Column int
}

func (e *SyntaxError) Error() string {
	if e.Line == 0 {
		return "SyntaxError: " + e.Message
	}
	return fmt.Sprintf("SyntaxError: %s (line %d, column %d)", e.Message, e.Line, e.Column)
}

// Exception is a value that JavaScript threw. The VM is still usable after it.
//
// A [Host] may return one of its own making, to throw an error of the built-in class Name.
type Exception struct {
	// Name is empty when the thrown value is not an Error; Message is then that value as text.
	Name, Message, Stack string

	// thrown is the value itself, which is lent until the host call that met it returns.
	thrown Value
	call   uint64
}

func (e *Exception) Error() string {
	if e.Name == "" {
		return e.Message
	}
	return e.Name + ": " + e.Message
}

// UnsafeNumberError is a Number between 2^53 and 2^64 in magnitude, which [Value.ExactJSON]
// refuses because it may be a 64-bit id that has already been rounded.
type UnsafeNumberError struct {
	// Path leads to the number from the value, such as "filter.ids[2]".
	Path string
	// Digits is the number as JavaScript prints it.
	Digits string
}

func (e *UnsafeNumberError) Error() string {
	return fmt.Sprintf("%s is the Number %s, which is beyond 2^53 and may already be rounded; "+
		"write the exact digits as a BigInt, such as 123n", e.Path, e.Digits)
}
