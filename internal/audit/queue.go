package audit

import (
	"slices"
	"sync"
	"time"

	"codemode/internal/store"
)

const (
	// countDelay keeps counting away from the request that brought it, and lets more join it.
	countDelay = 500 * time.Millisecond
	// Counting starts early once a queue holds countEarly bytes. At maxQueue, the tenant's new runs wait.
	countEarly = 2 << 20
	maxQueue   = 8 << 20
	// rowSize is about the memory that a report holds beside its texts.
	rowSize = 512
)

// queue holds one tenant's reports until their tokens are counted. Counting can be slow, so each
// tenant has its own. An empty queue has no timer and no goroutine.
type queue struct {
	backlog *backlog
	// working keeps the reports in order. It is taken before mu.
	working sync.Mutex

	mu      sync.Mutex
	reports []report
	size    int
	// timer is set from the first report until work has taken the reports.
	timer *time.Timer
}

// report counts something, and adds it to a batch.
type report func(*store.Batch)

func (q *queue) add(size int, r report) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.reports = append(q.reports, r)
	if q.timer == nil {
		q.timer = time.AfterFunc(countDelay, q.work)
	}
	if q.size < countEarly && q.size+size >= countEarly {
		q.timer.Reset(0)
	}
	q.size += size
}

func (q *queue) full() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.size >= maxQueue
}

// work moves the reports to the backlog.
func (q *queue) work() {
	q.working.Lock()
	defer q.working.Unlock()
	q.mu.Lock()
	reports := q.reports
	if q.timer != nil {
		q.timer.Stop()
	}
	q.reports, q.size, q.timer = nil, 0, nil
	q.mu.Unlock()

	for part := range slices.Chunk(reports, batchRows) {
		batch := &store.Batch{Totals: store.TotalsByPeriod{}}
		for _, add := range part {
			add(batch)
		}
		clear(part)
		q.backlog.add(batch)
	}
}
