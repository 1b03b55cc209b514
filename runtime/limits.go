package runtime

import (
	"cmp"
	"time"
)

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
	// Kept is how many bytes of whole results are kept for codemode.result. The tenant's runs that
	// wait for approval may take as much again, and so may the answers of its long runs.
	Kept int64
	// TimeZone is the local time of scripts. Default: UTC.
	TimeZone *time.Location
}

// Capacity bounds all the runs of a process together. A zero field means the default.
type Capacity struct {
	Memory int64
	Queue  int
}

// DefaultLimits returns what the zero Limits stand for.
func DefaultLimits() Limits { return Limits{}.withDefaults() }

func (l Limits) withDefaults() Limits {
	l.CPU = cmp.Or(l.CPU, 5*time.Second)
	l.Wall = cmp.Or(l.Wall, time.Hour)
	l.Reply = cmp.Or(l.Reply, 50*time.Second)
	l.Memory = cmp.Or(l.Memory, 128<<20)
	l.Calls = cmp.Or(l.Calls, 1000)
	l.Parallel = cmp.Or(l.Parallel, 64)
	l.Output = cmp.Or(l.Output, 6000)
	l.Kept = cmp.Or(l.Kept, 256<<20)
	return l
}

// LeastBudget is what any smaller budget counts as. It has room for the start of a value and for
// the notice that says how to get the rest.
const LeastBudget = 100

// Budget is what a budget of so many tokens comes to, between LeastBudget and the tenant's ceiling.
func (l Limits) Budget(tokens int) int {
	return max(min(tokens, cmp.Or(l.OutputCeiling, tokens)), LeastBudget)
}

func (c Capacity) withDefaults() Capacity {
	return Capacity{Memory: cmp.Or(c.Memory, 4<<30), Queue: cmp.Or(c.Queue, 256)}
}
