package server_test

import (
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"

	"codemode/internal/app"
	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
	"codemode/runtime"
)

// BenchmarkCostOfMetrics compares the throughput of empty runs over HTTP with and without counting
// and history. The two take turns, so that a noisy machine weighs on both alike.
func BenchmarkCostOfMetrics(b *testing.B) {
	const clients, runs = 16, 200
	with, without := open(b, oneUser, nil, app.Options{}), open(b, oneUser, nil, app.Options{})
	expect.NoError(b, without.app.Runtime.Close())
	without.app.Runtime = runtime.New(runtime.Options{Hub: without.app.Hub, Store: without.app.Store, CacheDir: testkit.EngineCache(b)})
	round := func(f *fixture) time.Duration {
		start := time.Now()
		var group sync.WaitGroup
		for client := range clients {
			group.Go(func() {
				for run := range runs {
					if reply := <-later(b, f.local, fmt.Sprintf("return 40 + 2 // %d %d", client, run)); reply.Text() != "42" {
						b.Error(reply.Body)
					}
				}
			})
		}
		group.Wait()
		expect.NoError(b, f.app.Audit.Flush(b.Context()))
		return time.Since(start)
	}
	for _, f := range []*fixture{with, without} {
		f.listen("127.0.0.1:0")
		f.local.Client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: clients}}
		round(f)
	}
	var spentWith, spentWithout time.Duration
	for b.Loop() {
		spentWith += round(with)
		spentWithout += round(without)
	}
	b.ReportMetric(100*(1-spentWithout.Seconds()/spentWith.Seconds()), "%-of-throughput")
}
