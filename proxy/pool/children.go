package pool

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"codemode/proxy/internal/remote"
)

const (
	// roomPatience is how long a start waits for a busy process to fall idle.
	roomPatience = 5 * time.Second
	// shortestIdle bridges the gaps between the steps of one call, in which a process is not idle.
	shortestIdle = 250 * time.Millisecond
	roomPoll     = 50 * time.Millisecond
)

var errAllBusy = errors.New("no room for another process")

// children bounds the processes that tenants and users have to themselves. The configuration alone
// bounds the others.
type children struct {
	mu      sync.Mutex
	running map[*connection]bool
}

// add counts a connection's process, and reports false if there is no room for it.
func (cs *children) add(c *connection, limit int) bool {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if len(cs.running) >= limit {
		return false
	}
	if cs.running == nil {
		cs.running = map[*connection]bool{}
	}
	cs.running[c] = true
	return true
}

func (cs *children) remove(c *connection) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	delete(cs.running, c)
}

// makeRoom stops an idle process and waits for its end. If none is idle it only pauses, or fails
// once it has been tried since too long ago. No connection's mutex is held.
func (cs *children) makeRoom(ctx context.Context, limit int, since time.Time) error {
	if idlest := cs.idlest(); idlest != nil {
		idlest.yield(ctx)
		return nil
	}
	if time.Since(since) > roomPatience {
		return fmt.Errorf("%w: all %d are busy, which is the limit (capacity.processes). Retry in 5 s", errAllBusy, limit)
	}
	return remote.Pause(ctx, roomPoll)
}

// idlest returns the process whose end costs least, or nil if all are busy. One that has served no
// call holds no state. Otherwise, it is the one that has gone unused for longest.
func (cs *children) idlest() (idlest *connection) {
	cs.mu.Lock()
	running := slices.Collect(maps.Keys(cs.running))
	cs.mu.Unlock()
	oldest := time.Now().Add(-shortestIdle)
	for _, c := range running {
		if since, idle := c.idleSince(); idle && since.Before(oldest) {
			idlest, oldest = c, since
		}
	}
	return idlest
}

// idleSince gives the zero time for a spare.
func (c *connection) idleSince() (since time.Time, idle bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.state != spare {
		since = c.lastUsed
	}
	return since, c.users == 0 && c.state != stopped && c.state != stopping
}

// yield stops the process unless it has just been taken, and waits for its end.
func (c *connection) yield(ctx context.Context) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.users > 0 || c.state == stopped || c.state == stopping {
		return
	}
	if c.state == inUse {
		c.log.Info("stopping an idle process to make room for another; raise capacity.processes to keep it")
	}
	c.stop()
	c.await(ctx, c.ended)
}
