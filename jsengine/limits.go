package jsengine

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"codemode/jsengine/internal/cputime"
	"codemode/jsengine/internal/fair"
	"codemode/jsengine/internal/qjs"
)

const (
	defaultCPU    = 5 * time.Second
	defaultMemory = 128 << 20
	// maxMemory keeps every address a positive 32-bit integer.
	maxMemory = 2<<30 - 16<<20
	bootCPU   = time.Minute
)

// Limits bound one VM. A zero field means the default, never unlimited.
type Limits struct {
	// CPU bounds the processor time used inside the VM's methods, host calls included, plus what is
	// charged to it. Default: 5 s.
	CPU time.Duration
	// Memory bounds the VM's heap in bytes, and each value that leaves it. Default: 128 MiB. Just
	// under 2 GiB is the most that a VM can have.
	Memory int64
	// Share names who the VM runs for. The cores are divided evenly between shares, not VMs.
	Share string
	// Account, if set, is charged for the VM's time, and its limit and share replace CPU and Share.
	Account *Account
	// TimeZone is the local time of Date and Intl. Default: UTC.
	TimeZone *time.Location
	// Reserve, if set, is asked before the VM grows by that many bytes. A refusal ends the VM with
	// ErrMemoryRefused. The caller gives back what it granted once it has closed the VM.
	Reserve func(bytes int64) bool
}

func (l Limits) withDefaults() Limits {
	if l.Account != nil {
		l.Share = l.Account.share
	}
	if l.Memory <= 0 {
		l.Memory = defaultMemory
	}
	l.Memory = min(l.Memory, maxMemory)
	return l
}

// enter runs work in the sandbox, on a core and on the VM's clock. Whatever stops the work comes
// back here as a panic, through any number of JavaScript frames, none of which can catch it.
func (vm *VM) enter(work func() error) (err error) {
	if vm.ended == nil {
		vm.ended = vm.overrun()
	}
	if vm.ended == nil {
		vm.ended = vm.share.Acquire(vm.ctx)
	}
	if vm.ended != nil {
		return vm.ended
	}
	vm.startSlice()
	defer func() {
		vm.js.Rest()
		if vm.onCore {
			vm.share.Release(vm.endSlice())
		}
		if cause := recover(); cause != nil && vm.ended == nil {
			vm.ended = endingFor(cause)
		}
		if vm.ended != nil {
			vm.interrupted, err = true, vm.ended
		}
	}()
	err = work()
	vm.js.Tidy()
	return err
}

func (vm *VM) startSlice() {
	vm.onCore, vm.sliceStart, vm.stopwatch = true, time.Now(), cputime.Start()
}

// endSlice charges the processor time of the slice, and returns how long the core was held.
func (vm *VM) endSlice() time.Duration {
	vm.onCore = false
	vm.limits.Account.add(vm.stopwatch.Stop())
	return time.Since(vm.sliceStart)
}

func endingFor(cause any) error {
	if err, ok := cause.(error); ok && errors.Is(err, qjs.ErrOutOfMemory) {
		return ErrMemoryLimit
	}
	// wazero follows the cause with a trace of numbered functions, which tells a reader nothing.
	summary, _, _ := strings.Cut(fmt.Sprint(cause), "\n")
	return fmt.Errorf("%w: %s", ErrCrashed, summary)
}

// overrun returns why the VM must not go on.
func (vm *VM) overrun() error {
	if vm.ctx.Err() != nil {
		return context.Cause(vm.ctx)
	}
	return vm.limits.Account.Charge(0)
}

// stopIf ends the VM from inside a call.
func (vm *VM) stopIf(err error) {
	if err != nil {
		vm.ended = err
		panic(err)
	}
}

// owner is the VM as its sandbox sees it.
type owner struct{ *VM }

func (vm owner) Checkpoint() {
	if vm.ended != nil {
		vm.stopAtCPULimit()
		return
	}
	// The processor's clock costs a system call, so it is read only when it may have run out.
	held := time.Since(vm.sliceStart)
	if held >= vm.limits.Account.Left() {
		vm.limits.Account.add(vm.stopwatch.Lap())
	}
	err := vm.overrun()
	if errors.Is(err, ErrCPULimit) {
		vm.stopAtCPULimit()
		return
	}
	vm.stopIf(err)
	if held >= fair.Slice {
		vm.stopIf(vm.share.Yield(vm.ctx, vm.endSlice()))
		vm.startSlice()
	}
}

func (vm owner) Grow(size int) {
	if int64(size) > vm.limits.Memory {
		vm.stopIf(ErrMemoryLimit)
	}
	if vm.limits.Reserve != nil && !vm.limits.Reserve(int64(size)-vm.Memory()) {
		vm.stopIf(ErrMemoryRefused)
	}
	vm.memory.Store(int64(size))
}
