package script

import (
	"context"

	"codemode/runtime/internal/calls"
)

// RunCall stands in for Start and Run when a run is one call with no script: it waits for the call
// that is in the queue, and ends as `return await call` would.
func (s *Script) RunCall() (ending Ending) {
	queue := s.options.Calls
	s.options.Waiting.Add(1)
	defer s.options.Waiting.Add(-1)
	for queue.Unsettled() > 0 && !ending.Parked {
		queue.Dispatch(false)
		select {
		case result := <-queue.Results():
			queue.Settle(result, func(c *calls.Call, result *calls.Result) {
				ending = Ending{Value: result.Value, Failure: s.Explain(result.Fatal)}
				if result.Rejected && result.Fatal == nil {
					ending.Failure = Rejection(c, result.Problem)
				}
			})
			ending.Parked = queue.FirstHeld() != nil
		case <-s.ctx.Done():
			return Ending{Failure: s.Explain(context.Cause(s.ctx))}
		}
	}
	return ending
}
