package app

import (
	"bytes"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"time"

	"codemode/internal/config"
)

const (
	// maxUnwrittenLog bounds the lines that wait for a reader. Later ones are dropped, and counted.
	maxUnwrittenLog = 4 << 20
	// lastLinesWait is how long a process that ends waits for its log to be read.
	lastLinesWait = time.Second
)

// openLog gives the App its logger, which is the one place where secrets are taken out of the log.
func (a *App) openLog(c *config.Config, options Options) {
	a.LogLevel.Set(c.LogLevel)
	if options.Quiet && c.LogLevel >= slog.LevelInfo {
		a.LogLevel.Set(slog.LevelError)
	}
	a.log = &logQueue{out: options.Log}
	format := &slog.HandlerOptions{Level: &a.LogLevel}
	switch {
	case options.Log == nil:
		a.Logger = slog.New(slog.DiscardHandler)
	case c.LogFormat == "json":
		a.Logger = slog.New(a.Redactor.Handler(slog.NewJSONHandler(a.log, format)))
	default:
		a.Logger = slog.New(a.Redactor.Handler(slog.NewTextHandler(a.log, format)))
	}
	a.log.reportDropped = func(lines int) {
		a.Logger.Error(fmt.Sprintf("%d lines of this log were dropped, because it was not read in time", lines))
	}
}

// logQueue writes in the background. Some clients never read a server's stderr, and a write to
// that pipe would then stop every request that logs.
type logQueue struct {
	out           io.Writer
	reportDropped func(lines int)

	mu        sync.Mutex
	unwritten bytes.Buffer
	dropped   int
	// written is set while a goroutine writes, and closed when it has run out of lines.
	written chan struct{}
}

func (q *logQueue) Write(line []byte) (int, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.unwritten.Len() > maxUnwrittenLog {
		q.dropped++
		return len(line), nil
	}
	if q.written == nil {
		q.written = make(chan struct{})
		go q.drain()
	}
	return q.unwritten.Write(line)
}

func (q *logQueue) drain() {
	for {
		lines, dropped := q.take()
		if len(lines) == 0 {
			return
		}
		if dropped > 0 {
			q.reportDropped(dropped)
		}
		_, _ = q.out.Write(lines) // There is no other place to report that the log is broken.
	}
}

// take empties the queue. When it was empty already, the writing goroutine must end.
func (q *logQueue) take() (lines []byte, dropped int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	lines, dropped = q.unwritten.Bytes(), q.dropped
	q.unwritten, q.dropped = bytes.Buffer{}, 0
	if len(lines) == 0 {
		close(q.written)
		q.written = nil
	}
	return lines, dropped
}

// flush waits a moment for the lines so far to be written.
func (q *logQueue) flush() {
	q.mu.Lock()
	written := q.written
	q.mu.Unlock()
	if written == nil {
		return
	}
	select {
	case <-written:
	case <-time.After(lastLinesWait):
	}
}
