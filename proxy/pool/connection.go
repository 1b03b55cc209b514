package pool

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"codemode/proxy/downstream"
	"codemode/proxy/policy"
)

// maxSpares is how many processes stay up after discovery without having been called.
const maxSpares = 32

// connectionState is where a connection is in its life:
//
//	stopped → listing → spare → inUse → stopping → stopped
//
// It moves only to the right, and may skip listing, spare and inUse.
type connectionState int

const (
	stopped connectionState = iota
	// listing is a connection that was opened to list the tools.
	listing
	// spare is a process that has listed its tools, and is kept in case it is called.
	spare
	// inUse is a connection that has served a call, and so may hold state that its user relies on.
	inUse
	stopping
)

// connection opens a downstream.Conn when one is needed, and closes it when it is not.
type connection struct {
	common *common
	// retired ends when no new use may begin.
	retired context.Context
	log     *slog.Logger
	dial    func() (downstream.Conn, error)
	// idle is how long the connection may go unused. Zero means for ever.
	idle time.Duration
	// isBounded is set for a process that counts among common.children.
	isBounded bool
	// epoch counts the moments after which the tools may differ: each stop, and each announced change.
	epoch atomic.Int64

	mu    sync.Mutex
	state connectionState
	conn  downstream.Conn
	// end closes conn in the background, and ended is closed once that is done.
	end   context.CancelFunc
	ended chan struct{}
	// users counts the uses under way.
	users    int
	lastUsed time.Time
	// makingRoom is set while a use stops another process for this one, and is closed after that.
	makingRoom chan struct{}
	idleTimer  *time.Timer
}

// acquire returns the connection, which stays open until release. purpose is listing or inUse.
func (c *connection) acquire(ctx context.Context, purpose connectionState) (downstream.Conn, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.ensureOpen(ctx); err != nil {
		return nil, err
	}
	c.moveTo(max(c.state, purpose))
	c.users++
	return c.conn, nil
}

// ensureOpen lets go of the mutex while it waits.
func (c *connection) ensureOpen(ctx context.Context) error {
	for began := time.Now(); ; {
		limit := cmp.Or(c.common.config.Load().Processes, policy.DefaultProcesses)
		switch {
		case c.retired.Err() != nil:
			return ErrRetired
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case c.state == stopping: // An owner's next process must not meet the last one in their folder.
			c.await(ctx, c.ended)
		case c.state != stopped:
			return nil
		case !c.isBounded || c.common.children.add(c, limit):
			return c.open()
		case c.makingRoom != nil && time.Since(began) < roomPatience: // Calls that start together need only one place.
			c.await(ctx, c.makingRoom)
		default:
			done := make(chan struct{})
			c.makingRoom = done
			c.mu.Unlock()
			err := c.common.children.makeRoom(ctx, limit, began)
			c.mu.Lock()
			c.makingRoom = nil
			close(done)
			if err != nil {
				return err
			}
		}
	}
}

// await lets go of the mutex while it waits.
func (c *connection) await(ctx context.Context, event <-chan struct{}) {
	c.mu.Unlock()
	defer c.mu.Lock()
	select {
	case <-event:
	case <-ctx.Done():
	}
}

// open makes a connection that lasts until stop, or until the pool closes. The mutex is held.
func (c *connection) open() error {
	conn, err := c.dial()
	if err != nil {
		c.common.children.remove(c)
		return err
	}
	life, end := context.WithCancel(c.common.ctx)
	c.conn, c.end, c.ended = conn, end, make(chan struct{})
	c.common.tasks.Go(func() {
		<-life.Done()
		if err := conn.Close(); err != nil {
			c.log.Debug("the server did not end cleanly", "error", err)
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		c.conn = nil
		c.moveTo(stopped)
		c.common.children.remove(c)
		close(c.ended)
	})
	return nil
}

// moveTo changes the state, and keeps the count of spares. The mutex is held.
func (c *connection) moveTo(next connectionState) {
	if c.state == spare {
		c.common.spares.Add(-1)
	}
	if next == spare {
		c.common.spares.Add(1)
	}
	c.state = next
}

func (c *connection) release() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.users--
	c.lastUsed = time.Now()
	switch {
	case c.users > 0:
	case c.retired.Err() != nil:
		c.stop()
	case c.idleTimer != nil:
		c.idleTimer.Reset(c.idle)
	case c.idle > 0:
		c.idleTimer = time.AfterFunc(c.idle, c.stopIfUnused)
	}
}

// dismiss stops a connection that has only listed the tools. With keepSpare, it stays if there is room.
func (c *connection) dismiss(keepSpare bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.state != listing || c.users > 0 {
		return
	}
	c.moveTo(spare)
	if !keepSpare || c.common.spares.Load() > maxSpares {
		c.stop()
	}
}

func (c *connection) stopIfUnused() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.users == 0 {
		c.stop()
	}
}

// stop ends the connection in the background. The next use makes a new one. The mutex is held.
func (c *connection) stop() {
	if c.state == stopped || c.state == stopping {
		return
	}
	if c.idleTimer != nil {
		c.idleTimer.Stop()
	}
	c.moveTo(stopping)
	c.epoch.Add(1)
	c.end()
}

// current returns the open connection, or nil.
func (c *connection) current() downstream.Conn {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.state == stopping {
		return nil
	}
	return c.conn
}
