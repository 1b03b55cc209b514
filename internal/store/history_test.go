package store_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"codemode/internal/store"
	"codemode/internal/store/storetest"
	"codemode/internal/testkit/expect"
	"codemode/metrics"
)

func writeRuns(t *testing.T, s *store.Store, runs ...metrics.Record) {
	t.Helper()
	expect.NoError(t, s.WriteHistory(t.Context(), &metrics.Batch{Runs: runs}))
}

func historyIDs(t *testing.T, s *store.Store, query store.HistoryQuery) (ids []string) {
	t.Helper()
	for {
		page, err := s.History(t.Context(), query)
		expect.NoError(t, err)
		for _, run := range page.Runs {
			ids = append(ids, run.ID)
		}
		if query.Cursor = page.Next; page.Next == "" {
			return ids
		}
	}
}

func TestHistoryPagesThroughBlocksThatOverlap(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		r := rand.New(rand.NewPCG(1, 2))
		var latestFirst []metrics.Record
		for i := 999; i >= 600; i-- {
			latestFirst = append(latestFirst, metrics.Record{ID: fmt.Sprint("r", i), Ended: int64(i / 3),
				Tenant: []string{"a", "b"}[r.IntN(2)], Status: []string{"done", "done", "failed"}[r.IntN(3)]})
		}
		shuffled := slices.Clone(latestFirst)
		for part := range slices.Chunk(shuffled, 50) {
			r.Shuffle(len(part), func(i, j int) { part[i], part[j] = part[j], part[i] })
		}
		for batch := range slices.Chunk(shuffled, 13) {
			writeRuns(t, s, batch...)
		}
		for _, query := range []store.HistoryQuery{
			{}, {Limit: 400}, {Tenant: "a", Limit: 17}, {Status: "failed", Limit: 9}, {Tenant: "b", Status: "done", Since: time.UnixMilli(300)},
		} {
			var want []string
			for _, run := range latestFirst {
				if strings.HasPrefix(run.Tenant, query.Tenant) && strings.HasPrefix(run.Status, query.Status) && run.Ended >= query.Since.UnixMilli() {
					want = append(want, run.ID)
				}
			}
			if got := historyIDs(t, s, query); !slices.Equal(got, want) {
				t.Errorf("%+v:\n got %v\nwant %v", query, got, want)
			}
		}
		if _, err := s.History(t.Context(), store.HistoryQuery{Cursor: "nonsense"}); err == nil {
			t.Error("a bad cursor was taken")
		}
	})
}

