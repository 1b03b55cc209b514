// Package linear provides WebAssembly memories that come straight from the operating system. They
// grow without moving, cost nothing until they are touched, and leave Go's collector out of it.
package linear

import (
	"fmt"

	"github.com/dustin/go-humanize"
)

// Region is reserved address space that reads as zeros until it is written.
type Region struct {
	space []byte
}

// Reserve returns a region of size bytes, which the caller must free.
func Reserve(size int) (*Region, error) {
	space, err := reserve(size)
	if err != nil {
		return nil, fmt.Errorf("reserving %s of address space: %w", humanize.IBytes(uint64(size)), err)
	}
	return &Region{space}, nil
}

// Size returns how far the region can grow.
func (r *Region) Size() int { return len(r.space) }

// Commit returns the first size bytes, ready for use, or nil if the system has none to give.
func (r *Region) Commit(size int) []byte {
	if size > len(r.space) || commit(r.space[:size]) != nil {
		return nil
	}
	return r.space[:size:size]
}

// Free gives the region back. No slice of it may be used afterwards.
func (r *Region) Free() {
	_ = release(r.space) // It fails only for a range that reserve did not return.
	r.space = nil
}
