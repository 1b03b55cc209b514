// Package cputime measures how long a goroutine has computed, as opposed to how long it has waited
// for the machine. Where the system has no fine clock for that, it measures the time that passes.
package cputime

import (
	"runtime"
	"time"
)

// Stopwatch belongs to the goroutine that started it. The clock is the thread's, so the goroutine
// stays on its thread until Stop.
type Stopwatch struct {
	// used is what the thread's clock showed at the moment since.
	used  time.Duration
	since time.Time
}

// Start returns a running stopwatch.
func Start() Stopwatch {
	runtime.LockOSThread()
	return Stopwatch{now(), time.Now()}
}

// Lap returns the time used since the last Lap, or since Start.
func (s *Stopwatch) Lap() time.Duration {
	before := s.used
	s.used, s.since = now(), time.Now()
	return s.used - before
}

// Stop is the last Lap.
func (s *Stopwatch) Stop() time.Duration {
	defer runtime.UnlockOSThread()
	// A thread that loses its core is away for longer than this, so a short lap needs no system call.
	const short = 100 * time.Microsecond
	if passed := time.Since(s.since); passed < short {
		return passed
	}
	return s.Lap()
}
