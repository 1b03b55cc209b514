// Package fair divides a few cores between shares of busy goroutines, so that a share with many of
// them gets no more than a share with one.
package fair

import (
	"context"
	"slices"
	"sync"
	"time"
)

// Slice is how long a goroutine may hold a core before it calls Yield.
const Slice = 500 * time.Microsecond

// Scheduler hands out cores, always to the share that has used least. It is safe for concurrent use.
type Scheduler struct {
	poller poller

	mu      sync.Mutex
	free    int
	shares  map[string]*Share
	waiting []*Share
	// front is the most that any share had used when it was given a core. A share that has been idle
	// starts just behind it, so idleness earns a prompt turn but no credit.
	front time.Duration
}

// Share is an account of time used. It lasts as long as its Scheduler.
type Share struct {
	scheduler *Scheduler
	used      time.Duration
	// Goroutines that are starting and those that have had a slice take turns, so that short work
	// does not queue behind its own share's runaways.
	queues [2][]chan struct{}
	next   int
}

const starting, continuing = 0, 1

// New returns a scheduler for that many cores.
func New(cores int) *Scheduler { return &Scheduler{free: cores, shares: map[string]*Share{}} }

// Close frees the scheduler's pipe. Scheduling goes on without it.
func (s *Scheduler) Close() { s.poller.close() }

// Share returns the share of that name.
func (s *Scheduler) Share(name string) *Share {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.shares[name] == nil {
		s.shares[name] = &Share{scheduler: s}
	}
	return s.shares[name]
}

// Acquire waits for a core. If ctx ends first it returns the cause, and no core is held.
func (sh *Share) Acquire(ctx context.Context) error {
	s := sh.scheduler
	s.mu.Lock()
	sh.used = max(sh.used, s.front-Slice)
	if s.free > 0 {
		s.free--
		s.front = max(s.front, sh.used)
		s.mu.Unlock()
		return nil
	}
	turn := sh.enqueue(starting)
	s.mu.Unlock()
	return sh.await(ctx, starting, turn)
}

// Release gives a core back after it was used for that long.
func (sh *Share) Release(used time.Duration) {
	s := sh.scheduler
	s.mu.Lock()
	defer s.mu.Unlock()
	sh.used += used
	s.handOn()
}

// Yield is Release and then Acquire, for work that has used up its slice.
func (sh *Share) Yield(ctx context.Context, used time.Duration) error {
	s := sh.scheduler
	s.mu.Lock()
	sh.used = max(sh.used, s.front-Slice) + used
	if s.free > 0 {
		s.front = max(s.front, sh.used)
		s.mu.Unlock()
		return nil
	}
	s.mu.Unlock()

	s.poller.wait()

	s.mu.Lock()
	turn := sh.enqueue(continuing)
	s.handOn()
	s.mu.Unlock()
	return sh.await(ctx, continuing, turn)
}

func (sh *Share) idle() bool { return len(sh.queues[starting])+len(sh.queues[continuing]) == 0 }

func (sh *Share) enqueue(queue int) chan struct{} {
	if sh.idle() {
		sh.scheduler.waiting = append(sh.scheduler.waiting, sh)
	}
	turn := make(chan struct{})
	sh.queues[queue] = append(sh.queues[queue], turn)
	return turn
}

func (sh *Share) dequeue(queue, index int) {
	sh.queues[queue] = slices.Delete(sh.queues[queue], index, index+1)
	if s := sh.scheduler; sh.idle() {
		s.waiting = slices.DeleteFunc(s.waiting, func(other *Share) bool { return other == sh })
	}
}

func (sh *Share) await(ctx context.Context, queue int, turn chan struct{}) error {
	select {
	case <-turn:
		return nil
	case <-ctx.Done():
	}
	s := sh.scheduler
	s.mu.Lock()
	defer s.mu.Unlock()
	if index := slices.Index(sh.queues[queue], turn); index >= 0 {
		sh.dequeue(queue, index)
	} else {
		s.handOn() // The turn came just as ctx ended.
	}
	return context.Cause(ctx)
}

// handOn passes on a core that has become free.
func (s *Scheduler) handOn() {
	if len(s.waiting) == 0 {
		s.free++
		return
	}
	least := s.waiting[0]
	for _, sh := range s.waiting[1:] {
		if sh.used < least.used {
			least = sh
		}
	}
	queue := least.next
	if len(least.queues[queue]) == 0 {
		queue = 1 - queue
	}
	least.next = 1 - queue
	s.front = max(s.front, least.used)
	close(least.queues[queue][0])
	least.dequeue(queue, 0)
}
