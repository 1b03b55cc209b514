package proxy

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// tasks runs the goroutines that Close waits for.
type tasks struct {
	mu      sync.Mutex
	closed  bool
	running sync.WaitGroup
}

// start runs task in the background. After close nobody waits for it, but it still runs, since
// someone may depend on its end.
func (t *tasks) start(task func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed {
		go task()
		return
	}
	t.running.Go(task)
}

func (t *tasks) close() {
	t.mu.Lock()
	t.closed = true
	t.mu.Unlock()
	t.running.Wait()
}

// changes counts the events after which a catalog may differ, and tells those who care.
type changes struct {
	count atomic.Uint64

	mu         sync.Mutex
	next       chan struct{}
	listeners  []func()
	announcing bool
}

// announceDelay gathers a burst of changes, such as discovery's, into one announcement.
const announceDelay = 50 * time.Millisecond

// OnChange registers f to be called, in the background, after a catalog may have changed.
func (h *Hub) OnChange(f func()) {
	h.changes.mu.Lock()
	defer h.changes.mu.Unlock()
	h.changes.listeners = append(h.changes.listeners, f)
}

func (h *Hub) changed() {
	c := &h.changes
	c.mu.Lock()
	defer c.mu.Unlock()
	c.count.Add(1)
	if c.next != nil {
		close(c.next)
		c.next = nil
	}
	if !c.announcing && len(c.listeners) > 0 {
		c.announcing = true
		h.tasks.start(func() { c.announce(h.ctx) })
	}
}

// announce calls the listeners until they have heard of the last change.
func (c *changes) announce(ctx context.Context) {
	for again := true; again; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(announceDelay):
		}
		c.mu.Lock()
		heard, listeners := c.count.Load(), slices.Clone(c.listeners)
		c.mu.Unlock()
		for _, listener := range listeners {
			listener()
		}
		c.mu.Lock()
		again = c.count.Load() != heard
		c.announcing = again
		c.mu.Unlock()
	}
}

// await returns when done holds, which it asks after each change, or when the time is up or ctx ends.
func (c *changes) await(ctx context.Context, limit time.Duration, done func() bool) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	for ctx.Err() == nil {
		c.mu.Lock()
		if c.next == nil {
			c.next = make(chan struct{})
		}
		next := c.next
		c.mu.Unlock()
		if done() {
			return
		}
		select {
		case <-next:
		case <-ctx.Done():
		}
	}
}

// turns bounds the work that hundreds of servers cause at once.
type turns struct {
	processes, requests turnstile
	// reads and writes leave most of the store's connections to requests.
	reads  chan struct{}
	writes *sync.Mutex
}

func newTurns() turns {
	return turns{
		processes: make(turnstile, max(8, 2*runtime.NumCPU())),
		requests:  make(turnstile, 64),
		reads:     make(chan struct{}, 2),
		writes:    &sync.Mutex{},
	}
}

// turnstile admits a bounded number of discoveries at a time.
type turnstile chan struct{}

// longestTurn is how long a discovery keeps its place, so that silent servers hold up no others.
const longestTurn = time.Second

// enter waits for a place, unless ctx ends or urgent is closed first. The caller calls leave.
func (t turnstile) enter(ctx context.Context, urgent <-chan struct{}) (leave func()) {
	select {
	case t <- struct{}{}:
		leave = sync.OnceFunc(func() { <-t })
		time.AfterFunc(longestTurn, leave)
		return leave
	case <-urgent:
	case <-ctx.Done():
	}
	return func() {}
}
