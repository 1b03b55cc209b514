package fair

import (
	"os"
	"runtime"
	"sync"
)

// poller lets Go's network poller run while every core is busy.
//
// Go polls the network when it has nothing to run, and otherwise only every 10 ms. runtime.Gosched
// does not help, because the goroutine that calls it is still runnable, and the shortest sleep
// idles a core for a millisecond. Waiting for a byte on a pipe costs a few system calls, and the
// poll that delivers the byte delivers every waiting request too.
type poller struct {
	open sync.Once
	r, w *os.File
}

func (p *poller) wait() {
	p.open.Do(func() { p.r, p.w, _ = os.Pipe() }) // With no pipe, the read below fails.
	go func() { _, _ = p.w.Write([]byte{0}) }()   // It fails only when the read does.
	if _, err := p.r.Read(make([]byte, 1)); err != nil {
		runtime.Gosched()
	}
}

func (p *poller) close() {
	p.open.Do(func() {})
	_ = p.w.Close()
	_ = p.r.Close()
}
