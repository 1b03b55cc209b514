package proxy

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"codemode/catalog"
	"codemode/proxy/downstream"
	"codemode/proxy/pool"
)

const (
	// A tool's results are all studied until quietResults in a row taught nothing, and then one each studyPause.
	quietResults = 8
	studyPause   = 5 * time.Second
	// shapesPatience is how long after it began the first read of the store is waited for.
	shapesPatience = time.Second
	// rereadShapes is how soon the shapes that other processes have learned show here.
	rereadShapes = time.Minute
)

// ShapeStore keeps what tools' results looked like.
type ShapeStore interface {
	// Shapes returns all that was learned under tenant, which is an Owner's Key.
	Shapes(ctx context.Context, tenant string) ([]StoredShape, error)
	SaveShapes(ctx context.Context, tenant string, shapes []StoredShape) error
}

// StoredShape is what a tool's results looked like.
type StoredShape struct {
	// Server is the server's Identity.
	Server string
	Tool   string
	// JSON is a catalog.Shape.
	JSON []byte
}

// shapes holds what one owner's results have looked like. It uses the store only in the background.
type shapes struct {
	*services
	// ctx ends when the Hub closes.
	ctx   context.Context
	owner string
	// byTool holds a *shape for each shapeKey.
	byTool sync.Map
	// readAt is when the last read of the store began, in Unix ms, and read is closed after the first.
	readAt   atomic.Int64
	read     chan struct{}
	markRead func()

	mu sync.Mutex
	// unsaved is nil unless a task is saving shapes.
	unsaved map[*shape]bool
}

type shapeKey struct{ server, tool string }

// shape is what one tool's results have looked like.
type shape struct {
	key     shapeKey
	learned atomic.Pointer[catalog.Shape]
	// results counts those since the shape last changed, and studiedAt is when the last was taken, in Unix ms.
	results, studiedAt atomic.Int64
}

func newShapes(ctx context.Context, services *services, owner string) *shapes {
	s := &shapes{services: services, ctx: ctx, owner: owner, read: make(chan struct{})}
	s.markRead = sync.OnceFunc(func() { close(s.read) })
	return s
}

func (s *shapes) of(server, tool string) *shape {
	key := shapeKey{server, tool}
	found, _ := s.byTool.LoadOrStore(key, &shape{key: key})
	return found.(*shape)
}

// known returns what a tool's results have looked like, or nil. It never waits.
func (s *shapes) known(server, tool string) *catalog.Shape {
	s.readIfDue()
	if found, ok := s.byTool.Load(shapeKey{server, tool}); ok {
		return found.(*shape).learned.Load()
	}
	return nil
}

// await reports whether the stored shapes have been read. It waits until that has taken patience.
func (s *shapes) await(ctx context.Context, patience time.Duration) bool {
	select {
	case <-s.read:
		return true
	default:
	}
	s.readIfDue()
	select {
	case <-s.read:
		return true
	case <-time.After(patience - time.Since(time.UnixMilli(s.readAt.Load()))):
	case <-ctx.Done():
	}
	return false
}

func (s *shapes) readIfDue() {
	last := s.readAt.Load()
	if time.Since(time.UnixMilli(last)) > rereadShapes && s.readAt.CompareAndSwap(last, time.Now().UnixMilli()) {
		s.tasks.Go(s.readStore)
	}
}

// readStore adds the stored shapes of the tools that have none here.
func (s *shapes) readStore() {
	defer s.markRead()
	ctx, cancel := context.WithTimeout(s.ctx, pool.StoreTimeout)
	defer cancel()
	rows, err := s.store.Shapes(ctx, s.owner)
	if err != nil && s.ctx.Err() == nil {
		s.log.Warn("cannot read the shapes of results", "owner", s.owner, "error", err)
	}
	for _, row := range rows {
		stored := new(catalog.Shape)
		if json.Unmarshal(row.JSON, stored) == nil {
			s.of(row.Server, row.Tool).learned.CompareAndSwap(nil, stored)
		}
	}
}

// wantsResult counts a result, and reports whether it is one to study.
func (sh *shape) wantsResult() bool {
	now := time.Now().UnixMilli()
	if sh.results.Add(1) > quietResults && now-sh.studiedAt.Load() < studyPause.Milliseconds() {
		return false
	}
	sh.studiedAt.Store(now)
	return true
}

// study widens a shape by a call's result.
func (s *shapes) study(sh *shape, tool *catalog.Tool, args []byte, result *downstream.Result) {
	data, isJSON := result.Data()
	if !isJSON {
		if isErrorText(result.Text()) {
			return
		}
		data = []byte(`""`)
	}
	for {
		old := sh.learned.Load()
		wider, changed := catalog.LearnFromCall(old, tool, args, data)
		if !changed {
			return
		}
		if sh.learned.CompareAndSwap(old, wider) {
			break
		}
	}
	sh.results.Store(0)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.unsaved == nil {
		s.unsaved = map[*shape]bool{}
		s.tasks.Go(s.saveAll)
	}
	s.unsaved[sh] = true
}

// isErrorText recognises the usual words of a server that does not set isError.
func isErrorText(text []byte) bool {
	start := bytes.ToLower(text[:min(len(text), 16)])
	return slices.ContainsFunc([]string{"error", "failed", "not found", "404 "}, func(words string) bool { return bytes.HasPrefix(start, []byte(words)) })
}

// saveAll finishes even while the Hub closes.
func (s *shapes) saveAll() {
	for rows := s.takeUnsaved(); rows != nil; rows = s.takeUnsaved() {
		ctx, cancel := context.WithTimeout(context.Background(), pool.StoreTimeout)
		if err := s.store.SaveShapes(ctx, s.owner, rows); err != nil {
			s.log.Warn("cannot store the shapes of results", "owner", s.owner, "error", err)
		}
		cancel()
	}
}

func (s *shapes) takeUnsaved() (rows []StoredShape) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for sh := range s.unsaved {
		if encoded, err := json.Marshal(sh.learned.Load()); err == nil {
			rows = append(rows, StoredShape{sh.key.server, sh.key.tool, encoded})
		}
	}
	clear(s.unsaved)
	if rows == nil {
		s.unsaved = nil
	}
	return rows
}
