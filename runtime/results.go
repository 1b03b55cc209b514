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

	// The latest answers stay in memory, within these bounds.
	maxRecent      = 512
	maxRecentBytes = 8 << 20
)

// results serves finished runs again. The store holds the values that were cut, and memory the
// latest answers of any kind.
type results struct {
	store  Store
	logger *slog.Logger

	mu     sync.Mutex
	recent map[string]*recentRun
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
	return &results{store: store, logger: logger, recent: map[string]*recentRun{}}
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

// keep stores a whole value, and reports whether it is there.
func (s *results) keep(caller proxy.Caller, id string, whole value, life time.Duration, quota int64) bool {
	ctx, cancel := storeContext()
	defer cancel()
	result := &KeptResult{Run: id, Tenant: caller.Tenant, Caller: caller.ID, Value: whole.data, IsJSON: whole.isJSON, Expires: time.Now().Add(life)}
	err := s.store.KeepResult(ctx, result, quota)
	if err != nil {
		s.logger.Error("cannot keep a result", "run", id, "error", err)
	}
	return err == nil
}

// load returns the whole value of one of the caller's runs. Its error is written for the model.
func (s *results) load(ctx context.Context, caller proxy.Caller, id string) (value, error) {
	if entry := s.recall(caller, id); entry != nil && entry.value.data != nil {
		return entry.value, nil
	}
	var result *KeptResult
	if isRunID(id) {
		var err error
		if result, err = s.store.LoadResult(ctx, caller, id, time.Now()); err != nil {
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
