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
	"codemode/proxy"
	"codemode/runtime"
)

const day = 24 * time.Hour

// writeRuns stores ended runs with their calls.
func writeRuns(t *testing.T, s *store.Store, runs ...store.RunRecord) {
	t.Helper()
	var batch store.Batch
	for _, run := range runs {
		batch.Runs = append(batch.Runs, store.RunReport{RunRecord: run, Totals: metrics.Totals{Runs: 1}})
		for number, call := range run.Calls {
			of := runtime.AuditedRun{ID: run.ID, Caller: proxy.Caller{Tenant: run.Tenant}}
			batch.Calls = append(batch.Calls, store.CallReport{CallRecord: call, Run: of, Number: number, Settled: true})
		}
	}
	expect.NoError(t, s.WriteHistory(t.Context(), &batch))
}

func historyIDs(t *testing.T, s *store.Store, query store.HistoryQuery) (ids []string) {
	t.Helper()
	for {
		page, err := s.History(t.Context(), query)
		expect.NoError(t, err)
		for _, run := range page.Runs {
			ids = append(ids, run.ID)
		}
		if page.Next == "" {
			return ids
		}
		query.Cursor = page.Next
	}
}

func TestHistoryPages(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		r := rand.New(rand.NewPCG(1, 2))
		var latestFirst []store.RunRecord
		for i := 999; i >= 800; i-- {
			latestFirst = append(latestFirst, store.RunRecord{ID: fmt.Sprint("r", i), Ended: int64(i / 3),
				Tenant: []string{"a", "b"}[r.IntN(2)], Status: []string{"done", "done", "failed"}[r.IntN(3)]})
		}
		writeRuns(t, s, latestFirst...)
		for _, query := range []store.HistoryQuery{{}, {Limit: 200}, {Tenant: "a", Limit: 17}, {Tenant: "b", Status: "failed", Limit: 9}} {
			var want []string
			for _, run := range latestFirst {
				if strings.HasPrefix(run.Tenant, query.Tenant) && strings.HasPrefix(run.Status, query.Status) {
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
		want := store.RunRecord{ID: "r_1", Tenant: "a", Script: "return '<я>'", Answer: "1", Status: "done", Ended: 5, Truncated: true,
			Tokens: metrics.Tokens{Input: 3, ToolSearchNames: 4, ToolSearchLoads: 5, ToolSearchInput: 6, ToolSearchOutput: 7, FlatOutput: 8}, Calls: []store.CallRecord{
				{Tool: "s/z", Start: 1, Duration: 2, Outcome: "ok", Args: "{}"}, {Outcome: "invalid"}, {Tool: "s/a"}, {Tool: "s/z"}}}
		writeRuns(t, s, store.RunRecord{ID: "r_12", Tenant: "a", Script: "\x00\xff", Caller: strings.Repeat("\x00", 9000)}, want)
		if got, err := s.HistoryRun(t.Context(), "r_1"); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, %v", got, err)
		}
		page, err := s.History(t.Context(), store.HistoryQuery{})
		expect.NoError(t, err)
		expect.Equal(t, fmt.Sprint(page.Runs[0].CallCount, page.Runs[0].Tools), "4 [s/z s/a]")
		for _, id := range []string{"", "%", "r", "\x00"} {
			if _, err := s.HistoryRun(t.Context(), id); !errors.Is(err, store.ErrNotFound) {
				t.Errorf("%q: %v", id, err)
			}
		}
	})
}

