package runtime

import (
	"context"
	"strconv"
	"time"

	"codemode/runtime/internal/answer"
	"codemode/runtime/internal/calls"
	"codemode/runtime/internal/kept"
)

// resultsPatience is how long a slow store may hold up a run's answer for the sake of its calls' results.
const resultsPatience = 10 * time.Second

// Reuse implements calls.Hooks.
func (r *run) Reuse(ctx context.Context, c calls.Call) (answer.Value, error) {
	results, caller := r.rt.results, r.request.Caller
	conversation := kept.Conversation{Caller: caller, ID: r.opening.Conversation}
	switch {
	case c.Form == calls.Store:
		if err := results.StoreValue(ctx, conversation, c.Name, c.Args, r.limits.Kept); err != nil {
			return answer.Value{}, err
		}
		return answer.Value{Data: []byte("null"), IsJSON: true}, nil
	case c.Form == calls.Load:
		return results.LoadValue(ctx, conversation, c.Name)
	case len(c.Args) > 0:
		number, _ := strconv.Atoi(string(c.Args)) // The script's host has checked it.
		return results.LoadCall(ctx, caller, c.Name, number)
	}
	return results.Load(ctx, caller, c.Name)
}

// keepResults stores what the run's calls returned. A run does so when it fails, and also when it
// parks, since it may then fail in another process or in none.
func (r *run) keepResults() {
	if r.opening.Direct {
		return
	}
	r.calls.KeepResults(func(values map[int]answer.Value) bool {
		ctx, cancel := context.WithTimeout(context.Background(), resultsPatience)
		defer cancel()
		return r.rt.results.KeepCalls(ctx, r.request.Caller, r.id, values, r.limits.Kept)
	})
}

// dropResults gives back the room of what a run that is done had stored when it parked.
func (r *run) dropResults() {
	if numbers := r.calls.KeptResults(); numbers != nil {
		ctx, cancel := context.WithTimeout(context.Background(), resultsPatience)
		defer cancel()
		r.rt.results.DropCalls(ctx, r.request.Caller, r.id, numbers)
	}
}
