// Package footprint fits the process's memory to its work: room to allocate while it is busy, and
// as little as possible while it waits. Left alone, Go collects a small heap every few hundred
// requests, and keeps a burst's garbage for minutes.
package footprint

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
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

// Tend manages the process's memory from now on. Call it once. A GOGC set by the user stays in force.
func Tend() {
	// Each collection is a sign of work, so an idle process needs no timer.
	collected := make(chan struct{}, 1)
	collected <- struct{}{} // for what start-up leaves
	fitHeadroom := os.Getenv("GOGC") == ""
	percent := 0
	afterEachCollection(func() {
		if wanted := percentFor(read("/gc/heap/live:bytes")); fitHeadroom && wanted != percent {
			percent = wanted
			debug.SetGCPercent(percent)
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
