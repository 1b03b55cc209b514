package store_test

import (
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/klauspost/compress/snappy"
	"golang.org/x/sync/errgroup"

	"codemode/internal/store"
	"codemode/internal/store/storetest"
	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
	"codemode/proxy"
)

const runsInBlock = 500

// restoreReleased fills an empty store with what 0.1.0 wrote, and returns a connection to it.
func restoreReleased(t testing.TB, options store.Options) *sql.DB {
	released := filepath.Join(testkit.Root(), "e2e", "testdata", "released", "0.1.0")
	if options.URL == "" {
		expect.NoError(t, os.CopyFS(options.DataDir, os.DirFS(filepath.Join(released, "sqlite"))))
		return connect(t, "sqlite", filepath.Join(options.DataDir, "codemode.db")+"?_pragma=synchronous(OFF)")
	}
	db := connect(t, "pgx", options.URL)
	_, err := db.Exec(testkit.ReadFile(t, released, "postgres", "dump.sql") + "RESET search_path;")
	expect.NoError(t, err)
	return db
}

func connect(t testing.TB, driver, source string) *sql.DB {
	db, err := sql.Open(driver, source)
	expect.NoError(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

// addBlock adds a block as 0.1.0 wrote them. Its runs have one call each, and their ids depend only on the seed.
func addBlock(t testing.TB, db *sql.DB, id int, seed uint64, ended time.Time) {
	random := rand.New(rand.NewPCG(seed, 0))
	var lines []byte
	for i := range runsInBlock {
		lines = fmt.Appendf(lines, `{"id":"run_%016x","tenant":"big","caller":"me","script":"return s.t({n: %d}) // \u0000","status":"done",`+
			`"ended":%d,"duration":5000000,"tokens":{"input":9},"calls":[{"tool":"s/t","start":1000,"outcome":"ok","args":"{\"n\":%[2]d}"}]}`+"\n",
			random.Uint64(), i, ended.UnixMilli()+int64(i))
	}
	_, err := db.Exec(`INSERT INTO history VALUES ($1, 'big', $2, $2, 5, 0, '', $3)`, id, ended.UnixMilli(), snappy.Encode(nil, lines))
	expect.NoError(t, err)
}

func TestBlocksBecomeRowsDespiteAStopHalfwayAndTwoReplicas(t *testing.T) {
	storetest.EachDatabase(t, func(t *testing.T, options store.Options) {
		const blocks = 4
		db, start := restoreReleased(t, options), time.Now().Add(-time.Hour)
		for id := range blocks {
			addBlock(t, db, id, uint64(id), start.Add(time.Duration(id)*time.Second))
		}
		addBlock(t, db, blocks, 0, start) // the same runs again
		_, err := db.Exec(`INSERT INTO history VALUES (99, 'big', 0, $1, 5, 0, '', $2)`, start.UnixMilli()+1500, []byte("damaged"))
		expect.NoError(t, err)

		_, err = store.Open(t.Context(), options)
		expect.Contains(t, fmt.Sprint(err), "row 99 of the table history", "delete it")
		_, err = db.Exec(`DELETE FROM history WHERE id = 99`)
		expect.NoError(t, err)
		var replicas errgroup.Group
		for range 2 {
			replicas.Go(func() error {
				opened, err := store.Open(t.Context(), options)
				if err != nil {
					return err
				}
				return opened.Close()
			})
		}
		expect.NoError(t, replicas.Wait())

		s := storetest.Open(t, options)
		entries, logErr := s.AuditLog(t.Context(), store.AuditQuery{Tenant: "big", Limit: 1e6})
		used, err := s.MostUsedTools(t.Context(), proxy.Caller{Tenant: "big", ID: "me"}, time.Now(), 5)
		expect.NoError(t, errors.Join(logErr, err))
		expect.Equal(t, len(entries), 2*blocks*runsInBlock)
		expect.Equal(t, used[0].Tool, "s/t")
	})
}

// BenchmarkAMillionRuns migrates and reads a million runs with a call each on SQLite. It then prunes a
// tenth, and reports the longest that another process's write waited. Run it with -benchtime 1x.
func BenchmarkAMillionRuns(b *testing.B) {
	options := store.Options{DataDir: b.TempDir()}
	db, start := restoreReleased(b, options), time.Now().Add(-10*day)
	for id := range 1_000_000 / runsInBlock {
		addBlock(b, db, id, uint64(id), start.Add(time.Duration(id)*time.Second))
	}
	expect.NoError(b, db.Close())
	timed := func(unit string, work func() error) {
		began := time.Now()
		expect.NoError(b, work())
		b.ReportMetric(float64(time.Since(began).Milliseconds()), unit)
	}
	var s *store.Store
	timed("ms-migrate", func() error { s = storetest.Open(b, options); return nil })
	b.ReportMetric(float64(fileSize(b, options)>>20), "MiB-full")
	timed("ms-read", func() error {
		_, logErr := s.AuditLog(b.Context(), store.AuditQuery{})
		_, quietErr := s.AuditLog(b.Context(), store.AuditQuery{Tenant: "acme"})
		_, err := s.History(b.Context(), store.HistoryQuery{})
		return errors.Join(logErr, quietErr, err)
	})
	timed("ms-weigh", func() error { return s.TrimHistory(b.Context(), 1<<40) })

	other := storetest.Open(b, options)
	timed("ms-prune", func() error {
		pruned := make(chan error, 1)
		go func() {
			pruned <- errors.Join(s.PruneHistory(b.Context(), start.Add(200*time.Second)), s.Shrink(b.Context()))
		}()
		var longest time.Duration
		for ; len(pruned) == 0; time.Sleep(100 * time.Millisecond) {
			began := time.Now()
			run := store.RunRecord{ID: began.String(), Ended: began.Add(day).UnixMilli()}
			expect.NoError(b, other.WriteHistory(b.Context(), &store.Batch{Runs: []store.RunReport{{RunRecord: run}}}))
			longest = max(longest, time.Since(began))
		}
		b.ReportMetric(float64(longest.Milliseconds()), "ms-longest-wait")
		return <-pruned
	})
	b.ReportMetric(float64(fileSize(b, options)>>20), "MiB-pruned")
}

func fileSize(t testing.TB, options store.Options) int64 {
	info, err := os.Stat(filepath.Join(options.DataDir, "codemode.db"))
	expect.NoError(t, err)
	return info.Size()
}
