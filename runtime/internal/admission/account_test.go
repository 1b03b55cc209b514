package admission

import (
	"context"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"codemode/internal/testkit/expect"
)

const mib = 1 << 20

func admit(t *testing.T, l *Ledger, tenant string) *Account {
	account, refusal := l.Admit(t.Context(), Request{Tenant: tenant, Patience: time.Second})
	if refusal != nil {
		t.Fatal(refusal)
	}
	return account
}

func TestOneTenantsResultsLeaveRoomForAnothers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := NewLedger(256*mib, 8, nil)
		greedy, modest := admit(t, l, "greedy"), admit(t, l, "modest")
		ctx, cancel := context.WithCancel(t.Context())
		for range 64 {
			go func() { _ = greedy.Reserve(ctx, 30*mib) }()
		}
		synctest.Wait()
		expect.Equal(t, l.Stats().Memory, 2*baseMemory+60*mib)
		expect.NoError(t, modest.Reserve(ctx, 30*mib))
		cancel()
		synctest.Wait()
		greedy.Close()
		greedy.Release(30 * mib) // by a call that has outlasted its run
		modest.Close()
		expect.Equal(t, l.Stats().Memory, 0)
	})
}

func TestAQueuedRunStartsOnceAnotherShrinks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := NewLedger(64*mib, 8, nil)
		long := admit(t, l, "a")
		expect.Equal(t, long.Grow(52*mib), true)
		time.AfterFunc(time.Millisecond, func() { long.Shrink(52 * mib) })
		admit(t, l, "a")
	})
}

func TestOneTenantsSearchesLeaveRoomForAnothers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, cores := NewLedger(64*mib, 8, nil), runtime.GOMAXPROCS(0)
		var started atomic.Int32
		for range 10 * cores {
			go func() { _ = l.Search(t.Context(), "greedy", func() { started.Add(1); <-t.Context().Done() }) }()
		}
		synctest.Wait()
		expect.Equal(t, int(started.Load()), cores)
		expect.NoError(t, l.Search(t.Context(), "modest", func() {}))
	})
}

func TestEveryReservationGetsItsTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const capacity, largest = 128 * mib, 96 * mib
		l, random := NewLedger(capacity, 8, nil), rand.New(rand.NewPCG(1, 2))
		accounts := []*Account{admit(t, l, "a"), admit(t, l, "a"), admit(t, l, "b"), admit(t, l, "c")}
		var calls sync.WaitGroup
		for range 300 {
			account, bytes, reading := accounts[random.IntN(4)], random.Int64N(largest)>>random.IntN(6), time.Duration(random.IntN(1000))
			calls.Go(func() {
				if err := account.Reserve(t.Context(), bytes); err != nil || l.Stats().Memory > capacity {
					t.Errorf("%+v, %v", l.Stats(), err)
				}
				time.Sleep(reading)
				account.Release(bytes)
			})
		}
		calls.Wait()
		expect.Equal(t, l.Stats().Memory, 4*baseMemory)
	})
}
