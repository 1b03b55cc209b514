package catalog_test

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"codemode/catalog"
)

// The tools here are made up: see writer.

func eachSize(b *testing.B, run func(*testing.B, []*catalog.Server)) {
	for _, tools := range []int{500, 5000, 50000} {
		b.Run(fmt.Sprint(tools), func(b *testing.B) { run(b, newWriter(1).servers(tools)) })
	}
}

func timeSearch(c *catalog.Catalog, text string) time.Duration {
	start := time.Now()
	c.Search(catalog.Query{Text: text, Count: count})
	return time.Since(start)
}

func median(times []time.Duration) float64 {
	slices.Sort(times)
	return float64(times[len(times)/2]) / float64(time.Microsecond)
}

func BenchmarkSearch(b *testing.B) {
	eachSize(b, func(b *testing.B, servers []*catalog.Server) {
		c, w := of(servers...), newWriter(2)
		warm(c)
		var times []time.Duration
		for b.Loop() {
			times = append(times, timeSearch(c, w.words(4, " ")))
		}
		b.ReportMetric(median(times), "p50-µs")
	})
}

func BenchmarkIndex(b *testing.B) {
	eachSize(b, func(b *testing.B, servers []*catalog.Server) {
		heap := func() float64 {
			var stats runtime.MemStats
			runtime.GC()
			runtime.GC() // The second empties the pools.
			runtime.ReadMemStats(&stats)
			return float64(stats.HeapAlloc)
		}
		before := heap()
		var c *catalog.Catalog
		for b.Loop() {
			c = of(servers...)
			warm(c)
		}
		b.ReportMetric((heap()-before)/float64(len(c.Tools())), "held-B/tool")
	})
}

// BenchmarkSearchAfterChange is the first search after one server has changed all its tools.
func BenchmarkSearchAfterChange(b *testing.B) {
	eachSize(b, func(b *testing.B, servers []*catalog.Server) {
		w, source := newWriter(2), catalog.Source{Servers: servers, Index: &catalog.Index{}, Viewer: "viewer"}
		timeSearch(catalog.New(source), "file")
		for b.Loop() {
			source.Servers = append(slices.Clone(servers), w.servers(25)...)
			timeSearch(catalog.New(source), w.words(4, " "))
		}
	})
}

// BenchmarkSkillsAndGates sends each query to 5,000 tools with and without 500 skills and 100 gates.
func BenchmarkSkillsAndGates(b *testing.B) {
	w := newWriter(1)
	source := catalog.Source{Servers: w.servers(5000)}
	source.Skills = w.skills(500, source.Servers)
	for _, server := range source.Servers[:100] {
		source.Rules = append(source.Rules, catalog.Rule{Tools: []string{server.Name + "/*_1"}, Text: w.words(12, " "), Code: "refused"})
	}
	catalogs := [...]*catalog.Catalog{of(source.Servers...), catalog.New(source)}
	warm(catalogs[0])
	warm(catalogs[1])
	var times [2][]time.Duration
	for i := 0; b.Loop(); i++ {
		text := w.words(4, " ")
		for _, which := range [...]int{i % 2, 1 - i%2} {
			times[which] = append(times[which], timeSearch(catalogs[which], text))
		}
	}
	b.ReportMetric(100*(median(times[1])/median(times[0])-1), "p50-added-%")
}

func BenchmarkLearn(b *testing.B) {
	for _, rows := range []int{10, 10_000, 500_000} {
		result := []byte(`{"rows": [` + strings.Repeat(`{"id": 1, "title": "The export stops", "owner": {"login": "admin"}},`, rows) + `{}]}`)
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			for b.Loop() {
				catalog.Learn(nil, result)
			}
		})
	}
}

// warm makes a catalog build its index.
func warm(c *catalog.Catalog) { c.Search(catalog.Query{Text: "list"}) }
