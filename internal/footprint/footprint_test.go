package footprint

import (
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"codemode/internal/testkit/expect"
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
	t.Setenv("GOGC", "")
	Tend()
	await("a small heap", func(percent uint64) bool { return percent > 100 })
	large := make([]byte, 2*headroom)
	await("a large heap", func(percent uint64) bool { return percent == 100 })
	runtime.KeepAlive(large)
	await("a small heap again", func(percent uint64) bool { return percent > 100 })
}

func TestTrimmingWaitsForWorkAndThenForRest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var allocated, live, trims, looks atomic.Uint64
		collected := make(chan struct{}, 1)
		defer close(collected)
		go trimAtRest(collected, func() heap {
			looks.Add(1)
			return heap{allocated.Load(), live.Load()}
		}, func() { trims.Add(1) })
		work := func(bytes uint64, seconds int) {
			allocated.Add(bytes)
			collected <- struct{}{}
			for range 2 * seconds {
				time.Sleep(restTime / 2)
				allocated.Add(stillness)
			}
		}

		work(worthTrimming, 10)
		expect.Equal(t, trims.Load(), 0) // still busy
		time.Sleep(3 * restTime)
		expect.Equal(t, trims.Load(), 1)

		looked := looks.Load()
		time.Sleep(time.Hour)
		expect.Equal(t, looks.Load(), looked) // idle

		work(worthTrimming/2, 0)
		time.Sleep(time.Minute)
		live.Store(100 * worthTrimming)
		work(worthTrimming, 0)
		time.Sleep(time.Minute)
		expect.Equal(t, trims.Load(), 1) // too little, and then too little for so large a heap
	})
}

func TestTheLimitFollowsTheCapacityAndStaysAboveWhatIsLive(t *testing.T) {
	const capacity = 256 << 20
	for live := int64(0); live < 4*capacity; live += 1 << 20 {
		limit := limitFor(uint64(live), capacity)
		if limit < live+headroom || live < capacity/2 && limit > capacity {
			t.Fatalf("the limit is %d with %d live", limit, live)
		}
	}
}
