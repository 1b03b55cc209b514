package runtime

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf16"
)

// ErrNoApproval says that an id names no approval that can still be decided.
var ErrNoApproval = errors.New("no approval with this id is waiting: it was decided, has expired, or never existed")

// Approvals lists the calls of all tenants that wait for a decision, oldest first. Like Decide, it
// is for operators, and must never be within an agent's reach.
func (rt *Runtime) Approvals(ctx context.Context) ([]Approval, error) {
	return rt.options.Store.PendingApprovals(ctx, time.Now())
}

// Decide records a person's decision, which takes effect when the run is resumed. by names the
// person for the audit log. The error is ErrNoApproval or the store's.
func (rt *Runtime) Decide(ctx context.Context, id string, approve bool, by string) (*Approval, error) {
	if approve {
		return rt.decide(ctx, id, Approved, by)
	}
	return rt.decide(ctx, id, Denied, by)
}

func (rt *Runtime) decide(ctx context.Context, id string, decision Decision, by string) (*Approval, error) {
	if run, _, _ := strings.Cut(id, "-"); !isRunID(run) {
		return nil, ErrNoApproval
	}
	approval, err := rt.options.Store.DecideApproval(ctx, id, decision, by, time.Now())
	if err != nil {
		return nil, fmt.Errorf("cannot record the decision: %w", err)
	}
	if approval == nil {
		return nil, ErrNoApproval
	}
	rt.recordDecision(approval, decision, by)
	return approval, nil
}

// VisibleArgs returns the arguments as JSON in which every character can be seen: those that could
// move a cursor, reorder text or hide in it are escaped. The JSON means the same.
func (a *Approval) VisibleArgs() string {
	var text strings.Builder
	for _, r := range string(a.Args) {
		switch {
		case r == '\n' || r == '\r' || r == '\t':
			text.WriteByte(' ') // In valid JSON these stand only between tokens.
		case unicode.IsPrint(r):
			text.WriteRune(r)
		default:
			for _, unit := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(&text, `\u%04x`, unit)
			}
		}
	}
	return text.String()
}
