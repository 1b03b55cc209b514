// Package cputime measures how long a goroutine has computed, as opposed to how long it has waited
// for the machine. Where the system has no fine clock for that, it measures the time that passes.
package cputime

import (
	"runtime"
	"time"
)

// Stopwatch belongs to the goroutine that started it. The clock is the thread's, so the goroutine
// stays on its thread until Stop.
type Stopwatch struct{ last time.Duration }

// Start returns a running stopwatch.
func Start() Stopwatch {
	runtime.LockOSThread()
	return Stopwatch{now()}
}

// Lap returns the time used since the last Lap, or since Start.
func (s *Stopwatch) Lap() time.Duration {
	before := s.last
	s.last = now()
	return s.last - before
}

// Stop is the last Lap.
func (s *Stopwatch) Stop() time.Duration {
	defer runtime.UnlockOSThread()
	return s.Lap()
}
