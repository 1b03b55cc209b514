package durable

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"codemode/catalog/texts"
	"codemode/proxy"
	"codemode/runtime/internal/answer"
)

// ApprovalLife is how long an approval can be decided and used.
const ApprovalLife = 24 * time.Hour

// ErrNoApproval says that an id names no approval that can still be decided.
var ErrNoApproval = errors.New("no approval with this id is waiting")

// approvalForm needs an answer, since some clients accept a form with no fields by themselves.
const approvalForm = `{"type":"object","required":["allow"],"properties":{
"allow":{"type":"boolean","title":"Allow this call"},
"restOfRun":{"type":"boolean","title":"Also allow this tool for the rest of this run","default":false}}}`

// Approvals lists the calls of all tenants that wait for a decision, oldest first.
func (rs *Runs) Approvals(ctx context.Context) ([]Approval, error) {
	return rs.Store.PendingApprovals(ctx, rs.Now())
}

// Decide records a decision, which takes effect when the run is resumed. by names the person.
func (rs *Runs) Decide(ctx context.Context, id string, decision Decision, by string) (*Approval, error) {
	if run, _, _ := strings.Cut(id, "-"); !IsID(run) {
		return nil, ErrNoApproval
	}
	approval, err := rs.Store.DecideApproval(ctx, id, decision, by, rs.Now())
	if err != nil {
		return nil, fmt.Errorf("cannot record the decision: %w", err)
	}
	if approval == nil {
		return nil, ErrNoApproval
	}
	rs.Logger.Info("approval decided", "run", approval.Run, "tenant", approval.Tenant, "approval", approval.ID,
		"tool", approval.Tool, "decision", decision, "by", by)
	rs.decided.fire()
	return approval, nil
}

// NextDecision is closed at this process's next decision. Those of others show only in the store.
func (rs *Runs) NextDecision() <-chan struct{} { return rs.decided.next() }

// AskCaller opens a question on a Parked run's approval for the person at the client. It returns nil
// if the gate does not allow that, or the arguments are too large to be seen whole.
func (rs *Runs) AskCaller(ctx context.Context, row *Row) *answer.Question {
	approval := row.Approval
	if !approval.CallerMayApprove || len(approval.Args) > maxQuestion {
		return nil
	}
	message := fmt.Sprintf("Allow this call to %s?", approval.Tool)
	if approval.Tenant != proxy.DefaultTenant {
		message = fmt.Sprintf("Allow this call to %s, for the tenant %s?", approval.Tool, approval.Tenant)
	}
	message = strings.TrimSpace(texts.Visible(message) + "\n\n" + approval.VisibleArgs() + "\n\n" + approval.Reason)
	params, _ := json.Marshal(map[string]any{"message": message, "requestedSchema": json.RawMessage(approvalForm)}) // plain data
	question := newQuestion(params)
	if err := rs.Store.AskQuestion(ctx, row.ID, row.Version, question); err != nil {
		rs.Logger.Error("cannot store a question", "run", row.ID, "error", err)
		return nil
	}
	return question
}

// DecisionIn reads the reply to AskCaller's question. Only a form that was filled in is a person's
// decision: a client may decline or accept by itself, and nothing in its reply tells that apart.
func DecisionIn(reply []byte) Decision {
	allow := gjson.GetBytes(reply, "content.allow")
	switch {
	case gjson.GetBytes(reply, "action").Str != "accept" || !allow.IsBool():
		return ""
	case !allow.Bool():
		return Denied
	case gjson.GetBytes(reply, "content.restOfRun").Type == gjson.True:
		return ApprovedByCallerForRun
	}
	return ApprovedByCaller
}

// VisibleArgs returns the arguments as JSON in which every character can be seen: those that could
// move a cursor, reorder text or hide in it are escaped. The JSON means the same.
func (a *Approval) VisibleArgs() string {
	// In valid JSON these stand only between tokens.
	return texts.Visible(strings.NewReplacer("\n", " ", "\r", " ", "\t", " ").Replace(string(a.Args)))
}
