// Package footprint fits the process's memory to its work: room to allocate while it is busy, and
// as little as possible while it waits. Left alone, Go collects a small heap every few hundred
// requests, and keeps a burst's garbage for minutes.
package footprint

import (
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
	"time"
)

const (
	// headroom is the least that may be allocated between two collections.
	headroom = 24 << 20
	// smallestHeap is the live heap below which Go's own goal stops shrinking.
	smallestHeap = 4 << 20

	// The process is at rest when it allocates less than stillness in restTime. That outlasts the
	// chores that follow work, such as writing the audit log.
	restTime  = time.Second
	stillness = 128 << 10
	// worthTrimming spares a process that did little a collection. A large heap, which takes long to
	// collect, raises it to a quarter of its size.
	worthTrimming = 2 << 20
)

// capacity is what Bound was given, or zero.
var capacity atomic.Int64

// Bound makes Tend collect garbage early rather than let it take the process past so many bytes.
func Bound(bytes int64) { capacity.Store(bytes) }

// Tend manages the process's memory from now on. Call it once. A GOGC or GOMEMLIMIT set by the user
// stays in force.
func Tend() {
	// Each collection is a sign of work, so an idle process needs no timer.
	collected := make(chan struct{}, 1)
	collected <- struct{}{} // for what start-up leaves
	fitHeadroom := os.Getenv("GOGC") == ""
	fitLimit := os.Getenv("GOMEMLIMIT") == ""
	percent, limit := 0, int64(math.MaxInt64)
	afterEachCollection(func() {
		live := read("/gc/heap/live:bytes")
		if wanted := percentFor(live); fitHeadroom && wanted != percent {
			percent = wanted
			debug.SetGCPercent(percent)
		}
		if wanted := limitFor(live, capacity.Load()); fitLimit && wanted != limit {
			limit = wanted
			debug.SetMemoryLimit(limit)
		}
		select {
		case collected <- struct{}{}:
		default:
		}
	})
	go trimAtRest(collected, readHeap, trim)
}

// afterEachCollection also calls do at once.
func afterEachCollection(do func()) {
	do()
	// A pointer, since tiny objects without one share a block and might outlive a collection.
	runtime.AddCleanup(new(*byte), afterEachCollection, do)
}

// percentFor moves in whole hundreds, because each change stops the world.
func percentFor(live uint64) int { return 100 * max(1, int(headroom/max(live, smallestHeap))) }

// limitFor leaves part of the capacity to the scripts' heaps, which are not Go's. It stays well above
// what is live, or the collector would never rest.
func limitFor(live uint64, capacity int64) int64 {
	if capacity == 0 {
		return math.MaxInt64
	}
	return max(capacity*5/8, (int64(live)*5/4/headroom+2)*headroom)
}

// heap holds the bytes that the process has allocated since it started, and those that are live.
type heap struct{ allocated, live uint64 }

func readHeap() heap { return heap{read("/gc/heap/allocs:bytes"), read("/gc/heap/live:bytes")} }

// trimAtRest waits for a collection and then for rest, and trims if there has been enough work. Go
// collects at least every two minutes, so less work than the headroom is trimmed too.
func trimAtRest(collected <-chan struct{}, current func() heap, trim func()) {
	var trimmedAt uint64
	for range collected {
		if now := current(); now.allocated-trimmedAt < max(worthTrimming, now.live/4) {
			continue
		}
		for atRest := false; !atRest; {
			before := current().allocated
			time.Sleep(restTime)
			atRest = current().allocated-before < stillness
		}
		trim()
		trimmedAt = current().allocated
	}
}

func trim() {
	runtime.GC() // a sync.Pool lets go of its buffers only at the second collection
	debug.FreeOSMemory()
}

func read(metric string) uint64 {
	sample := []metrics.Sample{{Name: metric}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
