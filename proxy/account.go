package proxy

import (
	"context"

	"codemode/proxy/downstream"
)

// Account is what a run pays with for the work on its calls. It is used concurrently.
type Account interface {
	// Compute does work on the calling goroutine and charges its CPU time. Once the run has none
	// left, it returns an error instead. Each piece of work is bounded and waits for nothing.
	Compute(ctx context.Context, work func(context.Context)) error
	// Memory holds each large answer from before it is read. See Reply.Reserved.
	downstream.Memory
}

// compute does work on the call's account, and returns the error of either.
func (c Call) compute(ctx context.Context, work func(context.Context) error) error {
	if c.Account == nil {
		return work(ctx)
	}
	var err error
	if refusal := c.Account.Compute(ctx, func(ctx context.Context) { err = work(ctx) }); refusal != nil {
		return &Stopped{refusal}
	}
	return err
}

func (c Call) release(reserved int64) {
	if reserved > 0 {
		c.Account.Release(reserved)
	}
}
