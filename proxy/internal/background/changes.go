package background

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// Changes counts events, and wakes those who wait for one. The zero value is ready to use.
type Changes struct {
	count atomic.Uint64

	mu sync.Mutex
	// next is closed by the next event. It is nil while nobody waits.
	next chan struct{}
}

// Add counts an event. It never waits.
func (c *Changes) Add() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.count.Add(1)
	if c.next != nil {
		close(c.next)
		c.next = nil
	}
}

// Count returns the number of events so far.
func (c *Changes) Count() uint64 { return c.count.Load() }

// Await returns when done holds, which it asks now and after each event, or when ctx ends.
func (c *Changes) Await(ctx context.Context, done func() bool) {
	for ctx.Err() == nil {
		next := c.nextEvent()
		if done() {
			return
		}
		select {
		case <-next:
		case <-ctx.Done():
		}
	}
}

func (c *Changes) nextEvent() <-chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.next == nil {
		c.next = make(chan struct{})
	}
	return c.next
}

// Follow calls listener whenever the count has passed heard, until ctx ends. It first waits for
// delay, which gathers a burst of events into one call.
func (c *Changes) Follow(ctx context.Context, heard uint64, delay time.Duration, listener func()) {
	for {
		c.Await(ctx, func() bool { return c.Count() != heard })
		select {
		case <-ctx.Done():
			return
		case <-time.After(delay):
		}
		heard = c.Count()
		listener()
	}
}
