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

// freeAccount stands in for a Call that has no Account.
type freeAccount struct{}

func (freeAccount) Compute(ctx context.Context, work func(context.Context)) error {
	work(ctx)
	return nil
}

func (freeAccount) Reserve(context.Context, int64) error { return nil }
func (freeAccount) Release(int64)                        {}

// compute does work on an account, and returns the error of either.
func compute(ctx context.Context, account Account, work func(context.Context) error) (err error) {
	if refusal := account.Compute(ctx, func(ctx context.Context) { err = work(ctx) }); refusal != nil {
		return &Stopped{refusal}
	}
	return err
}
