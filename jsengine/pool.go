package jsengine

import (
	"bytes"
	"runtime"
	"slices"
	"sync"
	"time"

	"codemode/jsengine/internal/linear"
	"codemode/jsengine/internal/qjs"
)

const (
	// maxIdle bounds the pool, and idleTime how long it keeps more than one sandbox unused.
	maxIdle  = 64
	idleTime = 2 * time.Second
	// maxWarm is the largest heap whose pages are cleared for the next VM rather than given back.
	// Clearing a page costs far less than faulting in a new one.
	maxWarm = 16 << 20
)

// sandbox is an instance with the memory that it lives in.
type sandbox struct {
	*qjs.Instance
	region *linear.Region
	// warm says that the region holds resident pages beyond the image.
	warm  bool
	since time.Time
}

// pool keeps sandboxes that hold the image and nothing else.
type pool struct {
	module *qjs.Module
	image  []byte
	pages  [][]byte

	mu   sync.Mutex
	idle []*sandbox // oldest first
	// open and warm count all sandboxes, idle or not.
	open, warm int
	trimmer    *time.Timer
	closed     bool
}

// newPool takes over the module, and builds the image with boot.
func newPool(module *qjs.Module, boot func(*sandbox) ([]byte, error)) (*pool, error) {
	p := &pool{module: module}
	s, err := p.create(defaultMemory)
	if err != nil {
		p.close()
		return nil, err
	}
	if p.image, err = boot(s); err != nil {
		p.destroy(s)
		p.close()
		return nil, err
	}
	p.pages = pagesOf(p.image)
	p.put(s, true)
	return p, nil
}

// get returns a sandbox whose heap can grow to limit bytes.
func (p *pool) get(limit int) (*sandbox, error) {
	p.mu.Lock()
	for i, s := range slices.Backward(p.idle) {
		if s.region.Size() >= qjs.RegionSize(limit) {
			p.idle = slices.Delete(p.idle, i, i+1)
			p.mu.Unlock()
			return s, nil
		}
	}
	p.mu.Unlock()
	s, err := p.create(max(limit, defaultMemory))
	if err != nil {
		return nil, err
	}
	if err := p.load(s); err != nil {
		p.destroy(s)
		return nil, err
	}
	return s, nil
}

func (p *pool) create(limit int) (*sandbox, error) {
	p.mu.Lock()
	if p.closed {
		p.mu.Unlock()
		return nil, ErrClosed
	}
	p.open++
	p.mu.Unlock()

	s := &sandbox{}
	var err error
	if s.region, err = linear.Reserve(qjs.RegionSize(limit)); err == nil {
		s.Instance, err = p.module.Instantiate(s.region)
	}
	if err != nil {
		p.destroy(s)
		return nil, err
	}
	return s, nil
}

func (p *pool) load(s *sandbox) error {
	return s.Load(len(p.image), func(state []byte) error {
		// A run changes few pages, and comparing one costs less than writing it.
		for _, page := range p.pages {
			if !bytes.Equal(state[:len(page)], page) {
				copy(state, page)
			}
			state = state[len(page):]
		}
		return nil
	})
}

// pagesOf returns the pieces of an image. Those that are empty share their zeros, which spares the
// processor's cache.
func pagesOf(image []byte) (pages [][]byte) {
	zeros := make([]byte, 4<<10)
	for page := range slices.Chunk(image, len(zeros)) {
		if bytes.Equal(page, zeros) {
			page = zeros
		}
		pages = append(pages, page)
	}
	return pages
}

// put takes a sandbox back. It is intact unless it was stopped in the middle of a call.
func (p *pool) put(s *sandbox, intact bool) {
	s.Own(nil, 0)
	if intact && len(s.State()) == len(p.image) && s.ClearStack() && p.load(s) == nil {
		p.keep(s)
	} else {
		go p.rebuild(s)
	}
}

// rebuild replaces an instance that cannot be overwritten, since WebAssembly memory never shrinks.
func (p *pool) rebuild(s *sandbox) {
	if s.HeapSize() > maxWarm || !p.markWarm(s) {
		p.destroy(s)
		return
	}
	used := qjs.RegionSize(s.HeapSize())
	s.Close()
	clear(s.region.Commit(used))
	var err error
	if s.Instance, err = p.module.Instantiate(s.region); err != nil || p.load(s) != nil {
		p.destroy(s)
		return
	}
	p.keep(s)
}

// markWarm allows few warm sandboxes, since a VM that then only waits holds their pages too.
func (p *pool) markWarm(s *sandbox) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !s.warm && p.warm < 2*runtime.GOMAXPROCS(0) {
		s.warm = true
		p.warm++
	}
	return s.warm
}

func (p *pool) keep(s *sandbox) {
	s.since = time.Now()
	p.mu.Lock()
	kept := !p.closed && len(p.idle) < maxIdle
	if kept {
		p.idle = append(p.idle, s)
		p.trimLater()
	}
	p.mu.Unlock()
	if !kept {
		p.destroy(s)
	}
}

func (p *pool) trimLater() {
	if p.trimmer == nil {
		p.trimmer = time.AfterFunc(idleTime, p.trim)
	}
}

// trim destroys the sandboxes that have lain unused, but for one small one.
func (p *pool) trim() {
	var unused []*sandbox
	p.mu.Lock()
	for len(p.idle) > 0 && time.Since(p.idle[0].since) >= idleTime && !p.atRest() {
		unused = append(unused, p.idle[0])
		p.idle = slices.Delete(p.idle, 0, 1)
	}
	if p.atRest() {
		p.trimmer = nil
	} else {
		p.trimmer.Reset(idleTime / 2)
	}
	p.mu.Unlock()
	for _, s := range unused {
		p.destroy(s)
	}
}

func (p *pool) atRest() bool { return len(p.idle) == 0 || len(p.idle) == 1 && !p.idle[0].warm }

func (p *pool) destroy(s *sandbox) {
	if s.Instance != nil {
		s.Close()
	}
	if s.region != nil {
		s.region.Free()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if s.warm {
		p.warm--
	}
	p.open--
	if p.closed && p.open == 0 {
		p.module.Close()
	}
}

func (p *pool) close() {
	p.mu.Lock()
	if !p.closed && p.open == 0 {
		p.module.Close()
	}
	idle := p.idle
	p.closed, p.idle = true, nil
	p.mu.Unlock()
	for _, s := range idle {
		p.destroy(s)
	}
}
