package admission

import (
	"crypto/rand"
	"log/slog"
	"slices"
	"sync"
	"time"

	"codemode/runtime/internal/answer"
)

const (
	// marginShare is the part of a limit, one in so many, that a replica may use before the store knows of it.
	marginShare = 10
	// placePatience is how long a run waits for other replicas to report that theirs have ended.
	placePatience = time.Second
	// recent is how long a replica trusts what it heard of the others enough to start one run unasked.
	recent = time.Second
)

// Quotas holds tenants to their Runs and Rate across the replicas of one store. Each replica reports
// its use in the background. A run waits for the store only when its replica has used up its margin.
type Quotas struct {
	store   QuotaStore
	replica string
	logger  *slog.Logger

	wake, stop, stopped chan struct{}
	stopOnce            sync.Once

	mu      sync.Mutex
	tenants map[string]*quota
	// active holds the tenants that have something to report or to renew.
	active map[string]*quota
	// alone is set while the store does not answer. Only the Ledger's own counts hold then.
	alone bool
}

// quota is a replica's side of one tenant's limits.
type quota struct {
	runLimit, rate int
	// runs are under way here. The store holds claimed places for this replica, and others for the rest.
	runs, claimed, others int
	// owed counts the starts that the store has not heard of. Below zero, they are paid for in advance.
	owed int
	// refilled is when the tenant has its whole rate again, by the store's count.
	refilled time.Time
	// asked is when the last exchange began, and used is set if a run has started since.
	asked   time.Time
	used    bool
	waiting []*waiter
}

type waiter struct {
	Request
	since   time.Time
	verdict chan *answer.Failure
}

// NewQuotas returns Quotas that ask the store nothing until a run starts. The Ledger closes them.
func NewQuotas(store QuotaStore, logger *slog.Logger) *Quotas {
	q := &Quotas{
		store: store, replica: rand.Text()[:12], logger: logger,
		wake: make(chan struct{}, 1), stop: make(chan struct{}), stopped: make(chan struct{}),
		tenants: map[string]*quota{}, active: map[string]*quota{},
	}
	go q.keepUp()
	return q
}

// enter counts a run, or refuses it. The caller calls leave when the run has ended.
func (q *Quotas) enter(request Request) *answer.Failure {
	w := &waiter{Request: request, since: time.Now(), verdict: make(chan *answer.Failure, 1)}
	q.enqueue(w)
	return <-w.verdict
}

func (q *Quotas) enqueue(w *waiter) {
	q.mu.Lock()
	defer q.mu.Unlock()
	t := q.tenants[w.Tenant]
	if t == nil {
		t = &quota{}
		q.tenants[w.Tenant] = t
	}
	t.runLimit = w.Runs
	if w.Rate > 0 && w.Rate != t.rate {
		t.rate, t.owed = w.Rate, 0 // At a much lower rate, a few starts would be a debt of hours.
	}
	if w.Runs > 0 && t.runs+len(t.waiting) >= w.Runs {
		w.verdict <- tooMany(w.Runs)
		return
	}
	t.waiting = append(t.waiting, w)
	t.serve(q.alone)
	if q.active[w.Tenant] == nil || len(t.waiting) == 1 {
		q.active[w.Tenant] = t
		q.nudge()
	}
}

func (q *Quotas) leave(tenant string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	t := q.tenants[tenant]
	t.runs--
	t.serve(q.alone)
}

// serve admits or refuses the waiting runs that can be decided without the store, oldest first.
func (t *quota) serve(alone bool) {
	t.waiting = slices.DeleteFunc(t.waiting, func(w *waiter) bool {
		switch wait := t.untilTurn(w.Rate); {
		case wait > 0:
			w.verdict <- tooOften(w.Rate, wait)
		case alone || t.hasPlace() && t.hasTurn(w.Rate):
			t.start(w.Rate)
			w.verdict <- nil
		case !t.hasRoom() && t.asked.Sub(w.since) > placePatience:
			w.verdict <- tooMany(w.Runs)
		default:
			return false
		}
		return true
	})
}

func (t *quota) start(rate int) {
	t.runs++
	t.used = true
	if rate > 0 {
		t.owed++
	}
}

// hasRoom reports whether the tenant is under its limit of runs, as far as this replica knows.
func (t *quota) hasRoom() bool {
	return t.runLimit == 0 || t.runs < t.claimed || t.runs+t.others < t.runLimit
}

// hasPlace reports whether one more run may be under way before the store knows of it.
func (t *quota) hasPlace() bool {
	margin := t.runLimit / marginShare
	if margin == 0 && time.Since(t.asked) < recent {
		margin = 1
	}
	return t.runLimit == 0 || t.hasRoom() && t.runs < t.claimed+margin
}

// hasTurn reports whether one more run may start before the store knows of it.
func (t *quota) hasTurn(rate int) bool { return rate == 0 || t.owed < rate/marginShare }

// untilTurn is the least time until the rate allows another run. Other replicas can only make it longer.
func (t *quota) untilTurn(rate int) time.Duration {
	if rate == 0 || t.owed < 0 {
		return 0
	}
	return max(time.Until(t.refilled), 0) + time.Duration(t.owed+1)*costOfTurn(rate) - time.Minute
}

// costOfTurn is how long it takes to earn back one start.
func costOfTurn(rate int) time.Duration { return max(time.Minute/time.Duration(rate), 1) }
