package kept

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"codemode/catalog/texts"
	"codemode/proxy"
	"codemode/runtime/internal/answer"
	"codemode/runtime/internal/durable"
)

func callID(run string, number int) string { return run + "#" + strconv.Itoa(number) }

// KeepCalls stores what a run's calls returned, by their numbers, and reports whether all are there.
func (r *Results) KeepCalls(ctx context.Context, caller proxy.Caller, run string, values map[int]answer.Value, quota int64) bool {
	var results []*Result
	for _, number := range slices.Sorted(maps.Keys(values)) {
		results = append(results, r.newResult(caller, callID(run, number), values[number]))
	}
	return r.keep(ctx, quota, results...)
}

// DropCalls undoes KeepCalls. What it cannot drop expires in the end.
func (r *Results) DropCalls(ctx context.Context, caller proxy.Caller, run string, numbers []int) {
	var ids []string
	for _, number := range numbers {
		ids = append(ids, callID(run, number))
	}
	if err := r.store.DropResults(ctx, caller.Tenant, ids); err != nil {
		r.logger.Warn("cannot drop the results of a run's calls", "run", run, "error", err)
	}
}

// LoadCall returns what a call of one of the caller's failed runs returned. Its error is written for the model.
func (r *Results) LoadCall(ctx context.Context, caller proxy.Caller, run string, number int) (answer.Value, error) {
	if durable.IsID(run) {
		if value, found, err := r.load(ctx, caller, callID(run, number)); found || err != nil {
			return value, err
		}
	}
	return answer.Value{}, fmt.Errorf("no result is kept for call #%d of %q: only the calls that succeeded in a run that failed have one, "+
		"and it is dropped after %s, or when newer ones fill limits.kept", number, texts.Clip(run, 60), r.life)
}
