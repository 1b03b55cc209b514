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

func TestTrimsOnceAfterWork(t *testing.T) {
	const small, large = worthTrimming / 4, 2 * worthTrimming
	perBeat := []uint64{large, large, 0, 0, small, 0, 0, large, stillness / 2, 0}
	beats := make(chan time.Time, len(perBeat))
	for range perBeat {
		beats <- time.Time{}
	}
	close(beats)
	current := func() int { return len(perBeat) - len(beats) - 1 }
	allocated := func() (total uint64) {
		for _, bytes := range perBeat[:current()+1] {
			total += bytes
		}
		return total
	}
	var trimmed []int
	trimAtRest(beats, allocated, func() { trimmed = append(trimmed, current()) })
	if want := []int{2, 8}; !slices.Equal(trimmed, want) {
		t.Errorf("trimmed at beats %v, want %v", trimmed, want)
	}
}
