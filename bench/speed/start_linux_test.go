package speed

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

// rest is how long a process is left alone before it counts as idle.
const rest = 5 * time.Second

func callOnce(tb testing.TB, home *testkit.Home, d door) {
	script(7, "return [(await mock.echo({value: 7})).value]")(tb, home, d)
}

// BenchmarkStart times a stdio server from its start to the answer of a script that calls a tool.
func BenchmarkStart(b *testing.B) {
	start := func(b *testing.B, home *testkit.Home, prepare func()) {
		for b.Loop() {
			b.StopTimer()
			prepare()
			b.StartTimer()
			d := openStdio(b, home)
			callOnce(b, home, d)
			b.StopTimer()
			d.close()
			b.StartTimer()
		}
	}
	b.Run("first", func(b *testing.B) {
		home := newHome(b, setup{})
		start(b, home, func() { forget(b, home) })
	})
	for _, servers := range []int{1, 12, 600} {
		b.Run(fmt.Sprintf("later/%dservers", servers), func(b *testing.B) {
			start(b, newHome(b, setup{servers: servers - 1}), func() {})
		})
	}
}

// forget makes the next start a first one.
func forget(tb testing.TB, home *testkit.Home) {
	expect.NoError(tb, os.RemoveAll(filepath.Join(home.Dir, "data")))
}

// BenchmarkIdleMemory reports the memory of a stdio server with a dozen servers behind it, at rest
// after each stage of use.
func BenchmarkIdleMemory(b *testing.B) {
	for _, start := range []string{"first", "later"} {
		b.Run(start, func(b *testing.B) {
			home := newHome(b, setup{servers: 11})
			if start == "first" {
				forget(b, home)
			}
			d := openStdio(b, home)
			report := func(stage string) {
				time.Sleep(rest)
				used := d.usage()
				b.ReportMetric(used.resident, stage+"-MB")
				b.ReportMetric(used.private, stage+"-private-MB")
			}
			report("0-started")
			d.request("tools/list", map[string]any{})
			ask("search", "query", "delete a ticket", "delete_ticket")(b, home, d)
			callOnce(b, home, d)
			report("1-used")
			script(10*rowsPerMegabyte, `return [(await mock.data({kind: "json", mb: 10})).length]`)(b, home, d)
			report("2-after-10MB")
			b.ReportMetric(0, "ns/op")
		})
	}
}
