package runtime

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/tidwall/gjson"

	"codemode/metrics"
	"codemode/runtime/internal/answer"
	"codemode/runtime/internal/durable"
)

const noDecision = "The client closed the question without an answer, perhaps without showing it to anyone. " +
	"That is not a person's decision, so the request still waits. If the user does not want the call, cancel the run."

// Approvals lists the calls of all tenants that wait for a decision, oldest first. Like Decide, it
// is for operators, and must never be within an agent's reach.
func (rt *Runtime) Approvals(ctx context.Context) ([]Approval, error) {
	return rt.stored.Approvals(ctx)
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
	approval, err := rt.stored.Decide(ctx, id, decision, by)
	if err != nil {
		return nil, err
	}
	kind := metrics.EventApproved
	if decision == Denied {
		kind = metrics.EventDenied
	}
	rt.options.Audit.RecordEvent(metrics.Event{Kind: kind, Tenant: approval.Tenant, Caller: by})
	return approval, nil
}

// offerApproval adds a question to a parked run's answer, if the gate and the client allow one.
func (rt *Runtime) offerApproval(w *waiter, parked *durable.Row, awaiting *Answer) *Answer {
	if !w.CanAsk || w.asked {
		return awaiting
	}
	return awaiting.Asking(rt.stored.AskCaller(w.ctx, parked))
}

// Reply takes the MCP elicitation result for a Question, and then is Resume of the run that asked.
func (rt *Runtime) Reply(ctx context.Context, request Request, handle string, result json.RawMessage) *Answer {
	if !gjson.ValidBytes(result) || !gjson.ParseBytes(result).IsObject() {
		result = json.RawMessage(`{"action":"cancel"}`)
	}
	w := newWaiter(ctx, request, rt.limitsOf(request.Caller.Tenant).Reply)
	defer w.close()
	row, err := rt.stored.AnswerQuestion(ctx, request.Caller, handle, result)
	switch decision := durable.DecisionIn(result); {
	case err != nil:
	case row == nil:
		return answer.Refusal("", answer.Failf(CodeUnknownRun, "That question is no longer open. Resume the run to see how it stands."))
	case row.Approval == nil:
		if r := rt.liveRun(request.Caller, row.ID); r != nil {
			r.resumeFor(request)
			r.stored.TakeReply(handle, result)
		}
	case decision == "":
		w.asked = true
	default:
		_, err = rt.decide(ctx, row.Approval.ID, decision, request.Caller.Shown())
	}
	// With ErrNoApproval, an operator was quicker.
	if err != nil && !errors.Is(err, ErrNoApproval) {
		rt.options.Logger.Error("cannot record a reply", "tenant", request.Caller.Tenant, "error", err)
		return answer.Refusal("", errStoreDown)
	}
	given := rt.follow(w, row.ID)
	if w.asked && given.Run.Status == AwaitingApproval {
		given = given.With(noDecision)
	}
	rt.countExchange(request.Caller, "", "", given)
	return given
}
