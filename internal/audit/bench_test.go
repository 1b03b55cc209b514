package audit_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"codemode/internal/audit"
	"codemode/internal/store"
	"codemode/internal/store/storetest"
	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
	"codemode/metrics"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func openLog(b *testing.B) *audit.Log { return openLogOn(b, store.Options{}) }

func openLogOn(b *testing.B, options store.Options) *audit.Log {
	tokenizer.Count("load the vocabulary")
	recorder := metrics.NewRecorder(metrics.Options{Tokenizer: tokenizer})
	log := audit.New(audit.Options{Store: storetest.Open(b, options), Recorder: recorder})
	b.Cleanup(func() { _ = log.Close() })
	b.ReportAllocs()
	b.ResetTimer()
	return log
}

func newRunID() string {
	return fmt.Sprintf("run_%06x%010x", time.Now().UnixMilli()/4%(1<<24), rand.Uint64()>>24)
}

// BenchmarkWrite measures what a call that may write waits for, with the later report of its outcome.
// The store is SQLite unless the name says otherwise.
func BenchmarkWrite(b *testing.B) {
	write := func(log *audit.Log, run string, number int) {
		call := sending(run, number)
		expect.Equal(b, log.RecordWrite(b.Context(), call), nil)
		call.Settled, call.Record.Outcome = true, metrics.OutcomeOK
		log.RecordCall(call)
	}
	b.Run("first of its run", func(b *testing.B) {
		for log := openLog(b); b.Loop(); {
			write(log, newRunID(), 0)
		}
	})
	b.Run("on PostgreSQL", func(b *testing.B) {
		for log := openLogOn(b, store.Options{URL: testkit.Postgres(b)}); b.Loop(); {
			write(log, newRunID(), 0)
		}
	})
	b.Run("later in its run", func(b *testing.B) {
		log := openLog(b)
		for number := 0; b.Loop(); number++ {
			write(log, "r", number)
		}
	})
	b.Run("16 at once for each core", func(b *testing.B) {
		log := openLog(b)
		b.SetParallelism(16)
		b.RunParallel(func(pb *testing.PB) {
			for pb.Next() {
				write(log, newRunID(), 0)
			}
		})
	})
}

// BenchmarkRun measures all the background work for a run with some reads, up to its rows on the disk.
func BenchmarkRun(b *testing.B) {
	for _, reads := range []int{0, 10} {
		b.Run(fmt.Sprint(reads, " reads"), func(b *testing.B) {
			log := openLog(b)
			for i := range b.N {
				run := &metrics.Run{ID: newRunID(), Tenant: "acme", Script: fmt.Sprint("return 1 + ", i), Answer: "2", Status: "done", Started: time.Now()}
				for number := range reads {
					call := sending(run.ID, number)
					call.Settled, call.Record.Outcome = true, metrics.OutcomeOK
					log.RecordCall(call)
					run.Calls = append(run.Calls, call.Record)
				}
				log.RecordRun(run)
				if i%2000 == 1999 || i == b.N-1 {
					expect.NoError(b, log.Flush(b.Context()))
				}
			}
		})
	}
}
