package calls

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/tidwall/gjson"

	"codemode/catalog"
	"codemode/jsengine"
	"codemode/metrics"
	"codemode/proxy"
	"codemode/proxy/downstream"
	"codemode/runtime/internal/admission"
	"codemode/runtime/internal/answer"
)

// smallResult is the size up to which taking a result costs less than measuring that would.
const smallResult = 2 << 10

// Result is what became of a call.
type Result struct {
	// The script gets Value, unless the call is Rejected with Problem.
	Value    answer.Value
	Rejected bool
	Problem  string
	// Status is an OpenAPI service's HTTP status, and Data the structured part of a tool's error.
	Status int64
	Data   json.RawMessage
	// Fatal is set when the call met a limit of the run, which the script cannot catch.
	Fatal error
	// Script is set, in place of Value, when the call is to a saved script that may now run.
	Script *downstream.Script

	id      int
	outcome metrics.Outcome
	code    string
	// order is set, and nothing else, when the call went only to find it.
	order *proxy.Order
	// needs is set, and little else, when the call waits for approval.
	needs *proxy.NeedsApproval
	// signIn names the server, if the user's sign-in to it would let the call through.
	signIn string
	// notices are for the agent even if the script catches the rejection.
	notices []string
	remark  remark
	// Value waits for the script in memory that is either reserved or charged.
	reserved, charged int64

	tool                     *catalog.Tool
	opens                    bool
	budget                   Budget
	argsWeight, resultWeight *metrics.Weight
}

func (r *Result) free(account *admission.Account) {
	if r.reserved > 0 {
		account.Release(r.reserved)
	}
	account.Shrink(r.charged)
}

// try makes one attempt at a call.
func (q *Queue) try(c *Call) *Result {
	if c.order == nil {
		return q.findOrder(c)
	}
	result := &Result{id: c.ID, outcome: metrics.OutcomeOK}
	var err error
	if c.IsTool() {
		ctx, span := q.startSpan()
		defer q.endSpan(span, c, result)
		err = q.callTool(ctx, c, result)
	} else {
		result.Value, err = q.options.Hooks.Reuse(q.ctx, *c)
	}
	if err != nil {
		result.failWith(err)
	}
	q.charge(result)
	return result
}

// charge takes the memory of a value that waits for the script, unless that is reserved already.
func (q *Queue) charge(result *Result) {
	switch size := int64(len(result.Value.Data) + len(result.Value.Attachments)); {
	case result.reserved > 0:
	case q.options.Account.Grow(size):
		result.charged = size
	default:
		result.Value, result.Fatal = answer.Value{}, admission.ErrOutgrewServer
	}
}

// findOrder waits for the list of a server's tools. If that lacks the tool, the call fails here.
func (q *Queue) findOrder(c *Call) *Result {
	request := c.target()
	request.Account = q.options.Account
	_, span := q.startSpan()
	order, err := q.options.View.FindOrder(q.ctx, request)
	result := &Result{id: c.ID}
	if err != nil {
		result.failWith(err)
		q.endSpan(span, c, result) // Otherwise it is dropped, and the call gets one when it is sent.
	} else {
		result.order = &order
	}
	return result
}

func (q *Queue) callTool(ctx context.Context, c *Call, result *Result) error {
	o := &q.options
	request := proxy.Call{
		Run: o.Run, Started: o.Started, Server: c.Server, Tool: c.Name, Args: c.Args, Read: c.Form == Read,
		Unchecked: c.Unchecked, Approvals: q.approvals, Ask: o.Ask, Account: o.Account,
		BeforeSend: func(_ context.Context, outgoing proxy.Outgoing) error { return q.beforeSend(*c, outgoing, result) },
		Restarted:  func(server string) { result.notices = append(result.notices, restartNotice(server)) },
	}
	if c.approval != nil {
		request.Approvals = append(slices.Clip(request.Approvals), *c.approval)
	}
	reply, err := o.View.Call(ctx, request)
	if reply != nil {
		result.tool, result.reserved = reply.Tool, reply.Reserved
		result.budget.Largest = int(reply.Budget)
		if !reply.BudgetSet || reply.Budget == proxy.NoBudget {
			// A default never lowers what the user allows every run.
			result.budget.Largest = max(result.budget.Largest, o.Limits.Output)
		}
	}
	if err != nil {
		return err
	}
	result.opens, result.Script = reply.Opens, reply.Result.Script
	if result.Script != nil {
		return nil
	}
	if reply.Result.IsError {
		result.takeError(reply, c.Form)
	}
	if len(reply.Result.Raw) <= smallResult {
		q.takeValue(reply, c.Form, result)
	} else {
		result.Fatal = o.Account.Compute(q.ctx, func(context.Context) { q.takeValue(reply, c.Form, result) })
	}
	return nil
}

