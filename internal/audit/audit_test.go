package audit_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"codemode/internal/audit"
	"codemode/internal/store"
	"codemode/internal/testkit/expect"
	"codemode/metrics"
	"codemode/proxy"
	"codemode/runtime"
)

var tokenizer = metrics.NewTokenizer()

// slowStore counts what it is given. Each transaction takes delay milliseconds.
type slowStore struct {
	delay                                       atomic.Int64
	down                                        atomic.Bool
	transactions, calls, runs, searches, prunes atomic.Int64
}

func (s *slowStore) WriteHistory(_ context.Context, batch *store.Batch) error {
	time.Sleep(time.Duration(s.delay.Load()) * time.Millisecond)
	if s.down.Load() {
		return errors.New("the disk is full")
	}
	s.transactions.Add(1)
	s.calls.Add(int64(len(batch.Calls)))
	s.runs.Add(int64(len(batch.Runs)))
	for _, totals := range batch.Totals {
		s.searches.Add(totals.Searches)
	}
	return nil
}

func (s *slowStore) PruneHistory(context.Context, time.Time) error {
	s.prunes.Add(1)
	return nil
}

func (*slowStore) TrimHistory(context.Context, int64) error { return nil }

func (*slowStore) FilterHistory(context.Context) error { return nil }
func (*slowStore) Sync() error                         { return nil }
func (*slowStore) Shrink(context.Context) error        { return nil }

// withLog runs a test on a fake clock.
func withLog(t *testing.T, strict bool, test func(*testing.T, *audit.Log, *slowStore)) {
	tokenizer.Count("load the vocabulary")
	synctest.Test(t, func(t *testing.T) {
		s := new(slowStore)
		s.delay.Store(1)
		recorder := metrics.NewRecorder(metrics.Options{Tokenizer: tokenizer})
		log := audit.New(audit.Options{Store: s, Recorder: recorder, Strict: func() bool { return strict }})
		test(t, log, s)
		expect.NoError(t, log.Close())
	})
}

func sending(run string, number int) runtime.AuditedCall {
	return runtime.AuditedCall{
		Run:    runtime.AuditedRun{ID: run, Caller: proxy.Caller{Tenant: "acme", ID: "key:1"}, Script: "await s.t({item: 'a'})", Started: time.Now()},
		Number: number, Record: metrics.Call{Server: "s", Tool: "t", Outcome: metrics.OutcomeUnknown}, Args: []byte(`{"item":"a"}`),
	}
}

func TestWritesAreStoredOnReturnAndShareTransactions(t *testing.T) {
	withLog(t, true, func(t *testing.T, log *audit.Log, s *slowStore) {
		var group sync.WaitGroup
		for number := range 100 {
			group.Go(func() { expect.Equal(t, log.RecordWrite(t.Context(), sending("r", number)), nil) })
		}
		group.Wait()
		expect.Equal(t, s.calls.Load(), 100)
		if count := s.transactions.Load(); count > 2 {
			t.Errorf("%d transactions", count)
		}
	})
}

func TestATenantsWriteWaitsForTheStore(t *testing.T) {
	withLog(t, true, func(t *testing.T, log *audit.Log, s *slowStore) {
		s.down.Store(true)
		time.AfterFunc(time.Minute, func() { s.down.Store(false) })
		brief, cancel := context.WithTimeout(t.Context(), 10*time.Second)
		defer cancel()
		if err := log.RecordWrite(brief, sending("r", 0)); err == nil || errors.Is(err, runtime.ErrUnrecorded) || !log.Failing() {
			t.Errorf("with the store down: %v", err)
		}
		expect.NoError(t, log.RecordWrite(t.Context(), sending("r", 1)))
		expect.Equal(t, s.calls.Load(), 1)
		expect.Equal(t, log.Failing(), false)
	})
}

func TestASingleUsersWritesGoAheadAndAreStoredLater(t *testing.T) {
	withLog(t, false, func(t *testing.T, log *audit.Log, s *slowStore) {
		s.delay.Store(10_000)
		s.down.Store(true)
		began := time.Now()
		for number := range 5 {
			expect.Equal(t, log.RecordWrite(t.Context(), sending("r", number)), runtime.ErrUnrecorded)
		}
		expect.Equal(t, time.Since(began), 2*time.Second)
		time.Sleep(time.Minute)
		s.delay.Store(1)
		s.down.Store(false)
		time.Sleep(time.Minute)
		expect.Equal(t, s.calls.Load(), 5)
		expect.NoError(t, log.RecordWrite(t.Context(), sending("r", 5)))
	})
}

func TestAFullBacklogRefusesRunsAndLosesNone(t *testing.T) {
	withLog(t, false, func(t *testing.T, log *audit.Log, s *slowStore) {
		s.down.Store(true)
		script := strings.Repeat("1", 100_000)
		var admitted int64
		for ; log.WaitForRoom(t.Context(), "") == nil && admitted < 2000; admitted++ {
			log.RecordRun(&metrics.Run{Script: script})
		}
		expect.Contains(t, fmt.Sprint(log.WaitForRoom(t.Context(), "")), "64 MiB")
		s.down.Store(false)
		time.Sleep(3 * time.Second)
		expect.Equal(t, s.runs.Load(), admitted)
		expect.NoError(t, log.WaitForRoom(t.Context(), ""))
	})
}

// slowDefinitions are empty, and come once the channel is closed.
type slowDefinitions chan struct{}

func (d slowDefinitions) Tools() metrics.Tools        { <-d; return d }
func (slowDefinitions) AlwaysOn([]string) string      { return "" }
func (slowDefinitions) FlatList() string              { return "" }
func (slowDefinitions) Names() string                 { return "" }
func (slowDefinitions) Definition(_, _ string) string { return "" }

func TestSlowCountingDelaysNoOtherTenant(t *testing.T) {
	withLog(t, true, func(t *testing.T, log *audit.Log, s *slowStore) {
		release := make(chan struct{})
		defer close(release)
		log.RecordRun(&metrics.Run{Tenant: "slow", Definitions: slowDefinitions(release)})
		time.Sleep(time.Second)
		expect.NoError(t, log.WaitForRoom(t.Context(), "acme"))
		log.RecordSearch(metrics.Search{Tenant: "acme"})
		log.RecordCall(sending("r", 0))
		log.RecordRun(&metrics.Run{Tenant: "acme"})
		time.Sleep(time.Second)
		expect.Equal(t, fmt.Sprint(s.searches.Load(), s.calls.Load(), s.runs.Load()), "1 1 1")
	})
}

func TestAnIdleLogPrunesAndWritesNothing(t *testing.T) {
	withLog(t, false, func(t *testing.T, _ *audit.Log, s *slowStore) {
		time.Sleep(time.Hour)
		expect.Equal(t, s.prunes.Load(), 6)
		expect.Equal(t, s.transactions.Load(), 0)
	})
}
