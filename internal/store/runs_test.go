package store_test

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"codemode/internal/store"
	"codemode/internal/store/storetest"
	"codemode/internal/testkit/expect"
	"codemode/proxy"
	"codemode/runtime"
)

var runOwner = proxy.Caller{Tenant: "acme", ID: "key:1"}

func storeRun(t *testing.T, s *store.Store, id string, change func(*runtime.StoredRun)) *runtime.StoredRun {
	t.Helper()
	run := &runtime.StoredRun{ID: id, Tenant: runOwner.Tenant, Caller: runOwner.ID, Status: runtime.Running, Expires: time.Now().Add(time.Hour)}
	if change != nil {
		change(run)
	}
	if swapped, err := s.SwapRun(t.Context(), run); !swapped || err != nil {
		t.Fatalf("swapped %v, %v", swapped, err)
	}
	return run
}

func TestOneOfManySwapsOfARunWins(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		run := storeRun(t, s, "a", nil)
		var wins atomic.Int32
		var swaps sync.WaitGroup
		for i := range 8 {
			swaps.Go(func() {
				own := *run
				own.Version = int64(i % 2) // a second insert must lose too
				if swapped, err := s.SwapRun(t.Context(), &own); err != nil {
					t.Error(err)
				} else if swapped {
					wins.Add(1)
				}
			})
		}
		swaps.Wait()
		if wins.Load() != 1 {
			t.Errorf("%d swaps won", wins.Load())
		}
	})
}

func TestRunsBelongToTheirCallerUntilTheyExpire(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		ctx, now := t.Context(), time.Now()
		storeRun(t, s, "a", nil)
		visible := func(caller proxy.Caller, at time.Time) bool {
			run, err := s.LoadRun(ctx, caller, "a", at)
			expect.NoError(t, err)
			return run != nil
		}
		later := now.Add(2 * time.Hour)
		if !visible(runOwner, now) || visible(runOwner, later) ||
			visible(proxy.Caller{Tenant: "other", ID: runOwner.ID}, now) || visible(proxy.Caller{Tenant: runOwner.Tenant, ID: "key:2"}, now) {
			t.Error("the run is hidden from its caller, or shown to another or too late")
		}
		if err := s.PruneRuns(ctx, now); err != nil || !visible(runOwner, now) {
			t.Errorf("pruned too early: %v", err)
		}
		if err := s.PruneRuns(ctx, later); err != nil || visible(runOwner, now) {
			t.Errorf("not pruned: %v", err)
		}
	})
}

func TestRenewalCarriesSignalsForRunningRunsAlone(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		ctx := t.Context()
		storeRun(t, s, "over", func(run *runtime.StoredRun) { run.Status = runtime.Done })
		run := storeRun(t, s, "0", nil)
		ids := []string{"over"}
		for i := range 1200 {
			ids = append(ids, fmt.Sprint(1199-i))
		}
		expect.NoError(t, s.AskQuestion(ctx, run.ID, run.Version, &runtime.Question{Handle: "h", Params: []byte("{}")}))
		for i, reply := range []string{"first", "second"} {
			if asked, err := s.AnswerQuestion(ctx, runOwner, "h", []byte(reply)); err != nil || (asked != nil) != (i == 0) {
				t.Fatalf("the %s reply gave %v, %v", reply, asked, err)
			}
		}
		expect.NoError(t, s.RequestCancel(ctx, run.ID))
		signals, err := s.RenewRuns(ctx, ids, time.Now())
		if err != nil || len(signals) != 1 || !signals[0].Cancel || signals[0].Handle != "h" || string(signals[0].Reply) != "first" {
			t.Errorf("got %+v, %v", signals, err)
		}
	})
}

func TestAnApprovalKeepsItsArgumentsAsWritten(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		const args = `{"id":9007199254740993,"x":1.0,"s":"<\u0000\ud800>"}`
		ctx, now := t.Context(), time.Now()
		storeRun(t, s, "a", func(run *runtime.StoredRun) {
			run.Status, run.Snapshot = runtime.AwaitingApproval, make([]byte, 1000)
			run.Approval = &runtime.Approval{ID: "a-2", Args: json.RawMessage(args), Expires: now.Add(time.Minute)}
		})
		if size, err := s.ParkedBytes(ctx, runOwner.Tenant, now); err != nil || size < 1000 {
			t.Errorf("%d parked bytes, %v", size, err)
		}
		if late, err := s.DecideApproval(ctx, "a-2", runtime.Approved, "operator", now.Add(time.Hour)); late != nil || err != nil {
			t.Errorf("a late decision gave %+v, %v", late, err)
		}
		if approval, err := s.DecideApproval(ctx, "a-2", runtime.Approved, "operator", now); err != nil || string(approval.Args) != args {
			t.Errorf("got %+v, %v", approval, err)
		}
		if pending, err := s.PendingApprovals(ctx, now); err != nil || len(pending) != 0 {
			t.Errorf("still pending: %+v, %v", pending, err)
		}
	})
}

