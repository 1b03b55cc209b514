package jsengine

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"codemode/internal/testkit/expect"
)

// records is JSON of about 125 bytes a record.
func records(count int) JSON {
	var text bytes.Buffer
	text.WriteByte('[')
	for i := range count {
		if i > 0 {
			text.WriteByte(',')
		}
		fmt.Fprintf(&text, `{"id":%d,"name":"customer-%d","email":"user%d@example.test","region":%q,"status":%q,"amount":%d,"qty":%d}`,
			i, i, i, []string{"north", "south", "east", "west"}[i%4], []string{"closed", "open", "open"}[i%3], i*37%1000, i%17)
	}
	return append(text.Bytes(), ']')
}

const groupRecords = `const g = {};
	for (const r of input.filter((r) => r.status === "open")) g[r.region] = (g[r.region] ?? 0) + r.amount;
	return g`

func benchmarkScript(b *testing.B, e *Engine, body string, input any) {
	b.Helper()
	expect.NoError(b, e.Ready(b.Context()))
	for b.Loop() {
		s := &session{}
		s.VM, _ = e.Start(b.Context(), patient, s.host)
		if _, err := s.run(body, input); err != nil {
			b.Fatal(err)
		}
		s.Close()
	}
}

func BenchmarkEmptyRun(b *testing.B) {
	b.ReportAllocs()
	benchmarkScript(b, shared, "return 1", nil)
}

func BenchmarkRecords(b *testing.B) {
	input := records(8000)
	b.Run("load", func(b *testing.B) { benchmarkScript(b, shared, "return input.length", input) })
	b.Run("group", func(b *testing.B) { benchmarkScript(b, shared, groupRecords, input) })
}

// BenchmarkRoundTrip moves a value in and out. Its MB/s should hardly depend on the size.
func BenchmarkRoundTrip(b *testing.B) {
	text := func(line string) func(int) any {
		return func(size int) any { return strings.Repeat(line, size/len(line)) }
	}
	for _, kind := range []struct {
		name string
		make func(size int) any
	}{
		{"json", func(size int) any { return records(size / 125) }},
		{"ascii", text("The export stops halfway through the \"large\" files.\n")},
		{"unicode", text("Экспорт больших файлов обрывается: 导出中断 😀\n")},
	} {
		for _, megabytes := range []int{1, 10, 30} {
			b.Run(fmt.Sprintf("%s/%dMB", kind.name, megabytes), func(b *testing.B) {
				b.SetBytes(int64(megabytes) * 1e6)
				benchmarkScript(b, shared, "return input", kind.make(megabytes*1e6))
			})
		}
	}
}

// workloads keep different parts of the interpreter busy for about a millisecond.
var workloads = []struct{ name, js string }{
	{"arithmetic", `let s = 0; for (let i = 0; i < 1e4; i++) s = (s + i * 7) % 1000003; return s`},
	{"calls", `const fib = (n) => n < 2 ? n : fib(n - 1) + fib(n - 2); return fib(18)`},
	{"objects", `return Array.from({length: 500}, (_, id) => ({id, name: "n" + id}))
		.filter((r) => r.id % 3).sort((a, b) => a.name < b.name ? -1 : 1).at(-1)`},
	{"strings", `return "an error at line 12\n".repeat(500).split("\n").filter((l) => /line \d+/.test(l)).join().toUpperCase().length`},
}

func BenchmarkLoop(b *testing.B) {
	benchmarkScript(b, shared, `let s = 0; for (let i = 0; i < 1e6; i++) s = (s + i * 7) % 1000003; return s`, nil)
}

// BenchmarkFuel reports what the fuel counter adds to the time, and what the fast paths and the tuning take off it.
func BenchmarkFuel(b *testing.B) {
	options := Options{CacheDir: cacheDir, Prelude: testPrelude}
	vendored, metered := newEngine(options), newEngine(options, meter)
	defer func() { _, _ = vendored.Close(), metered.Close() }()
	for _, work := range workloads {
		b.Run(work.name, func(b *testing.B) {
			// The engines take turns and the best time counts, so that noise does not favour one.
			best := map[*Engine]time.Duration{shared: time.Hour, vendored: time.Hour, metered: time.Hour}
			for b.Loop() {
				for e := range best {
					s := open(b.Context(), b, e, patient)
					if _, err := s.run(work.js, nil); err != nil {
						b.Fatal(err)
					}
					best[e] = min(best[e], s.CPU())
					s.Close()
				}
			}
			b.ReportMetric(float64(best[shared]), "ns/op")
			b.ReportMetric(100*(best[metered].Seconds()/best[vendored].Seconds()-1), "%-fuel")
			b.ReportMetric(100*(best[shared].Seconds()/best[metered].Seconds()-1), "%-tuning")
		})
	}
}

// BenchmarkSecondStart is the time from New to the first answer, with the cache filled.
func BenchmarkSecondStart(b *testing.B) {
	expect.NoError(b, shared.Ready(b.Context()))
	for b.Loop() {
		e := New(Options{CacheDir: cacheDir, Prelude: testPrelude})
		s := open(b.Context(), b, e, patient)
		if _, err := s.run("return 1", nil); err != nil {
			b.Fatal(err)
		}
		s.Close()
		_ = e.Close()
	}
}

// BenchmarkBesideRunaways is a trivial run, asked for over HTTP, while another tenant has 32 runaways.
func BenchmarkBesideRunaways(b *testing.B) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		if _, err := evalWith(b, Limits{Share: "quiet"}, "return 1", nil); err != nil {
			b.Error(err)
		}
	}))
	defer server.Close()
	hog(b, "noisy", 32)
	var times []time.Duration
	for b.Loop() {
		start := time.Now()
		response, err := server.Client().Get(server.URL)
		expect.NoError(b, err)
		_ = response.Body.Close()
		times = append(times, time.Since(start))
	}
	slices.Sort(times)
	b.ReportMetric(times[len(times)*99/100].Seconds()*1000, "ms-p99")
}
