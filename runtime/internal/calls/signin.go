package calls

import "context"

// SignIns lets a run's user sign in to the servers that ask for it.
type SignIns interface {
	// Await offers the user a sign-in if the client can, and reports whether they have made it.
	Await(ctx context.Context, server string) bool
	// Advice tells the agent how the user can sign in.
	Advice(ctx context.Context, server string) string
}

// send makes one call, on a goroutine of its own and with a copy of the call. One that needs a
// sign-in has had no effect, and is made again if the user signs in.
func (q *Queue) send(c *Call) *Result {
	result, signIns := q.try(c), q.options.SignIns
	if result.signIn == "" || signIns == nil {
		return result
	}
	if signIns.Await(q.ctx, result.signIn) {
		result.free(q.options.Account)
		result = q.try(c)
	}
	if result.signIn != "" {
		advice := signIns.Advice(q.ctx, result.signIn)
		result.Problem += "\n" + advice
		result.notices = append(result.notices, advice)
	}
	return result
}
