package meaning

import (
	"context"
	"errors"
	"sync"
	"time"

	"codemode/catalog/internal/bert"
)

// A request waits for up to quickChange new texts, until patience after their embedding began.
const (
	quickChange = 256
	patience    = 3 * time.Second
)

// List is texts that requests are compared with. It is safe for concurrent use.
type List struct {
	model *Model
	texts func() []string

	mu  sync.Mutex
	job *job
}

// job is one attempt to embed a list. err and vectors may be read when done is closed.
type job struct {
	done      chan struct{}
	waitUntil time.Time
	vectors   [][]float32
	err       error
}

// NewList calls texts when the list is first used with a working model.
func (m *Model) NewList(texts func() []string) *List { return &List{model: m, texts: texts} }

// begin returns the job that embeds the list, and starts one unless one has succeeded or still may.
func (l *List) begin() (*job, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.job != nil && !l.job.hasFailed() {
		return l.job, nil
	}
	if err := l.model.Check(); err != nil {
		return nil, err
	}
	texts, j := l.texts(), &job{done: make(chan struct{})}
	var missing int
	j.vectors, missing = l.model.lookUp(texts)
	if missing <= quickChange {
		j.waitUntil = time.Now().Add(patience)
	}
	go func() {
		defer close(j.done)
		j.err = l.model.complete(texts, j.vectors)
	}()
	l.job = j
	return j, nil
}

func (j *job) isDone() bool {
	select {
	case <-j.done:
		return true
	default:
		return false
	}
}

func (j *job) hasFailed() bool { return j.isDone() && j.err != nil }

// Wait embeds the list, and returns when all of it is in the cache.
func (l *List) Wait(ctx context.Context) error {
	j, err := l.begin()
	if err != nil {
		return err
	}
	select {
	case <-j.done:
		return j.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Similarities returns, for each request, its cosine with each text. It returns nil while the list
// is being embedded, and when the model is missing or damaged.
func (l *List) Similarities(requests ...string) [][]float32 {
	similarities, err := l.similarities(requests)
	if err != nil && !errors.Is(err, ErrMissing) && l.model.closed.Err() == nil {
		l.model.warnOfModel.Do(func() { l.model.log.Warn("search ranks by words alone; run codemode model fetch", "error", err) })
	}
	return similarities
}

func (l *List) similarities(requests []string) ([][]float32, error) {
	j, err := l.begin()
	if err != nil {
		return nil, err
	}
	select {
	case <-j.done:
	case <-time.After(time.Until(j.waitUntil)):
	}
	if !j.isDone() {
		return nil, nil
	}
	if j.err != nil {
		return nil, j.err
	}
	probes, err := l.model.loader.encode(requests...)
	if err != nil {
		return nil, err
	}
	return bert.Dots(probes, j.vectors), nil
}
