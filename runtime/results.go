package runtime

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"codemode/proxy"
)

const (
	// maxKept is the size of the largest value that is kept for codemode.result.
	maxKept = 32 << 20
	// maxWrites is how many values may be on their way to the store. Further runs wait their turn.
	maxWrites = 4
	// writeLag is how long a reader allows for a value that another process is still writing.
	writeLag = 2 * time.Second

	// The latest answers stay in memory, within these bounds.
	maxRecent      = 512
	maxRecentBytes = 8 << 20
)

// results serves finished runs again. The store gets the values that were cut, behind the request's
// back. Memory holds those that it has not got yet, and the latest answers of any kind.
type results struct {
	store  Store
	logger *slog.Logger
	writes chan struct{}

	mu        sync.Mutex
	unwritten map[string]*KeptResult
	recent    map[string]*recentRun
	// order lists the ids in recent, oldest first.
	order       []string
	recentBytes int
}

type recentRun struct {
	caller  proxy.Caller
	answer  *Answer
	value   value
	size    int
	expires time.Time
}

func newResults(store Store, logger *slog.Logger) *results {
	return &results{
		store: store, logger: logger, writes: make(chan struct{}, maxWrites),
		unwritten: map[string]*KeptResult{}, recent: map[string]*recentRun{},
	}
}

// remember holds a final answer in memory. The value of a cut one is left to keep and its quota.
func (s *results) remember(caller proxy.Caller, answer *Answer, whole value, life time.Duration) {
	if answer.Run.Truncated {
		whole = value{}
	}
	entry := &recentRun{caller: caller, answer: answer, value: whole, size: len(whole.data), expires: time.Now().Add(life)}
	for _, block := range answer.Content {
		entry.size += len(block.Text) + len(block.Data)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if entry.size > maxRecentBytes/2 || s.recent[answer.Run.ID] != nil {
		return
	}
	s.recent[answer.Run.ID], s.order = entry, append(s.order, answer.Run.ID)
	s.recentBytes += entry.size
	for len(s.order) > maxRecent || s.recentBytes > maxRecentBytes {
		s.recentBytes -= s.recent[s.order[0]].size
		delete(s.recent, s.order[0])
		s.order = s.order[1:]
	}
}

// recall returns one of the caller's latest runs, or nil.
func (s *results) recall(caller proxy.Caller, id string) *recentRun {
	s.mu.Lock()
	defer s.mu.Unlock()
	if entry := s.recent[id]; entry != nil && sameCaller(entry.caller, caller) && time.Now().Before(entry.expires) {
		return entry
	}
	return nil
}

// keep sends a whole value to the store, and returns before it is there.
func (s *results) keep(caller proxy.Caller, id string, whole value, life time.Duration, quota int64) {
	result := &KeptResult{Run: id, Tenant: caller.Tenant, Caller: caller.ID, Value: whole.data, IsJSON: whole.isJSON, Expires: time.Now().Add(life)}
	s.writes <- struct{}{}
	s.mu.Lock()
	s.unwritten[id] = result
	s.mu.Unlock()
	go func() {
		ctx, cancel := storeContext()
		defer cancel()
		if err := s.store.KeepResult(ctx, result, quota); err != nil {
			s.logger.Error("cannot keep a result", "run", id, "error", err)
		}
		s.mu.Lock()
		delete(s.unwritten, id)
		s.mu.Unlock()
		<-s.writes
	}()
}

// flush waits for the writes under way.
func (s *results) flush() {
	for {
		s.mu.Lock()
		left := len(s.unwritten)
		s.mu.Unlock()
		if left == 0 {
			return
		}
		time.Sleep(2 * time.Millisecond)
	}
}

// load returns the whole value of one of the caller's runs. Its error is written for the model.
func (s *results) load(ctx context.Context, caller proxy.Caller, id string) (value, error) {
	if entry := s.recall(caller, id); entry != nil && entry.value.data != nil {
		return entry.value, nil
	}
	s.mu.Lock()
	result := s.unwritten[id]
	s.mu.Unlock()
	if result != nil && !sameCaller(proxy.Caller{Tenant: result.Tenant, ID: result.Caller}, caller) {
		result = nil
	}
	if result == nil && isRunID(id) {
		var err error
		if result, err = s.loadStored(ctx, caller, id); err != nil {
			if ctx.Err() == nil {
				s.logger.Error("cannot read a kept result", "run", id, "error", err)
			}
			return value{}, errors.New("codemode cannot reach its store, which holds the result; retry in 5 s")
		}
	}
	if result == nil {
		return value{}, fmt.Errorf("no result is kept for %q: only values that were cut are kept, "+
			"for the caller that ran the script, and for a limited time", clip(id, 60))
	}
	return value{data: result.Value, isJSON: result.IsJSON}, nil
}

func (s *results) loadStored(ctx context.Context, caller proxy.Caller, id string) (*KeptResult, error) {
	for started := time.Now(); ; time.Sleep(10*time.Millisecond + time.Since(started)/4) {
		result, err := s.store.LoadResult(ctx, caller, id, time.Now())
		if result != nil || err != nil || time.Since(started) > writeLag {
			return result, err
		}
	}
}
