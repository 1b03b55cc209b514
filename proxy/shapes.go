package proxy

import (
	"encoding/json"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"codemode/catalog"
	"codemode/proxy/downstream"
)

const (
	// A tool's results are all studied until quietResults in a row taught nothing, and then one each studyPause.
	quietResults = 8
	studyPause   = 5 * time.Second
	// maxQueuedBytes bounds the results that wait to be studied. Those past it are skipped.
	maxQueuedBytes = 48 << 20
	maxQueued      = 256
	// rereadShapes is how soon the shapes that other processes have learned show here.
	rereadShapes = time.Minute
)

type shapeKey struct{ server, tool string }

// shapeBook holds the shapes of one tenant's results.
type shapeBook struct {
	store  Store
	log    *slog.Logger
	tenant string
	// entries holds a *shapeEntry for each shapeKey.
	entries   sync.Map
	firstRead sync.Once
	// read is when the store was last asked, in Unix seconds.
	read atomic.Int64
}

type shapeEntry struct {
	book  *shapeBook
	key   shapeKey
	shape atomic.Pointer[catalog.Shape]
	// offered counts the results since the shape last changed, and studied is when the last was taken, in Unix ms.
	offered, studied atomic.Int64
}

func newShapeBook(store Store, log *slog.Logger, tenant string) *shapeBook {
	return &shapeBook{store: store, log: log, tenant: tenant}
}

func (b *shapeBook) entry(key shapeKey) *shapeEntry {
	entry, _ := b.entries.LoadOrStore(key, &shapeEntry{book: b, key: key})
	return entry.(*shapeEntry)
}

// shape returns what a tool's results have looked like, or nil.
func (b *shapeBook) shape(key shapeKey) *catalog.Shape {
	b.firstRead.Do(b.load)
	if last, now := b.read.Load(), time.Now(); now.Sub(time.Unix(last, 0)) > rereadShapes && b.read.CompareAndSwap(last, now.Unix()) {
		go b.load()
	}
	if entry, ok := b.entries.Load(key); ok {
		return entry.(*shapeEntry).shape.Load()
	}
	return nil
}

// load adds the stored shapes of the tools that have none here.
func (b *shapeBook) load() {
	b.read.Store(time.Now().Unix())
	ctx, cancel := storeContext()
	defer cancel()
	stored, err := b.store.Shapes(ctx, b.tenant)
	if err != nil {
		b.log.Warn("cannot read the shapes of results", "tenant", b.tenant, "error", err)
	}
	for _, row := range stored {
		if shape := new(catalog.Shape); json.Unmarshal(row.JSON, shape) == nil {
			b.entry(shapeKey{row.Server, row.Tool}).shape.CompareAndSwap(nil, shape)
		}
	}
}

func (b *shapeBook) save(entries map[*shapeEntry]bool) {
	var rows []StoredShape
	for entry := range entries {
		if encoded, err := json.Marshal(entry.shape.Load()); err == nil {
			rows = append(rows, StoredShape{entry.key.server, entry.key.tool, encoded})
		}
	}
	ctx, cancel := storeContext()
	defer cancel()
	if err := b.store.SaveShapes(ctx, b.tenant, rows); err != nil {
		b.log.Warn("cannot store the shapes of results", "tenant", b.tenant, "error", err)
	}
}

// learner studies results off the path of requests. It has a goroutine only while there is work.
type learner struct {
	tasks *tasks

	mu      sync.Mutex
	queue   []lesson
	bytes   int
	working bool
}

type lesson struct {
	entry  *shapeEntry
	result *downstream.Result
}

// offer never waits.
func (l *learner) offer(entry *shapeEntry, result *downstream.Result) {
	now := time.Now().UnixMilli()
	if entry.offered.Add(1) > quietResults && now-entry.studied.Load() < studyPause.Milliseconds() {
		return
	}
	entry.studied.Store(now)
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.queue) >= maxQueued || l.bytes+len(result.Raw) > maxQueuedBytes {
		return
	}
	l.queue, l.bytes = append(l.queue, lesson{entry, result}), l.bytes+len(result.Raw)
	if !l.working {
		l.working = true
		l.tasks.start(l.work)
	}
}

func (l *learner) work() {
	for {
		l.mu.Lock()
		lessons := l.queue
		l.queue, l.bytes, l.working = nil, 0, len(lessons) > 0
		l.mu.Unlock()
		if len(lessons) == 0 {
			return
		}
		changed := map[*shapeBook]map[*shapeEntry]bool{}
		for _, lesson := range lessons {
			if book := lesson.entry.book; lesson.study() {
				if changed[book] == nil {
					changed[book] = map[*shapeEntry]bool{}
				}
				changed[book][lesson.entry] = true
			}
		}
		for book, entries := range changed {
			book.save(entries)
		}
	}
}

func (l lesson) study() (changed bool) {
	data, isJSON := l.result.Data()
	if !isJSON {
		data = []byte(`""`)
	}
	shape, changed := catalog.Learn(l.entry.book.shape(l.entry.key), data)
	if changed {
		l.entry.shape.Store(shape)
		l.entry.offered.Store(0)
	}
	return changed
}
