// Package kept serves finished runs again. The store holds the values that were cut, and memory the
// latest answers of any kind.
package kept

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"codemode/catalog/texts"
	"codemode/proxy"
	"codemode/runtime/internal/answer"
	"codemode/runtime/internal/durable"
)

const (
	// MaxSize is the size of the largest value that is kept for codemode.result.
	MaxSize = 32 << 20

	// The latest answers stay in memory, within these bounds.
	maxRecent      = 512
	maxRecentBytes = 8 << 20
)

// Store keeps values for every process.
type Store interface {
	// KeepResult stores a value, and drops the tenant's oldest ones until they fit in quota bytes.
	KeepResult(ctx context.Context, result *Result, quota int64) error
	// LoadResult returns the caller's result, or nil if there is none or it has expired.
	LoadResult(ctx context.Context, caller proxy.Caller, run string, now time.Time) (*Result, error)
}

// Result is the whole value of a run.
type Result struct {
	Run    string
	Tenant string
	Caller string
	// Value is JSON when IsJSON is set, and otherwise the text of a string.
	Value   []byte
	IsJSON  bool
	Expires time.Time
}

// Results is safe for concurrent use.
type Results struct {
	store  Store
	life   time.Duration
	logger *slog.Logger

	mu     sync.Mutex
	recent map[string]*recentRun
	// order lists the ids in recent, oldest first.
	order       []string
	recentBytes int
}

type recentRun struct {
	caller  proxy.Caller
	answer  *answer.Answer
	value   answer.Value
	size    int
	expires time.Time
}

// New returns Results that last for life.
func New(store Store, life time.Duration, logger *slog.Logger) *Results {
	return &Results{store: store, life: life, logger: logger, recent: map[string]*recentRun{}}
}

// Remember holds a final answer in memory. The value of a cut one is left to Keep and its quota.
func (r *Results) Remember(caller proxy.Caller, final *answer.Answer, value answer.Value) {
	if final.Run.Truncated {
		value = answer.Value{}
	}
	entry := &recentRun{caller: caller, answer: final, value: value, size: len(value.Data), expires: time.Now().Add(r.life)}
	for _, block := range final.Content {
		entry.size += len(block.Text) + len(block.Data)
	}
	id := final.Run.ID
	r.mu.Lock()
	defer r.mu.Unlock()
	if entry.size > maxRecentBytes/2 || r.recent[id] != nil {
		return
	}
	r.recent[id] = entry
	r.order = append(r.order, id)
	r.recentBytes += entry.size
	for len(r.order) > maxRecent || r.recentBytes > maxRecentBytes {
		r.recentBytes -= r.recent[r.order[0]].size
		delete(r.recent, r.order[0])
		r.order = r.order[1:]
	}
}

// Recall returns the answer and the value of one of the caller's latest runs, or nil.
func (r *Results) Recall(caller proxy.Caller, id string) (*answer.Answer, answer.Value) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if entry := r.recent[id]; entry != nil && durable.SameCaller(entry.caller, caller) && time.Now().Before(entry.expires) {
		return entry.answer, entry.value
	}
	return nil, answer.Value{}
}

// Keep stores a whole value, and reports whether it is there.
func (r *Results) Keep(ctx context.Context, caller proxy.Caller, id string, value answer.Value, quota int64) bool {
	result := &Result{Run: id, Tenant: caller.Tenant, Caller: caller.ID, Value: value.Data, IsJSON: value.IsJSON, Expires: time.Now().Add(r.life)}
	err := r.store.KeepResult(ctx, result, quota)
	if err != nil {
		r.logger.Error("cannot keep a result", "run", id, "error", err)
	}
	return err == nil
}

// Load returns the whole value of one of the caller's runs. Its error is written for the model.
func (r *Results) Load(ctx context.Context, caller proxy.Caller, id string) (answer.Value, error) {
	if _, value := r.Recall(caller, id); value.Data != nil {
		return value, nil
	}
	var result *Result
	var err error
	if durable.IsID(id) {
		result, err = r.store.LoadResult(ctx, caller, id, time.Now())
	}
	switch {
	case err != nil:
		if ctx.Err() == nil {
			r.logger.Error("cannot read a kept result", "run", id, "error", err)
		}
		return answer.Value{}, errors.New("codemode cannot reach its store, which holds the result; retry in 5 s")
	case result == nil:
		return answer.Value{}, fmt.Errorf("no result is kept for %q: only values that were cut are kept, "+
			"for the caller that ran the script, and for a limited time", texts.Clip(id, 60))
	}
	return answer.Value{Data: result.Value, IsJSON: result.IsJSON}, nil
}
