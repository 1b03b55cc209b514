package mcpconn

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/semaphore"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
	"codemode/proxy/downstream"
)

// room is memory for one answer of unknown size.
type room struct {
	*semaphore.Weighted
	waiting atomic.Int32
}

const roomSize = 3 * downstream.MaxMessage

func (r *room) Reserve(ctx context.Context, bytes int64) error {
	r.waiting.Add(1)
	defer r.waiting.Add(-1)
	return r.Acquire(ctx, bytes)
}

// fetch gets an answer of size bytes, checks that it held memory if it is large, and frees that.
func (r *room) fetch(ctx context.Context, c *Conn, size int) error {
	ctx, reservation := downstream.WithReservation(ctx, r)
	result, err := c.Call(ctx, downstream.Call{Tool: "text", Args: fmt.Appendf(nil, `{"size":%d}`, size)})
	reserved := reservation.Close()
	r.Release(reserved)
	if err != nil {
		return err
	}
	least := 0
	if size > downstream.SmallAnswer {
		least = 3 * size
	}
	if len(result.Text()) != size || reserved < int64(least) || reserved > int64(2*least) {
		return fmt.Errorf("%d of %d bytes held %d", len(result.Text()), size, reserved)
	}
	return nil
}

func TestLargeAnswersTakeTurns(t *testing.T) {
	onEachTransport(t, "", func(t *testing.T, spec downstream.Spec) {
		c, memory := dial(t, spec, downstream.Host{}), &room{Weighted: semaphore.NewWeighted(roomSize)}
		var calls sync.WaitGroup
		for i := range 24 {
			calls.Go(func() { expect.Equal(t, memory.fetch(t.Context(), c, []int{10, 300_000, 2_000_000}[i%3]), nil) })
		}
		calls.Wait()
		expect.Equal(t, memory.TryAcquire(roomSize), true)
	})
}

func TestALargeAnswerWaitsForMemoryAndCanBeCancelled(t *testing.T) {
	onEachTransport(t, "", func(t *testing.T, spec downstream.Spec) {
		c, memory := dial(t, spec, downstream.Host{}), &room{Weighted: semaphore.NewWeighted(roomSize)}
		expect.NoError(t, memory.Acquire(t.Context(), roomSize))
		expect.NoError(t, memory.fetch(t.Context(), c, 1000))

		ended := make(chan error)
		begin := func(ctx context.Context) {
			testkit.Eventually(t, "nothing waits", func() bool { return memory.waiting.Load() == 0 })
			go func() { ended <- memory.fetch(ctx, c, 2_000_000) }()
			testkit.Eventually(t, "the answer waits", func() bool { return memory.waiting.Load() == 1 })
		}
		ctx, cancel := context.WithCancel(t.Context())
		begin(ctx)
		cancel()
		expectFailure(t, <-ended, true, "canceled")

		begin(t.Context())
		memory.Release(roomSize)
		expect.NoError(t, <-ended)
		expect.Equal(t, memory.TryAcquire(roomSize), true)
	})
}
