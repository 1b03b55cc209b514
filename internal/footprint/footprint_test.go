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

func TestTrimming(t *testing.T) {
	small, large := activity{allocated: worthTrimming / 4}, activity{allocated: 2 * worthTrimming}
	for name, c := range map[string]struct {
		perBeat []activity
		live    uint64
		want    []int
	}{
		"waits for the work to end":        {[]activity{large, large, large}, 0, []int{3, 3 + settleBeats}},
		"settles once after two bursts":    {[]activity{large, {}, {}, large}, 0, []int{1, 4, 4 + settleBeats}},
		"settles after the chores":         {[]activity{large, {}, small, small}, 0, []int{1, 3 + settleBeats}},
		"lets a small request pass":        {[]activity{small}, 0, nil},
		"adds small requests up":           {[]activity{small, {}, small, {}, small, {}, small}, 0, []int{7, 7 + settleBeats}},
		"follows a periodic collection":    {[]activity{{}, {collections: 1}}, 0, []int{1, 1 + settleBeats}},
		"collects a large heap less often": {[]activity{large}, 100 * worthTrimming, nil},
	} {
		perBeat := slices.Concat(c.perBeat, make([]activity, 3*settleBeats))
		beats := make(chan time.Time, len(perBeat))
		for range perBeat {
			beats <- time.Time{}
		}
		close(beats)
		now := func() int { return len(perBeat) - len(beats) - 1 }
		soFar := func() activity {
			total := activity{live: c.live}
			for _, step := range perBeat[:now()+1] {
				total.allocated += step.allocated
				total.collections += step.collections
			}
			return total
		}
		var trimmed []int
		trimAtRest(beats, soFar, func() {
			trimmed = append(trimmed, now())
			perBeat[now()].collections += 2
		})
		if !slices.Equal(trimmed, c.want) {
			t.Errorf("%s: trimmed at beats %v, want %v", name, trimmed, c.want)
		}
	}
}