func TestHistoryRun(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		want := metrics.Record{ID: "r_1", Tenant: "a", Script: "return '<я\x00>'", Answer: "1", Status: "done", Ended: 5,
			Tokens: metrics.Tokens{Input: 3}, Calls: []metrics.CallRecord{{Tool: "s/t", Start: 1, Duration: 2, Outcome: "ok", Args: "{}"}}}
		writeRuns(t, s, metrics.Record{ID: "r_12", Tenant: "a"}, want)
		writeRuns(t, s, metrics.Record{ID: "rx1", Tenant: "a", Ended: 9})
		if got, err := s.HistoryRun(t.Context(), "r_1"); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, %v", got, err)
		}
		for _, id := range []string{"", "%", "r", "\x00", `\`, "r_12 r_1"} {
			if _, err := s.HistoryRun(t.Context(), id); !errors.Is(err, store.ErrNotFound) {
				t.Errorf("%q: %v", id, err)
			}
		}
	})
}

func TestPruningSparesQuietTenantsAndTotals(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		const day = 24 * time.Hour
		for _, hour := range []time.Duration{day, day, day + time.Hour, 2 * day} {
			totals := &metrics.Totals{Runs: 1, Tokens: metrics.Tokens{Input: 1, FlatOutput: 1 << 40}}
			batch := &metrics.Batch{Totals: map[metrics.Period]*metrics.Totals{{Tenant: "a", Hour: hour.Milliseconds()}: totals}}
			expect.NoError(t, s.WriteHistory(t.Context(), batch))
		}
		writeRuns(t, s, metrics.Record{ID: "expired", Tenant: "quiet", Ended: 5})
		writeRuns(t, s, metrics.Record{ID: "old", Tenant: "quiet", Ended: 20})
		for i := range 30 {
			writeRuns(t, s, metrics.Record{ID: fmt.Sprint("n", i), Tenant: "noisy", Ended: int64(100 + i)})
		}
		expect.NoError(t, s.PruneHistory(t.Context(), time.UnixMilli(10), 2000))
		if ids := historyIDs(t, s, store.HistoryQuery{}); len(ids) < 3 || len(ids) > 10 || ids[0] != "n29" || ids[len(ids)-1] != "old" {
			t.Errorf("kept %v", ids)
		}
		tenants, err := s.TotalsByTenant(t.Context(), store.TotalsQuery{})
		if err != nil || len(tenants) != 1 || tenants[0].Tokens.Saved() != 4<<40-4 {
			t.Errorf("totals: %+v, %v", tenants, err)
		}
		days, err := s.TotalsOverTime(t.Context(), store.TotalsQuery{Tenant: "a"}, day)
		if err != nil || len(days) != 2 || days[0].Runs != 3 || days[1].Start.UnixMilli() != 2*day.Milliseconds() {
			t.Errorf("days: %+v, %v", days, err)
		}
	})
}

func TestAuditLogMergesRunsAndAdminChanges(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		run := metrics.Record{ID: "r", Tenant: "a", Status: "done", Ended: 5000, Duration: 3 * time.Second, Calls: []metrics.CallRecord{
			{Tool: "git/log", Outcome: metrics.OutcomeOK},
			{Tool: "git/push", Outcome: metrics.OutcomeRefused, Gate: "no_push", Start: 2 * time.Second},
		}}
		err := errors.Join(
			s.WriteHistory(t.Context(), &metrics.Batch{Runs: []metrics.Record{run},
				Decisions: []metrics.Decision{{At: time.UnixMilli(3000), Tenant: "a", Approved: true}}}),
			s.Audit(t.Context(), store.AuditEntry{Actor: "bad\x00\xff", Action: "key.create", Tenant: "b"}))
		expect.NoError(t, err)
		for query, want := range map[store.AuditQuery]string{
			{}:                            "key.create done no_push approval.approve ok",
			{Tenant: "a", Limit: 3}:       "done no_push approval.approve",
			{Kind: store.AuditRefusal}:    "no_push",
			{Kind: store.AuditAdmin}:      "key.create approval.approve",
			{Until: time.UnixMilli(5000)}: "approval.approve",
			{Since: time.UnixMilli(5001)}: "key.create",
		} {
			entries, err := s.AuditLog(t.Context(), query)
			var actions []string
			for _, entry := range entries {
				actions = append(actions, entry.Action)
			}
			if got := strings.Join(actions, " "); err != nil || got != want {
				t.Errorf("%+v: %q, %v; want %q", query, got, err, want)
			}
		}
	})
}

// BenchmarkRecordRun measures all that metrics and history add to a trivial run, the writes included.
func BenchmarkRecordRun(b *testing.B) {
	recorder := metrics.NewRecorder(metrics.Options{Sink: storetest.Open(b, store.Options{})})
	recorder.Weigh(metrics.Part{Text: "load the vocabulary"}).Count()
	b.ReportAllocs()
	b.ResetTimer()
	for i := range b.N {
		recorder.Run(&metrics.Run{ID: fmt.Sprintf("%016x", rand.Uint64()), Script: fmt.Sprint("return 1 + ", i), Answer: "2",
			Status: "done", Started: time.Now(), Duration: time.Duration(i), CPU: time.Duration(i)})
		if i%10_000 == 9_999 || i == b.N-1 {
			expect.NoError(b, recorder.Flush(b.Context()))
		}
	}
}
