package metrics

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

const (
	// batchDelay is how long recorded work waits for more to join it.
	batchDelay = time.Second
	// Counting starts early once this much is waiting. At maxWaiting, whoever adds more does the
	// counting, which slows the runs down instead of losing their counts.
	countEarly = 4 << 20
	maxWaiting = 32 << 20
	// closeTimeout bounds the last write.
	closeTimeout = 10 * time.Second
)

// Options configure a Recorder. Every field is optional.
type Options struct {
	Registerer prometheus.Registerer
	Tokenizer  *Tokenizer
	Sink       Sink
	Retention  Retention
	// Redact removes configured secrets from a text before it enters the history.
	Redact func(string) string
	// State is called at each scrape. Series of tenants and servers that it no longer lists are deleted.
	State  func() State
	Logger *slog.Logger
}

// Retention bounds the history and the audit log, but not the totals.
type Retention struct {
	// Age is 30 days by default, and Bytes 1 GiB.
	Age   time.Duration
	Bytes int64
}

// Recorder counts runs. It is safe for concurrent use, and a nil Recorder records nothing.
//
// What is recorded passes three stages: it waits in a queue, is counted into the series and a batch,
// and is written. A slow store holds up only the last.
type Recorder struct {
	options Options

	queueMu sync.Mutex
	queue   []job
	waiting int // bytes in the queue
	timer   *time.Timer
	closed  bool

	// countMu is held while counting and during a scrape, which so sees whole runs.
	countMu sync.Mutex
	spare   []job
	series  *series
	tenants map[string]*tenant

	history *history
}

// job holds one of its fields.
type job struct {
	run    *Run
	search *Search
	event  *Event
	weight *Weight
}

// NewRecorder returns a Recorder, which the caller must close.
func NewRecorder(options Options) *Recorder {
	if options.Tokenizer == nil {
		options.Tokenizer = NewTokenizer()
	}
	if options.Redact == nil {
		options.Redact = func(text string) string { return text }
	}
	options.Logger = cmp.Or(options.Logger, slog.New(slog.DiscardHandler))
	options.Retention.Age = cmp.Or(options.Retention.Age, 30*24*time.Hour)
	options.Retention.Bytes = cmp.Or(options.Retention.Bytes, 1<<30)

	r := &Recorder{options: options, series: newSeries(), tenants: map[string]*tenant{}}
	r.history = newHistory(options, r.series)
	if options.Registerer != nil {
		options.Registerer.MustRegister(collector{r})
	}
	return r
}

// Run records a finished run.
func (r *Recorder) Run(run *Run) {
	if r != nil {
		r.enqueue(job{run: run}, 512+len(run.Script)+len(run.Answer)+1024*len(run.Calls))
	}
}

// Search records a search.
func (r *Recorder) Search(search Search) {
	if r != nil {
		r.enqueue(job{search: &search}, 256+len(search.Request)+len(search.Answer))
	}
}

// Event records any other exchange.
func (r *Recorder) Event(event Event) {
	if r != nil {
		r.enqueue(job{event: &event}, 256+len(event.Request)+len(event.Answer))
	}
}

func (r *Recorder) enqueue(j job, size int) {
	r.queueMu.Lock()
	if r.closed {
		r.queueMu.Unlock()
		return
	}
	r.queue = append(r.queue, j)
	before := r.waiting
	r.waiting += size
	full := r.waiting > maxWaiting
	r.schedule()
	if before < countEarly && r.waiting >= countEarly {
		r.timer.Reset(0)
	}
	r.queueMu.Unlock()
	if full {
		r.count()
	}
}

// schedule sees to it that a batch is on its way. An idle Recorder has no timer and no goroutine.
func (r *Recorder) schedule() {
	if r.timer == nil && !r.closed {
		r.timer = time.AfterFunc(batchDelay, r.processBatch)
	}
}

func (r *Recorder) processBatch() {
	r.queueMu.Lock()
	r.timer = nil
	r.queueMu.Unlock()
	r.count()
	if !r.history.writeIfFree() {
		r.queueMu.Lock()
		defer r.queueMu.Unlock()
		r.schedule()
	}
}

// Flush returns once all that was recorded before it is counted and stored.
func (r *Recorder) Flush(ctx context.Context) error {
	if r == nil {
		return nil
	}
	r.count()
	return r.history.write(ctx)
}

// Failing reports whether the last write of the history failed. It is tried again each second.
func (r *Recorder) Failing() bool { return r.history.failing.Load() }

// Close flushes the Recorder, which then records no more.
func (r *Recorder) Close() error {
	if r == nil {
		return nil
	}
	r.queueMu.Lock()
	r.closed = true
	if r.timer != nil {
		r.timer.Stop()
	}
	r.queueMu.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	return r.Flush(ctx)
}
