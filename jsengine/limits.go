package jsengine

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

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
	// CPU bounds the time spent inside the VM's methods, host calls included and waiting for a core
	// not. Default: 5 s.
	CPU time.Duration
	// Memory bounds the VM's heap in bytes, and each value that leaves it. Default: 128 MiB. Just
	// under 2 GiB is the most that a VM can have.
	Memory int64
	// Share names who the VM runs for. The cores are divided evenly between shares, not VMs.
	Share string
	// Reserve, if set, is asked before the VM grows by that many bytes. A refusal ends the VM with
	// ErrMemoryRefused. The caller gives back what it granted once it has closed the VM.
	Reserve func(bytes int64) bool
}

func (l Limits) withDefaults() Limits {
	if l.CPU <= 0 {
		l.CPU = defaultCPU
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
		vm.ended = vm.overrun(0)
	}
	if vm.ended == nil {
		vm.ended = vm.share.Acquire(vm.ctx)
	}
	if vm.ended != nil {
		return vm.ended
	}
	vm.onCore, vm.sliceStart = true, time.Now()
	defer func() {
		vm.js.Rest()
		if vm.onCore {
			used := time.Since(vm.sliceStart)
			vm.cpu.Add(int64(used))
			vm.share.Release(used)
		}
		if cause := recover(); cause != nil {
			vm.interrupted = true
			if vm.ended == nil {
				vm.ended = endingFor(cause)
			}
			err = vm.ended
		}
	}()
	return work()
}

func endingFor(cause any) error {
	if err, ok := cause.(error); ok && errors.Is(err, qjs.ErrOutOfMemory) {
		return ErrMemoryLimit
	}
	// wazero follows the cause with a trace of numbered functions, which tells a reader nothing.
	summary, _, _ := strings.Cut(fmt.Sprint(cause), "\n")
	return fmt.Errorf("%w: %s", ErrCrashed, summary)
}

// overrun returns why the VM must not go on, given the time that it has used in this slice.
func (vm *VM) overrun(used time.Duration) error {
	if vm.ctx.Err() != nil {
		return context.Cause(vm.ctx)
	}
	if vm.CPU()+used >= vm.limits.CPU {
		return ErrCPULimit
	}
	return nil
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
	used := time.Since(vm.sliceStart)
	vm.stopIf(vm.overrun(used))
	if used < fair.Slice {
		return
	}
	vm.cpu.Add(int64(used))
	vm.onCore = false
	vm.stopIf(vm.share.Yield(vm.ctx, used))
	vm.onCore, vm.sliceStart = true, time.Now()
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
