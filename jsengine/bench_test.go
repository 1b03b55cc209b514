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

const (
	groupRecords = `const g = {};
		for (const r of input.filter((r) => r.status === "open")) g[r.region] = (g[r.region] ?? 0) + r.amount;
		return g`
	arithmetic = `let s = 0; for (let i = 0; i < 1e6; i++) s = (s + i * 7) % 1000003; return s`
)

func benchmarkScript(b *testing.B, e *Engine, body string, input any) {
	b.Helper()
	if err := e.Ready(b.Context()); err != nil {
		b.Fatal(err)
	}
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

// BenchmarkFuel runs the same work on the metered module and on the module as it is vendored.
func BenchmarkFuel(b *testing.B) {
	unmetered := newEngine(Options{CacheDir: cacheDir, Prelude: testPrelude}, func() ([]byte, error) { return quickJS, nil })
	defer func() { _ = unmetered.Close() }()
	for _, work := range []expression{
		{want: "arithmetic", js: arithmetic},
		{want: "calls", js: `const fib = (n) => n < 2 ? n : fib(n - 1) + fib(n - 2); return fib(26)`},
		{want: "objects", js: `let n = 0; for (let i = 0; i < 100; i++) n += Array.from({length: 500}, (_, id) => ({id, name: "n" + id}))
			.filter((r) => r.id % 3).sort((a, b) => a.name < b.name ? -1 : 1).length; return n`},
		{want: "strings", js: `const text = "an error at line 12\n".repeat(500); let n = 0;
			for (let i = 0; i < 30; i++) n += text.split("\n").filter((l) => /line \d+/.test(l)).join().toUpperCase().length; return n`},
	} {
		b.Run(work.want+"/metered", func(b *testing.B) { benchmarkScript(b, shared, work.js, nil) })
		b.Run(work.want+"/unmetered", func(b *testing.B) { benchmarkScript(b, unmetered, work.js, nil) })
	}
}

// BenchmarkSecondStart is the time from New to the first answer, with the cache filled.
func BenchmarkSecondStart(b *testing.B) {
	if err := shared.Ready(b.Context()); err != nil {
		b.Fatal(err)
	}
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
		if err != nil {
			b.Fatal(err)
		}
		_ = response.Body.Close()
		times = append(times, time.Since(start))
	}
	slices.Sort(times)
	b.ReportMetric(times[len(times)*99/100].Seconds()*1000, "ms-p99")
}