func TestReportsGiveTheSameRowsInAnyOrderAndAnyNumber(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		const rounds = 30
		random := rand.New(rand.NewPCG(3, 4))
		now := time.Now()
		caller := proxy.Caller{Tenant: "a", ID: "key:1"}
		for round := range rounds {
			run := runtime.AuditedRun{ID: fmt.Sprint("r", round), Caller: caller, Script: "the script", Started: now}
			call := func(outcome metrics.Outcome, settled bool, args string) store.Batch {
				record := store.CallRecord{Tool: "s/t", Outcome: outcome, Args: args}
				return store.Batch{Calls: []store.CallReport{{CallRecord: record, Run: run, Settled: settled}}}
			}
			end := store.Batch{Runs: []store.RunReport{{Totals: metrics.Totals{Runs: 1}, Used: []string{"s/t"}, RunRecord: store.RunRecord{
				ID: run.ID, Tenant: caller.Tenant, Caller: caller.ID, Script: run.Script, Status: "done", Ended: now.UnixMilli()}}}}
			reports := []store.Batch{end, end,
				call(metrics.OutcomeNotSent, false, "{}"), call(metrics.OutcomeUnknown, false, "{}"),
				call(metrics.OutcomeUnknown, false, ""), call(metrics.OutcomeOK, true, "")}
			for _, i := range random.Perm(len(reports)) {
				expect.NoError(t, s.WriteHistory(t.Context(), &reports[i]))
			}
			got, err := s.HistoryRun(t.Context(), run.ID)
			expect.NoError(t, err)
			expect.Equal(t, got.Status+", "+got.Script, "done, the script")
			expect.Equal(t, len(got.Calls), 1)
			expect.Equal(t, got.Calls[0], store.CallRecord{Tool: "s/t", Outcome: metrics.OutcomeOK, Args: "{}"})
		}
		totals, err := s.TotalsByTenant(t.Context(), store.TotalsQuery{})
		expect.NoError(t, err)
		expect.Equal(t, totals[0].Runs, rounds)
		used, err := s.MostUsedTools(t.Context(), caller, now, 5)
		expect.NoError(t, err)
		expect.Equal(t, used[0], store.ToolUse{Tool: "s/t", Runs: rounds})
	})
}

func TestMostUsedToolsAreOneCallersAndCountedByDay(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		now := time.Now()
		var batch store.Batch
		add := func(caller string, age time.Duration, tools ...string) {
			batch.Runs = append(batch.Runs, store.RunReport{Used: tools, RunRecord: store.RunRecord{
				ID: fmt.Sprint(len(batch.Runs)), Tenant: "a", Caller: caller, Ended: now.Add(-age).UnixMilli()}})
		}
		add("me", 0, "s/today", "s/often")
		add("me", day, "s/often", "s/b", "s/a")
		add("me", 31*day, "s/long-ago")
		add("other", 0, "s/theirs")
		expect.NoError(t, s.WriteHistory(t.Context(), &batch))
		for age, want := range map[time.Duration]string{0: "[{s/often 2} {s/a 1} {s/b 1} {s/today 1}]", day: "[{s/a 1} {s/b 1} {s/often 1}]"} {
			used, err := s.MostUsedTools(t.Context(), proxy.Caller{Tenant: "a", ID: "me"}, now.Add(-age), 10)
			expect.NoError(t, err)
			expect.Equal(t, fmt.Sprint(used), want)
		}
	})
}

func TestTextsAreBoundedAndHoldNoSecret(t *testing.T) {
	const secret = "hunter2-hunter2"
	s := storetest.Open(t, store.Options{})
	s.RedactWith(strings.NewReplacer(secret, "*").Replace)
	for padding := range len(secret) {
		for kind, text := range []string{
			strings.Repeat("x", padding) + strings.Repeat(secret, 1e4),
			strings.Repeat("x", 16<<10-padding) + secret + strings.Repeat("y", 50_000),
			secret,
		} {
			id, head := fmt.Sprint(padding, kind), text[:min(len(text), store.LongestCallText)]
			writeRuns(t, s, store.RunRecord{ID: id, Script: text, Answer: text, Calls: []store.CallRecord{{Args: head, Error: head}}})
			expect.NoError(t, s.Audit(t.Context(), store.AuditEntry{Detail: text}))
			run, runErr := s.HistoryRun(t.Context(), id)
			changes, err := s.AuditLog(t.Context(), store.AuditQuery{Kind: store.AuditAdmin, Limit: 1})
			expect.NoError(t, errors.Join(runErr, err))
			kept := run.Script + run.Answer + run.Calls[0].Args + run.Calls[0].Error + changes[0].Detail
			if strings.Contains(kept, "h") || text == secret && kept != "*****" || len(kept) > 82<<10 {
				t.Fatalf("%d bytes were kept: %.100s", len(kept), kept)
			}
		}
	}
}

