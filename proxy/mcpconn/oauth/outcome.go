package oauth

import (
	"context"
	"errors"
	"net/url"
	"slices"
)

// Outcome is how a sign-in ended. It is kept for whoever began it, which may be another process.
type Outcome struct {
	State string `json:"state"`
	// Failure is empty if the user is signed in.
	Failure string `json:"failure,omitempty"`
}

// Finish completes the sign-in that the callback's query belongs to. Each can be finished once.
func (c *Client) Finish(ctx context.Context, query url.Values) error {
	attempt, err := c.claim(ctx, query.Get("state"))
	if err != nil {
		return err
	}
	g, failure := c.grantOf(ctx, attempt, query)
	outcome := Outcome{State: attempt.State}
	if failure != nil {
		outcome.Failure = failure.Error()
	}
	_, err = c.update(ctx, func(r *record) error {
		r.Outcomes = append(r.Outcomes[max(0, len(r.Outcomes)-maxPending+1):], outcome)
		if failure == nil {
			r.Grant = g
		}
		return nil
	})
	if err := errors.Join(failure, err); err != nil {
		return err
	}
	c.adopt(g)
	return nil
}

// Outcome returns how the sign-in with this state parameter ended, or nil if it has not.
func (c *Client) Outcome(ctx context.Context, state string) (*Outcome, error) {
	r, _, err := c.load(ctx)
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(r.Outcomes, func(outcome Outcome) bool { return outcome.State == state })
	if at < 0 {
		return nil, nil
	}
	c.adopt(r.Grant)
	return &r.Outcomes[at], nil
}
