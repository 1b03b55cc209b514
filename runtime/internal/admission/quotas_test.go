package admission

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// quotaTable is a QuotaStore in memory, a few milliseconds away.
type quotaTable struct {
	mu    sync.Mutex
	rows  map[string]QuotaRow
	trips atomic.Int64
}

// link is one replica's way to the table.
type link struct {
	*quotaTable
	cut atomic.Bool
}

func (l *link) travel(ctx context.Context) error {
	l.trips.Add(1)
	time.Sleep(3 * time.Millisecond)
	if l.cut.Load() {
		<-ctx.Done()
		return errors.New("no answer")
	}
	return nil
}

func (l *link) ReadQuotas(ctx context.Context, tenants []string) (rows []QuotaRow, now time.Time, err error) {
	if err := l.travel(ctx); err != nil {
		return nil, now, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, tenant := range tenants {
		rows = append(rows, QuotaRow{tenant, l.rows[tenant].Version, l.rows[tenant].Use})
	}
	return rows, time.Now().Add(time.Hour), nil // The store's clock is not ours.
}

func (l *link) SwapQuotas(ctx context.Context, rows []QuotaRow) (written []string, err error) {
	if err := l.travel(ctx); err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, row := range rows {
		if l.rows[row.Tenant].Version == row.Version {
			row.Version++
			l.rows[row.Tenant] = row
			written = append(written, row.Tenant)
		}
	}
	return written, nil
}

type replica struct {
	*Ledger
	*link
	limits Request
}

// withReplicas runs a test on a clock of its own.
func withReplicas(t *testing.T, count int, limits Request, test func(*testing.T, []replica)) {
	synctest.Test(t, func(t *testing.T) {
		table := &quotaTable{rows: map[string]QuotaRow{}}
		limits.Tenant = "acme"
		var replicas []replica
		for range count {
			way := &link{quotaTable: table}
			ledger := NewLedger(1<<40, 0, NewQuotas(way, slog.New(slog.DiscardHandler)))
			defer ledger.Close()
			replicas = append(replicas, replica{ledger, way, limits})
		}
		test(t, replicas)
	})
}

// hold starts runs until one is refused.
func (r replica) hold() (held []*Account, refusal string) {
	for {
		account, failure := r.Admit(context.Background(), r.limits)
		if failure != nil {
			return held, failure.Text
		}
		held = append(held, account)
	}
}

func (r replica) run(length time.Duration) bool {
	account, refusal := r.Admit(context.Background(), r.limits)
	if refusal != nil {
		return false
	}
	time.Sleep(length)
	account.Close()
	return true
}

func TestOneReplicaMayUseAWholeLimit(t *testing.T) {
	for _, limit := range []int{1, 7, 50} {
		for name, limits := range map[string]Request{"limits.runs": {Runs: limit}, "limits.rate": {Rate: limit}} {
			withReplicas(t, 2, limits, func(t *testing.T, replicas []replica) {
				if held, refusal := replicas[0].hold(); len(held) != limit || !strings.Contains(refusal, name) {
					t.Errorf("%s of %d let %d start: %s", name, limit, len(held), refusal)
				}
				time.Sleep(2 * exchangeEvery)
				if held, refusal := replicas[1].hold(); len(held) > limit/10 || !strings.Contains(refusal, name) {
					t.Errorf("%s of %d let %d more start elsewhere: %s", name, limit, len(held), refusal)
				}
			})
		}
	}
}

func TestLimitsHoldWithinTheMarginUnderAnyLoad(t *testing.T) {
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		count, limits := 1+random.IntN(4), Request{Runs: 1 + random.IntN(40), Rate: 1 + random.IntN(200)}
		longest := time.Duration(1+random.IntN(8)) * time.Second
		withReplicas(t, count, limits, func(t *testing.T, replicas []replica) {
			var running, started atomic.Int64
			var clients sync.WaitGroup
			began := time.Now()
			for client := range uint64(60) {
				clients.Go(func() {
					for random := rand.New(rand.NewPCG(seed, client+1)); time.Since(began) < time.Minute; {
						r := replicas[random.IntN(count)]
						if account, refusal := r.Admit(t.Context(), r.limits); refusal == nil {
							if n := int(running.Add(1)); n > limits.Runs+count*max(limits.Runs/10, 1) {
								t.Errorf("seed %d: %d runs at once on %d replicas, and the limit is %d", seed, n, count, limits.Runs)
							}
							earned := int(float64(limits.Rate) * (1 + time.Since(began).Minutes()))
							if n := int(started.Add(1)); n > earned+count*(limits.Rate/10) {
								t.Errorf("seed %d: %d runs started on %d replicas, and the rate allows %d", seed, n, count, earned)
							}
							time.Sleep(time.Duration(random.Int64N(int64(longest))))
							running.Add(-1)
							account.Close()
						}
						time.Sleep(time.Duration(random.IntN(500)+1) * time.Millisecond)
					}
				})
			}
			clients.Wait()
		})
	}
}