func TestPruningSparesQuietTenantsAndTotals(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		runs := []store.RunRecord{{ID: "old", Tenant: "quiet", Ended: 20}}
		for i := range 300 {
			runs = append(runs,
				store.RunRecord{ID: fmt.Sprint("expired", i), Tenant: "quiet", Ended: 5, Calls: []store.CallRecord{{}}},
				store.RunRecord{ID: fmt.Sprint("n", i), Tenant: "noisy", Ended: day.Milliseconds() + int64(i), Calls: []store.CallRecord{{}}})
		}
		writeRuns(t, s, runs...)
		expect.NoError(t, s.Audit(t.Context(), store.AuditEntry{At: time.UnixMilli(5)}))
		expect.NoError(t, errors.Join(s.PruneHistory(t.Context(), time.UnixMilli(10)), s.TrimHistory(t.Context(), 1400)))
		expect.Equal(t, fmt.Sprint(historyIDs(t, s, store.HistoryQuery{})), "[n299 n298 n297 old]")
		entries, err := s.AuditLog(t.Context(), store.AuditQuery{})
		expect.NoError(t, err)
		expect.Equal(t, len(entries), 4+3)
		hours, err := s.TotalsByHour(t.Context(), store.TotalsQuery{})
		if err != nil || len(hours) != 2 || hours[0].Runs != 301 || hours[1].Start.UnixMilli() != day.Milliseconds() {
			t.Errorf("hours: %+v, %v", hours, err)
		}
	})
}

func TestPruningGivesTheSpaceBackInAReleasedStoreToo(t *testing.T) {
	fresh, released := store.Options{DataDir: t.TempDir()}, store.Options{DataDir: t.TempDir()}
	restoreReleased(t, released)
	for _, options := range []store.Options{fresh, released} {
		s := storetest.Open(t, options)
		var runs []store.RunRecord
		for i := range 600 {
			runs = append(runs, store.RunRecord{ID: fmt.Sprint(i), Ended: 5, Script: strings.Repeat("x", 30_000)})
		}
		writeRuns(t, s, runs...)
		full := fileSize(t, options)
		expect.NoError(t, errors.Join(s.PruneHistory(t.Context(), time.UnixMilli(10)), s.Shrink(t.Context())))
		if left := fileSize(t, options); full < 18e6 || left > 1e6 {
			t.Errorf("the file had %d bytes, and has %d", full, left)
		}
	}
}

func TestAuditLogMergesRunsCallsAndAdminChanges(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		writeRuns(t, s, store.RunRecord{ID: "r", Tenant: "a", Status: "done", Ended: 5000, Calls: []store.CallRecord{
			{Tool: "git/log", Outcome: metrics.OutcomeOK, At: 2000},
			{Tool: "git/push", Outcome: metrics.OutcomeRefused, Gate: "no_push", At: 4000},
		}})
		expect.NoError(t, errors.Join(
			s.Audit(t.Context(), store.AuditEntry{At: time.UnixMilli(3000), Tenant: "a", Action: "approval.approve"}),
			s.Audit(t.Context(), store.AuditEntry{Actor: "bad\x00\xff", Action: "key.create", Tenant: "b"})))
		for query, want := range map[store.AuditQuery]string{
			{}:                                      "key.create done no_push approval.approve ok",
			{Tenant: "a", Limit: 3}:                 "done no_push approval.approve",
			{Kind: store.AuditRefusal}:              "no_push",
			{Kind: store.AuditAdmin}:                "key.create approval.approve",
			{Until: time.UnixMilli(4000)}:           "approval.approve ok",
			{Since: time.UnixMilli(5001)}:           "key.create",
			{Tool: "git/log"}:                       "ok",
			{Tool: "git/log", Kind: store.AuditRun}: "done",
			{Tool: "git/tag", Kind: store.AuditRun}: "",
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
