// Package background holds the two ways in which proxy works off the path of a request: goroutines
// that a Close waits for, and word of changes.
package background

import "sync"

// Tasks runs goroutines that Wait waits for. Unlike with a sync.WaitGroup, one may start at any time.
type Tasks struct {
	mu      sync.Mutex
	running int
	// idle is closed when running falls to zero.
	idle chan struct{}
}

// Go runs task in the background.
func (t *Tasks) Go(task func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.running == 0 {
		t.idle = make(chan struct{})
	}
	t.running++
	go func() {
		defer t.done()
		task()
	}()
}

func (t *Tasks) done() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.running--
	if t.running == 0 {
		close(t.idle)
	}
}

// Wait returns once no task is running.
func (t *Tasks) Wait() {
	t.mu.Lock()
	idle := t.idle
	t.mu.Unlock()
	if idle != nil {
		<-idle
	}
}
