// Package kept holds what one run leaves for another. The store has the values that were cut, those
// that scripts stored, and the results of failed runs' calls. Memory has the latest answers of any kind.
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
	// MaxSize is the most that one run leaves for codemode.result.
	MaxSize = 32 << 20
	// rowSize is what a result counts against the quota beside its value, so that tiny ones are not free.
	rowSize = 256

	// The latest answers stay in memory, within these bounds.
	maxRecent      = 512
	maxRecentBytes = 8 << 20
)

// Store keeps values for every process.
type Store interface {
	// KeepResults stores all or none of some results of one tenant, and drops its oldest ones until they
	// fit in quota bytes. A result with a Scope replaces the one that has its ID.
	KeepResults(ctx context.Context, quota int64, results ...*Result) error
	// DropResults deletes those of a tenant's results that have the ids.
	DropResults(ctx context.Context, tenant string, ids []string) error
	// LoadResult returns the caller's result, or nil if there is none or it has expired.
	LoadResult(ctx context.Context, caller proxy.Caller, id string, now time.Time) (*Result, error)
	// KeyExpiry returns the Expires of a key's latest value, also if that has been dropped, or else the zero time.
	KeyExpiry(ctx context.Context, scope, key string) (time.Time, error)
	// StoredKeys returns the newest of a scope's keys that have a value.
	StoredKeys(ctx context.Context, scope string, now time.Time, limit int) ([]string, error)
}

// Result is the whole value of a run, the result of a call, or a stored value.
type Result struct {
	ID     string
	Tenant string
	Caller string
	// Scope and Key are set for a stored value. Scope stands for its caller and conversation.
	Scope, Key string
	// Value is JSON when IsJSON is set, and otherwise the text of a string.
	Value   []byte
	IsJSON  bool
	Expires time.Time
}

// Size is what the result counts against its tenant's quota.
func (r *Result) Size() int64 { return int64(rowSize + len(r.Key) + len(r.Value)) }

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
	return r.keep(ctx, quota, r.newResult(caller, id, value))
}

// Load returns the whole value of one of the caller's runs. Its error is written for the model.
func (r *Results) Load(ctx context.Context, caller proxy.Caller, id string) (answer.Value, error) {
	if _, value := r.Recall(caller, id); value.Data != nil {
		return value, nil
	}
	if durable.IsID(id) {
		if value, found, err := r.load(ctx, caller, id); found || err != nil {
			return value, err
		}
	}
	return answer.Value{}, fmt.Errorf("no result is kept for %q: only values that were cut are kept, for the caller that ran the script, "+
		"and for a limited time. For a run that failed, give the number of a call: codemode.result(RUN, n)", texts.Clip(id, 60))
}

func (r *Results) newResult(caller proxy.Caller, id string, value answer.Value) *Result {
	return &Result{ID: id, Tenant: caller.Tenant, Caller: caller.ID, Value: value.Data, IsJSON: value.IsJSON, Expires: time.Now().Add(r.life)}
}

func (r *Results) keep(ctx context.Context, quota int64, results ...*Result) bool {
	err := r.store.KeepResults(ctx, quota, results...)
	if err != nil && !errors.Is(err, context.Canceled) {
		r.logger.Error("cannot keep a result", "id", results[0].ID, "error", err)
	}
	return err == nil
}

func (r *Results) load(ctx context.Context, caller proxy.Caller, id string) (value answer.Value, found bool, err error) {
	result, err := r.store.LoadResult(ctx, caller, id, time.Now())
	if err != nil {
		return value, false, r.unreadable(ctx, err)
	}
	if result == nil {
		return value, false, nil
	}
	return answer.Value{Data: result.Value, IsJSON: result.IsJSON}, true, nil
}

// unreadable logs why the store could not be read, and returns what the model is told.
func (r *Results) unreadable(ctx context.Context, cause error) error {
	if ctx.Err() == nil {
		r.logger.Error("cannot read a kept result", "error", cause)
	}
	return errors.New("codemode cannot reach its store, which holds the result; retry in 5 s")
}
