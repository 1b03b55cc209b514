package fair

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"time"
)

// queued waits until that many goroutines are waiting for a core.
func queued(s *Scheduler, count int) {
	for ; ; time.Sleep(time.Millisecond) {
		total := 0
		s.mu.Lock()
		for _, sh := range s.waiting {
			total += len(sh.queues[starting]) + len(sh.queues[continuing])
		}
		s.mu.Unlock()
		if total == count {
			return
		}
	}
}

func TestSharesTakeTurnsHoweverManyWait(t *testing.T) {
	s := New(1)
	defer s.Close()
	_ = s.Share("first").Acquire(t.Context())
	var order []string
	var all sync.WaitGroup
	for i, name := range []string{"a", "a", "a", "a", "b", "b"} {
		all.Go(func() {
			_ = s.Share(name).Acquire(t.Context())
			order = append(order, name)
			s.Share(name).Release(Slice)
		})
		queued(s, i+1)
	}
	s.Share("first").Release(0)
	all.Wait()
	if want := []string{"a", "b", "a", "b", "a", "a"}; !slices.Equal(order, want) {
		t.Errorf("the order was %v, want %v", order, want)
	}
}

func TestIdlenessEarnsNoCredit(t *testing.T) {
	s := New(1)
	defer s.Close()
	busy, idle := s.Share("busy"), s.Share("idle")
	_ = busy.Acquire(t.Context())
	_ = busy.Yield(t.Context(), time.Hour)
	busy.Release(0)
	_ = idle.Acquire(t.Context())
	if lead := busy.used - idle.used; lead != Slice {
		t.Errorf("the idle share is %v ahead", lead)
	}
}

func TestGivingUpLosesNoCore(t *testing.T) {
	s := New(2)
	defer s.Close()
	var all sync.WaitGroup
	for i := range 200 {
		all.Go(func() {
			ctx, cancel := context.WithTimeout(t.Context(), time.Duration(i)*50*time.Microsecond)
			defer cancel()
			share := s.Share(string(rune('a' + i%3)))
			err := share.Acquire(ctx)
			for err == nil && ctx.Err() == nil {
				err = share.Yield(ctx, Slice)
			}
			if err == nil {
				share.Release(0)
			} else if !errors.Is(err, context.DeadlineExceeded) {
				t.Error(err)
			}
		})
	}
	all.Wait()
	if s.free != 2 || len(s.waiting) != 0 {
		t.Errorf("%d cores are free and %d shares wait", s.free, len(s.waiting))
	}
}
