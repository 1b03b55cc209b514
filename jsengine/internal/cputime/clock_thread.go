//go:build linux || darwin

package cputime

import (
	"time"

	"golang.org/x/sys/unix"
)

func now() time.Duration {
	var used unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &used) // It fails only for an unknown clock.
	return time.Duration(used.Nano())
}
