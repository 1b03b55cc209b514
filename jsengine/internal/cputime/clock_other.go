//go:build !linux && !darwin

package cputime

import "time"

var start = time.Now()

// now is the time that has passed. Windows counts a thread's time in ticks of 16 ms, which is
// longer than most runs.
func now() time.Duration { return time.Since(start) }
