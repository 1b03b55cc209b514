package pool

import (
	"context"
	"runtime"
	"sync"
	"time"
)

// limits bounds the work that hundreds of servers cause at once. Each channel is a semaphore.
type limits struct {
	// processes and requests admit background discoveries.
	processes, requests chan struct{}
	// reads and writes leave most of the store's connections to runs.
	reads, writes chan struct{}
}

func newLimits() limits {
	return limits{
		processes: make(chan struct{}, max(8, 2*runtime.NumCPU())),
		requests:  make(chan struct{}, 64),
		reads:     make(chan struct{}, 2),
		writes:    make(chan struct{}, 1),
	}
}

// longestTurn is how long a discovery keeps its place, so that silent servers hold up no others.
const longestTurn = time.Second

// enter waits for a discovery's turn, unless ctx ends or hurried is closed first. The caller calls leave.
func (l limits) enter(ctx context.Context, startsProcess bool, hurried <-chan struct{}) (leave func()) {
	places := l.requests
	if startsProcess {
		places = l.processes
	}
	select {
	case places <- struct{}{}:
		leave = sync.OnceFunc(func() { <-places })
		time.AfterFunc(longestTurn, leave)
		return leave
	case <-hurried:
	case <-ctx.Done():
	}
	return func() {}
}