func TestWhatBecameOfAnApproval(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		ctx, now := t.Context(), time.Now()
		for id, life := range map[string]time.Duration{"denied": time.Hour, "expired": -time.Second} {
			storeRun(t, s, id, func(run *runtime.StoredRun) {
				run.Status = runtime.AwaitingApproval
				run.Approval = &runtime.Approval{ID: id, Run: id, Args: json.RawMessage("{}"), Expires: now.Add(life)}
			})
		}
		storeRun(t, s, "cancelled", func(run *runtime.StoredRun) { run.Answer = []byte(`{"run":{"error":"cancelled"}}`) })
		if ids, err := s.PendingApprovalIDs(ctx, now); err != nil || len(ids) != 1 || ids[0] != (store.ApprovalID{ID: "denied", Tenant: runOwner.Tenant}) {
			t.Errorf("pending: %v, %v", ids, err)
		}
		_, err := s.PendingApproval(ctx, "denied", now)
		expect.NoError(t, err)
		_, err = s.DecideApproval(ctx, "denied", runtime.Denied, "operator", now)
		expect.NoError(t, err)
		for id, want := range map[string]string{"denied": "denied operator", "expired": "expired ", "cancelled": "cancelled ", "denied-2": " ", "denied-x": " ", "unknown": " "} {
			end, err := s.EndOfApproval(ctx, id)
			if end.How+" "+end.By != want || errors.Is(err, store.ErrNotFound) != (want == " ") {
				t.Errorf("%s: %+v, %v", id, end, err)
			}
		}
	})
}

func TestAQuotaDropsOnlyTheTenantsOldestResults(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		ctx, now := t.Context(), time.Now()
		tenants := []string{"other", "acme", "acme", "acme", "acme"}
		for i, tenant := range tenants {
			result := &runtime.KeptResult{ID: fmt.Sprint(i), Tenant: tenant, Value: make([]byte, 100), IsJSON: true, Expires: now.Add(time.Duration(i+1) * time.Minute)}
			expect.NoError(t, s.KeepResults(ctx, 5*result.Size()/2, result))
		}
		for i, want := range []bool{true, false, false, true, true} {
			result, err := s.LoadResult(ctx, proxy.Caller{Tenant: tenants[i]}, fmt.Sprint(i), now)
			if err != nil || (result != nil) != want || want && (len(result.Value) != 100 || !result.IsJSON) {
				t.Errorf("result %d: %+v, %v", i, result, err)
			}
		}
		if result, err := s.LoadResult(ctx, proxy.Caller{Tenant: "acme"}, "4", now.Add(time.Hour)); result != nil || err != nil {
			t.Errorf("an expired result: %+v, %v", result, err)
		}
	})
}

func TestResultsThatAreKeptAtOnceStayWithinTheQuota(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		ctx, now := t.Context(), time.Now()
		var keeps sync.WaitGroup
		for i := range 20 {
			keeps.Go(func() {
				result := &runtime.KeptResult{ID: fmt.Sprint(i), Tenant: "acme", Value: make([]byte, 100), Expires: now.Add(time.Hour)}
				if err := s.KeepResults(ctx, 5*result.Size(), result); err != nil {
					t.Error(err)
				}
			})
		}
		keeps.Wait()
		kept := 0
		for i := range 20 {
			if result, _ := s.LoadResult(ctx, proxy.Caller{Tenant: "acme"}, fmt.Sprint(i), now); result != nil {
				kept++
			}
		}
		expect.Equal(t, kept, 5)
	})
}

func TestARenewedRunCannotBeEndedAsDead(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		lease := time.Now()
		run := storeRun(t, s, "a", func(run *runtime.StoredRun) { run.Lease = lease })
		_, err := s.RenewRuns(t.Context(), []string{"a"}, lease.Add(time.Second))
		expect.NoError(t, err)
		for _, seen := range []time.Time{lease, lease.Add(time.Second)} {
			run.Status, run.Lapsed = runtime.Failed, seen
			swapped, err := s.SwapRun(t.Context(), run)
			expect.NoError(t, err)
			expect.Equal(t, swapped, seen != lease)
		}
	})
}

func BenchmarkKeepResult(b *testing.B) {
	for _, kept := range []int{0, 25_000} {
		b.Run(fmt.Sprint(kept, "_kept"), func(b *testing.B) {
			options := store.Options{DataDir: b.TempDir()}
			s := storetest.Open(b, options)
			db, err := sql.Open("sqlite", filepath.Join(options.DataDir, "codemode.db"))
			expect.NoError(b, err)
			defer db.Close()
			_, err = db.Exec(`WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < $1)
				INSERT INTO kept_results (run, tenant, caller, expires_at, starts_at, size, is_json, value)
				SELECT 'old' || i, 'acme', '', i, i * 100, 100, 0, zeroblob(100) FROM n`, kept)
			expect.NoError(b, err)
			for i := 0; b.Loop(); i++ {
				result := &runtime.KeptResult{ID: fmt.Sprint(i), Tenant: "acme", Value: make([]byte, 10_000), Expires: time.Now().Add(time.Hour)}
				expect.NoError(b, s.KeepResults(b.Context(), 256<<20, result))
			}
		})
	}
}