// beforeSend is the last step of a call that has passed every check. After it, the call may have its effect.
func (q *Queue) beforeSend(c Call, outgoing proxy.Outgoing, result *Result) error {
	c.Identify(outgoing.Tool)
	c.Args, c.Outcome = outgoing.Args, metrics.OutcomeUnknown
	notice, err := q.options.Hooks.BeforeSend(c, outgoing.MayWrite)
	if err != nil {
		return err
	}
	if notice != "" {
		result.notices = append(result.notices, notice)
	}
	result.argsWeight = q.weigh(metrics.Part{Bytes: c.Args})
	// Under the mutex, so that a record that is read after Stop is the truth.
	q.change(func() {
		if err = context.Cause(q.ctx); err == nil {
			q.calls[c.ID].Identify(outgoing.Tool)
			q.calls[c.ID].Outcome = metrics.OutcomeUnknown
		}
	})
	return err
}

func (q *Queue) takeValue(reply *proxy.Reply, form Form, result *Result) {
	value := &result.Value
	switch {
	case form == Read:
		*value = resourceValue(reply.Result.Raw)
	case form == Raw:
		*value = answer.Value{Data: reply.Result.Raw, IsJSON: true}
	case form == Text:
		result.takeText(reply.Result)
	case !reply.Result.IsError:
		result.takeData(reply)
	}
	if form == Read {
		result.resultWeight = q.weigh(metrics.Part{Bytes: value.Data})
	} else {
		result.resultWeight = q.weigh(partsOf(reply.Result)...)
	}
	switch {
	case reply.Budget != proxy.NoBudget:
	case len(value.Data) <= smallResult:
		result.budget.Extra = len(value.Data) / 3 // A guess keeps the tokenizer unloaded.
	default:
		result.budget.Extra = q.options.Tokenizer.Estimate(value.Data)
	}
}

func (r *Result) takeText(given *downstream.Result) {
	var err error
	if r.Value.Data, err = given.Document(); err != nil && !given.IsError {
		r.Rejected, r.Problem = true, "The call succeeded, but "+err.Error()+". Use .raw(args), which has it as resource.blob, in base64."
	}
}

func (r *Result) takeData(reply *proxy.Reply) {
	r.Value.Data, r.Value.IsJSON = reply.Result.Data()
	r.Value.Attachments = reply.Result.Attachments()
	r.remark.leftOut = leftOut(reply.Result.HiddenText(), r.Value.Attachments)
	if reply.Untyped {
		r.remark.shape = shapeOfValue(r.Value)
	}
}

func (q *Queue) weigh(parts ...metrics.Part) *metrics.Weight {
	if q.options.Meter == nil {
		return nil
	}
	return q.options.Meter.Weigh(parts...)
}

// takeError enters an error that the tool gave as its answer.
func (r *Result) takeError(reply *proxy.Reply, form Form) {
	r.outcome = metrics.OutcomeError
	r.Rejected = form != Raw
	r.Problem = cmp.Or(string(reply.Result.Text()), string(reply.Result.Structured), "the tool gave no reason")
	r.Status = gjson.GetBytes(reply.Result.Raw, "status").Int()
	r.Data = reply.Result.Structured
	if reply.Skill != "" {
		r.notices = append(r.notices, proxy.SkillAdvice(reply.Skill))
	}
}

// failWith enters why a call has no answer from its tool.
func (r *Result) failWith(err error) {
	if needs, ok := errors.AsType[*proxy.NeedsApproval](err); ok {
		r.needs = needs
		return
	}
	r.Rejected, r.Problem = true, err.Error()
	if errors.Is(err, downstream.ErrTooLarge) {
		r.code = answer.CodeTooLarge
	}
	if errors.Is(err, jsengine.ErrCPULimit) {
		r.Fatal = err
	}
	refusal, refused := errors.AsType[*proxy.Refusal](err)
	_, stopped := errors.AsType[*proxy.Stopped](err)
	failure, attempted := errors.AsType[*proxy.Failure](err)
	if attempted {
		r.signIn = failure.SignIn
	}
	switch {
	case refused:
		r.outcome, r.code = metrics.OutcomeRefused, cmp.Or(refusal.Code, answer.CodeDenied)
		r.notices = append(r.notices, r.Problem)
	case !attempted && !stopped:
		r.outcome = metrics.OutcomeInvalid
	case errors.Is(err, downstream.ErrRejected):
		r.outcome = metrics.OutcomeError
	case proxy.Sent(err):
		r.outcome = metrics.OutcomeUnknown
	default:
		r.outcome = metrics.OutcomeNotSent
	}
}

// partsOf is what a model would have read, had it called the tool itself.
func partsOf(result *downstream.Result) []metrics.Part {
	parts := make([]metrics.Part, 0, len(result.Blocks)+1)
	hasText := false
	for _, block := range result.Blocks {
		switch block.Type {
		case "text":
			parts = append(parts, metrics.Part{Bytes: block.Text})
			hasText = true
		case "image", "audio":
			parts = append(parts, MediaPart(block.Type, gjson.GetBytes(block.Raw, "data").Str))
		default:
			parts = append(parts, metrics.Part{Bytes: block.Raw})
		}
	}
	if !hasText && len(result.Structured) > 0 {
		parts = append(parts, metrics.Part{Bytes: result.Structured})
	}
	return parts
}

// MediaPart is an "image" or "audio" block, to be weighed.
func MediaPart(kind, data string) metrics.Part {
	if kind == "audio" {
		return metrics.Part{Audio: data}
	}
	return metrics.Part{Image: data}
}
