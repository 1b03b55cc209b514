package footprint

import (
	"runtime"
	"slices"
	"testing"
	"time"
)

func TestHeadroomFollowsTheLiveHeap(t *testing.T) {
	await := func(what string, holds func(percent uint64) bool) {
		t.Helper()
		for deadline := time.Now().Add(time.Minute); !holds(read("/gc/gogc:percent")); runtime.GC() {
			if time.Now().After(deadline) {
				t.Fatalf("GOGC is %d with %s", read("/gc/gogc:percent"), what)
			}
		}
	}
	keepHeadroom(0)
	await("a small heap", func(percent uint64) bool { return percent > 100 })
	large := make([]byte, 2*headroom)
	await("a large heap", func(percent uint64) bool { return percent == 100 })
	runtime.KeepAlive(large)
	await("a small heap again", func(percent uint64) bool { return percent > 100 })
}

func TestTrimsAfterWorkAndOnceSettled(t *testing.T) {
	const small, large = worthTrimming / 4, 2 * worthTrimming
	perBeat := []activity{{large, 1}, {large, 0}, {}, {}, {small, 0}, {}, {}, {large, 0}, {stillness / 2, 0}, {}, {0, 1}}
	perBeat = append(perBeat, make([]activity, 3*settleBeats)...)
	beats := make(chan time.Time, len(perBeat))
	for range perBeat {
		beats <- time.Time{}
	}
	close(beats)
	current := func() int { return len(perBeat) - len(beats) - 1 }
	soFar := func() (total activity) {
		for _, step := range perBeat[:current()+1] {
			total.allocated += step.allocated
			total.collections += step.collections
		}
		return total
	}
	var trimmed []int
	trimAtRest(beats, soFar, func() {
		trimmed = append(trimmed, current())
		perBeat[current()].collections += 2
	})
	if want := []int{2, 8, 10, 10 + settleBeats}; !slices.Equal(trimmed, want) {
		t.Errorf("trimmed at beats %v, want %v", trimmed, want)
	}
}
