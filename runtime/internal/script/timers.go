package script

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"codemode/jsengine"
)

const (
	maxTimers = 10_000
	// maxDelay is the longest delay that JavaScript hosts accept, in milliseconds.
	maxDelay = 1<<31 - 1
)

// Timers holds a script's pending timers on the run's clock. The callbacks stay in the prelude.
type Timers struct {
	// Pending is in the order in which the timers fire.
	Pending []Timer
	LastID  int
}

// Timer is one that has not fired yet.
type Timer struct {
	ID  int
	Due time.Duration
	// Every is zero for a timer that fires once.
	Every time.Duration
}

func (t *Timers) add(now time.Duration, milliseconds float64, repeats bool) (id int, err error) {
	if len(t.Pending) >= maxTimers {
		return 0, &jsengine.Exception{Name: "RangeError", Message: fmt.Sprintf("more than %d timers are pending", maxTimers)}
	}
	var delay time.Duration
	if milliseconds > 0 { // and not NaN
		delay = time.Duration(min(milliseconds, maxDelay) * float64(time.Millisecond))
	}
	t.LastID++
	next := Timer{ID: t.LastID, Due: now + delay}
	if repeats {
		next.Every = max(delay, time.Millisecond)
	}
	t.insert(next)
	return next.ID, nil
}

func (t *Timers) insert(next Timer) {
	at, _ := slices.BinarySearchFunc(t.Pending, next, func(a, b Timer) int {
		return cmp.Or(cmp.Compare(a.Due, b.Due), cmp.Compare(a.ID, b.ID))
	})
	t.Pending = slices.Insert(t.Pending, at, next)
}

func (t *Timers) remove(id int) {
	t.Pending = slices.DeleteFunc(t.Pending, func(pending Timer) bool { return pending.ID == id })
}

// pop takes the first timer, sets it again if it repeats, and returns its id.
func (t *Timers) pop(now time.Duration) int {
	first := t.Pending[0]
	t.Pending = t.Pending[1:]
	if first.Every > 0 {
		first.Due = now + first.Every
		t.insert(first)
	}
	return first.ID
}

// alarm wakes the loop for the first pending timer. A run without timers never makes one.
type alarm struct{ timer *time.Timer }

func (a *alarm) set(t *Timers, now time.Duration) <-chan time.Time {
	if len(t.Pending) == 0 {
		return nil
	}
	wait := t.Pending[0].Due - now
	if a.timer == nil {
		a.timer = time.NewTimer(wait)
	} else {
		a.timer.Reset(wait)
	}
	return a.timer.C
}

func (a *alarm) stop() {
	if a.timer != nil {
		a.timer.Stop()
	}
}