func TestAFloodGetsTheWholeRate(t *testing.T) {
	withReplicas(t, 3, Request{Rate: 120}, func(t *testing.T, replicas []replica) {
		started := 0
		for i, began := 0, time.Now(); time.Since(began) < 5*time.Minute; i++ {
			if replicas[i%3].run(0) {
				started++
			}
			time.Sleep(20 * time.Millisecond)
		}
		if started < 6*120-5 || started > 6*120+5 {
			t.Errorf("%d runs started in five minutes, after a full one's worth", started)
		}
	})
}

func TestClientsWithinTheLimitAreNeverRefused(t *testing.T) {
	for _, limit := range []int{1, 2, 5, 20} {
		for _, length := range []time.Duration{time.Millisecond, 100 * time.Millisecond, 3 * time.Second} {
			t.Run(fmt.Sprint(limit, " of ", length), func(t *testing.T) {
				withReplicas(t, 3, Request{Runs: limit}, func(t *testing.T, replicas []replica) {
					var clients sync.WaitGroup
					for client := range limit {
						clients.Go(func() {
							for i := range 100 {
								if !replicas[(client+i)%3].run(length) {
									t.Errorf("run %d was refused", i)
									return
								}
							}
						})
					}
					clients.Wait()
				})
			})
		}
	}
}

func TestRunsDoNotWaitForTheStoreAndAnIdleReplicaAsksNothing(t *testing.T) {
	withReplicas(t, 1, Request{Runs: 50, Rate: 60000}, func(t *testing.T, replicas []replica) {
		r, began := replicas[0], time.Now()
		for range 1000 {
			r.run(time.Millisecond)
		}
		if took, trips := time.Since(began), r.trips.Load(); took != time.Second || trips > 10 {
			t.Errorf("1000 runs of 1 ms took %s and %d trips", took, trips)
		}
		time.Sleep(time.Second)
		before := r.trips.Load()
		time.Sleep(time.Hour)
		if trips := r.trips.Load() - before; trips > 0 {
			t.Errorf("%d trips while idle", trips)
		}
	})
}

func TestPlacesComeBackWhenAReplicaDiesOrStops(t *testing.T) {
	withReplicas(t, 3, Request{Runs: 4}, func(t *testing.T, replicas []replica) {
		replicas[0].hold()
		time.Sleep(time.Minute)
		if replicas[1].run(0) {
			t.Error("the runs of a live replica no longer count")
		}
		replicas[0].cut.Store(true)
		time.Sleep(claimLife)
		held, _ := replicas[1].hold()
		for _, account := range held {
			account.Close()
		}
		replicas[1].Close()
		began := time.Now()
		if !replicas[2].run(0) || len(held) != 4 || time.Since(began) > exchangeEvery {
			t.Errorf("%d runs after a death, and a wait of %s after a stop", len(held), time.Since(began))
		}
	})
}

func TestWhileTheStoreIsDownEachReplicaCountsAlone(t *testing.T) {
	withReplicas(t, 2, Request{Runs: 4}, func(t *testing.T, replicas []replica) {
		replicas[0].cut.Store(true)
		began := time.Now()
		if held, _ := replicas[0].hold(); len(held) != 4 || time.Since(began) > storePatience {
			t.Errorf("%d runs started in %s", len(held), time.Since(began))
		}
		replicas[0].cut.Store(false)
		time.Sleep(2 * storePatience)
		if replicas[1].run(0) {
			t.Error("the runs that began in the outage do not count after it")
		}
	})
}

func TestALoweredRateLeavesNoLongDebt(t *testing.T) {
	withReplicas(t, 1, Request{Rate: 6000}, func(t *testing.T, replicas []replica) {
		r := replicas[0]
		for range 500 {
			r.run(0)
		}
		r.limits.Rate = 2
		r.run(0)
		time.Sleep(time.Minute)
		if !r.run(0) {
			t.Error("a run was refused a minute later")
		}
	})
}

func TestARequestThatIsCancelledWhileItWaitsStartsNoRun(t *testing.T) {
	withReplicas(t, 2, Request{Runs: 1}, func(t *testing.T, replicas []replica) {
		go replicas[0].run(2 * exchangeEvery)
		time.Sleep(exchangeEvery)
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		if _, refusal := replicas[1].Admit(ctx, replicas[1].limits); refusal == nil || !replicas[1].run(0) {
			t.Error("the run started, or kept its place")
		}
	})
}
