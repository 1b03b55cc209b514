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

	// The process is at rest when it allocates less than stillness in one beat. What start-up
	// leaves goes sooner, since it is not needed again.
	firstBeat = 100 * time.Millisecond
	beat      = 500 * time.Millisecond
	stillness = 128 << 10
	// worthTrimming spares a small request now and then the cost of faulting its pages back in.
	// A large heap, which takes long to collect, raises it to a quarter of its size.
	worthTrimming = 2 << 20
	// settleBeats outlasts the chores that follow work, such as writing history and shrinking pools.
	settleBeats = 6
)

// Tend manages the process's memory from now on. Call it once. A GOGC set by the user stays in force.
func Tend() {
	if os.Getenv("GOGC") == "" {
		keepHeadroom(0)
	}
	beats := time.NewTicker(firstBeat)
	go trimAtRest(beats.C, readActivity, func() {
		trim()
		beats.Reset(beat)
	})
}

// keepHeadroom sets GOGC for the live heap, now and after each collection.
func keepHeadroom(current int) {
	wanted := percentFor(read("/gc/heap/live:bytes"))
	if wanted != current {
		debug.SetGCPercent(wanted)
	}
	// A pointer, since tiny objects without one share a block and might outlive a collection.
	runtime.AddCleanup(new(*byte), keepHeadroom, wanted)
}

// percentFor moves in whole hundreds, because each change stops the world.
func percentFor(live uint64) int { return 100 * max(1, int(headroom/max(live, smallestHeap))) }

// activity is the live heap, and what the process has done since it started.
type activity struct{ allocated, collections, live uint64 }

func readActivity() activity {
	return activity{read("/gc/heap/allocs:bytes"), read("/gc/cycles/total:gc-cycles"), read("/gc/heap/live:bytes")}
}

// trimAtRest calls trim when the process comes to rest after some work, and again when it has
// settled. A collection counts as work, since Go starts one every two minutes, and it reads much of
// the program's type data.
func trimAtRest(beats <-chan time.Time, current func() activity, trim func()) {
	var atLastBeat, atLastTrim activity
	untilSettled := 0
	for range beats {
		now := current()
		if now.allocated-atLastBeat.allocated < stillness {
			worked := now.allocated-atLastTrim.allocated >= max(worthTrimming, now.live/4) || now.collections != atLastTrim.collections
			if untilSettled--; worked {
				untilSettled = settleBeats
			}
			if worked || untilSettled == 0 {
				trim()
				now = current()
				atLastTrim = now
			}
		}
		atLastBeat = now
	}
}

func trim() {
	runtime.GC() // a sync.Pool lets go of its buffers only at the second collection
	debug.FreeOSMemory()
	unmapProgram()
}

func read(metric string) uint64 {
	sample := []metrics.Sample{{Name: metric}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
