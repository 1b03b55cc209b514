package admission

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"
)

const (
	// exchangeEvery is how often a replica reports on a tenant whose runs are starting or ending.
	exchangeEvery = 250 * time.Millisecond
	// claimLife is how long the runs of a replica that has died still count. A live one renews its claim long before.
	claimLife  = 10 * time.Second
	renewEvery = claimLife / 5
	// storePatience bounds an exchange, and with it how long the store can delay a run.
	storePatience = 2 * time.Second
)

// QuotaStore keeps one row for each tenant. It holds no lock between the two methods, so a replica
// that stalls delays no other.
type QuotaStore interface {
	// ReadQuotas returns a row for each tenant, empty for a new one, and the time by the store's clock.
	ReadQuotas(ctx context.Context, tenants []string) ([]QuotaRow, time.Time, error)
	// SwapQuotas writes each row whose Version has not changed since it was read, and returns their tenants.
	SwapQuotas(ctx context.Context, rows []QuotaRow) ([]string, error)
}

// QuotaRow is what all replicas together use of one tenant's limits.
type QuotaRow struct {
	Tenant  string
	Version int64
	Use     string
}

// use is QuotaRow.Use. Its times are Unix nanoseconds, by the store's clock.
type use struct {
	Refilled int64            `json:"refilled,omitempty"`
	Claims   map[string]claim `json:"claims,omitempty"`
}

// claim is the places that one replica holds for its runs.
type claim struct {
	Places  int   `json:"places"`
	Expires int64 `json:"expires"`
}

// report is a tenant's quota as it stood when an exchange began.
type report struct {
	runLimit, rate, runs, claimed, owed, waiting int
}

// grant is the store's answer to a report.
type grant struct {
	places, others, turns int
	refilled              time.Time
}

// keepUp makes the exchanges. While no tenant is active, it has no timer.
func (q *Quotas) keepUp() {
	defer close(q.stopped)
	var tick <-chan time.Time
	for {
		select {
		case <-q.wake:
			q.exchange(false)
		case <-tick:
			tick = nil
			q.exchange(true)
		case <-q.stop:
			q.exchange(true)
			q.goAlone()
			return
		}
		if tick == nil && q.anyActive() {
			tick = time.After(exchangeEvery)
		}
	}
}

func (q *Quotas) nudge() {
	select {
	case q.wake <- struct{}{}:
	default:
	}
}

// close gives back this replica's places.
func (q *Quotas) close() {
	q.stopOnce.Do(func() { close(q.stop) })
	<-q.stopped
}

func (q *Quotas) anyActive() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	maps.DeleteFunc(q.active, func(_ string, t *quota) bool { return t.runs == 0 && !t.hasNews() })
	return len(q.active) > 0
}

func (t *quota) hasNews() bool {
	return t.used || t.owed != 0 || t.runs != t.claimed || len(t.waiting) > 0
}

// isUrgent reports whether an exchange may let a waiting run start.
func (t *quota) isUrgent() bool {
	return len(t.waiting) > 0 && (t.hasRoom() || t.waiting[0].since.After(t.asked))
}

// exchange reports to the store, and learns what the others use. Unless it is a routine one, it
// is only for the tenants whose runs wait, and gives back no places.
func (q *Quotas) exchange(routine bool) {
	began := time.Now()
	reports := q.collect(routine)
	ctx, cancel := context.WithTimeout(context.Background(), storePatience)
	defer cancel()
	for len(reports) > 0 {
		grants, err := q.swap(ctx, reports)
		if err != nil {
			if q.goAlone() {
				q.logger.Warn("until the store answers, this replica counts limits.runs and limits.rate alone", "error", err)
			}
			return
		}
		for tenant, granted := range grants {
			q.receive(tenant, reports[tenant], granted, began)
			delete(reports, tenant)
		}
	}
}

func (q *Quotas) collect(routine bool) map[string]report {
	q.mu.Lock()
	defer q.mu.Unlock()
	reports := map[string]report{}
	for tenant, t := range q.active {
		due := routine && (t.hasNews() || time.Since(t.asked) > renewEvery)
		if !due && !t.isUrgent() {
			continue
		}
		if routine {
			t.claimed = min(t.claimed, t.runs)
		}
		reports[tenant] = report{t.runLimit, t.rate, t.runs, t.claimed, t.owed, len(t.waiting)}
		t.owed = max(t.owed, 0) // What was paid in advance goes back.
		t.used = false
	}
	return reports
}

// swap returns no grant for a tenant whose row another replica changed meanwhile.
func (q *Quotas) swap(ctx context.Context, reports map[string]report) (map[string]grant, error) {
	rows, now, err := q.store.ReadQuotas(ctx, slices.Collect(maps.Keys(reports)))
	if err != nil {
		return nil, err
	}
	grants := map[string]grant{}
	var changed []QuotaRow
	for _, row := range rows {
		var all use
		_ = json.Unmarshal([]byte(row.Use), &all) // A new row is empty.
		grants[row.Tenant] = all.settle(q.replica, reports[row.Tenant], now.UnixNano())
		if encoded, _ := json.Marshal(all); string(encoded) != row.Use {
			changed = append(changed, QuotaRow{row.Tenant, row.Version, string(encoded)})
		}
	}
	if len(changed) == 0 {
		return grants, nil
	}
	written, err := q.store.SwapQuotas(ctx, changed)
	slices.Sort(written)
	for _, row := range changed {
		if _, found := slices.BinarySearch(written, row.Tenant); !found {
			delete(grants, row.Tenant)
		}
	}
	return grants, err
}

// settle enters a replica's report, and gives its waiting runs what is left of both limits.
func (u *use) settle(replica string, r report, now int64) (granted grant) {
	claims := map[string]claim{}
	for other, held := range u.Claims {
		if other != replica && held.Expires > now {
			claims[other] = held
			granted.others += held.Places
		}
	}
	starting := r.waiting
	if r.runLimit > 0 {
		free := max(r.runLimit-granted.others, r.claimed) - r.runs
		starting = min(starting, max(free, 0))
	}
	granted.places = max(r.claimed, r.runs+starting)
	if granted.places > 0 {
		claims[replica] = claim{granted.places, now + int64(claimLife)}
	}
	u.Claims = claims

	if r.rate > 0 && (r.owed != 0 || starting > 0) {
		cost := int64(costOfTurn(r.rate))
		spent := max(u.Refilled-now, 0) + int64(r.owed)*cost
		left := max(int64(time.Minute)-spent, 0) / cost
		granted.turns = int(min(int64(starting), left))
		u.Refilled = now + spent + int64(granted.turns)*cost
	}
	granted.refilled = time.Now().Add(time.Duration(u.Refilled - now))
	return granted
}

func (q *Quotas) receive(tenant string, reported report, granted grant, began time.Time) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.alone = false
	t := q.tenants[tenant]
	t.claimed, t.others, t.refilled, t.asked = granted.places, granted.others, granted.refilled, began
	t.owed -= max(reported.owed, 0) + granted.turns
	t.serve(false)
	if t.isUrgent() {
		q.nudge()
	}
}

// goAlone lets all waiting runs go on to the Ledger, and reports whether that is a change. It forgets
// what is owed, so that an outage leaves no debt.
func (q *Quotas) goAlone() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	changed := !q.alone
	q.alone = true
	for _, t := range q.active {
		t.serve(true)
		t.claimed, t.owed = 0, 0
	}
	return changed
}
