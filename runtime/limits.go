// Package runtime carries out one run: it prepares the source, drives the event loop, shapes the
// output, and parks and resumes a run that outlives its request.
package runtime

import "time"

// Limits bound one tenant's runs. A zero field means the default, never unlimited.
type Limits struct {
	CPU      time.Duration
	Wall     time.Duration
	Reply    time.Duration
	Memory   int64
	Calls    int
	Parallel int
	Output   int
	// OutputCeiling is a tenant's own limits.output, which no tool's budget may pass. Zero: none.
	OutputCeiling int
	// Runs is how many runs may be under way at once, and Rate how many may start in a minute.
	// A single user has neither limit unless the configuration sets it, so here zero means none.
	Runs int
	Rate int
	// Kept is how many bytes of whole results are kept for codemode.result.
	Kept int64
}

// Capacity bounds all the runs of a process together. A zero field means the default.
type Capacity struct {
	Memory int64
	Queue  int
}
