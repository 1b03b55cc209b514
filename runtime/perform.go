package runtime

import (
	"cmp"
	"encoding/json"
	"errors"

	"github.com/tidwall/gjson"

	"codemode/catalog"
	"codemode/metrics"
	"codemode/proxy"
	"codemode/proxy/downstream"
)

// completion is what became of a call.
type completion struct {
	id      int
	outcome metrics.Outcome
	// needs is set, and little else, when the call waits for approval.
	needs *proxy.NeedsApproval

	// The script gets value, unless the call is rejected with problem.
	value    value
	rejected bool
	problem  string
	code     string
	// status is an OpenAPI service's HTTP status, and data the structured part of a tool's error.
	status int64
	data   json.RawMessage
	// notice is for the agent even if the script catches the rejection.
	notice string

	// charged is the memory that the ledger granted for value while it waits for the script.
	// Without it the value is dropped, and the run has outgrown the server.
	charged  int64
	outgrown bool

	tool   *catalog.Tool
	opens  bool
	budget proxy.Budget
	// budgetSet says that the user chose the budget. tokens is the result's size if it has no budget.
	budgetSet bool
	tokens    int

	argsWeight, resultWeight *metrics.Weight
}

// perform makes a request on a worker's goroutine, so it reads only what never changes in the run.
func (r *run) perform(c *call) *completion {
	done := &completion{id: c.ID, outcome: metrics.OutcomeOK}
	var err error
	switch c.Form {
	case formKept:
		done.value, err = r.rt.results.load(r.callCtx, r.caller, c.Name)
	case formResource:
		done.value, err = r.readResource(c.Server, c.Name)
	default:
		err = r.callTool(c, done)
	}
	if err != nil {
		done.failWith(err)
	}
	if size := int64(len(done.value.data)); r.ticket.grow(size) {
		done.charged = size
	} else {
		done.value, done.outgrown = value{}, true
	}
	return done
}

func (r *run) callTool(c *call, done *completion) error {
	request := proxy.Call{
		Run: r.id, Started: r.Started, Server: c.Server, Tool: c.Name, Args: c.Args,
	}
	if c.decision == Approved || c.decision == ApprovedByCaller {
		request.Approvals = []proxy.Approval{{Fingerprint: c.Fingerprint, ByCaller: c.decision == ApprovedByCaller}}
	}
	if r.canAsk {
		request.Ask = r.ask
	}
	reply, err := r.view.Call(r.callCtx, request)
	recorder := r.rt.options.Tokenizer.NewMeter()
	done.argsWeight = recorder.Weigh(metrics.Part{Bytes: c.Args})
	if reply != nil {
		done.tool, done.budget, done.budgetSet = reply.Tool, reply.Budget, reply.BudgetSet
	}
	if err != nil {
		return err
	}

	result := reply.Result
	done.opens, done.resultWeight = reply.Opens, recorder.Weigh(partsOf(result)...)
	switch {
	case c.Form == formRaw:
		done.value = value{data: result.Raw, isJSON: true}
	case c.Form == formText:
		done.value = value{data: result.Text()}
	case !result.IsError:
		done.value.data, done.value.isJSON = result.Data()
	}
	if reply.Budget == proxy.NoBudget {
		done.tokens = r.rt.tokensOf(done.value.data)
	}
	if result.IsError {
		done.outcome, done.rejected = metrics.OutcomeError, c.Form != formRaw
		done.problem = cmp.Or(string(result.Text()), string(result.Structured), "the tool gave no reason")
		done.status, done.data = gjson.GetBytes(result.Raw, "status").Int(), result.Structured
		if reply.Skill != "" {
			done.notice = proxy.SkillAdvice(reply.Skill)
		}
	}
	return nil
}

func (done *completion) failWith(err error) {
	if needs, ok := errors.AsType[*proxy.NeedsApproval](err); ok {
		done.needs = needs
		return
	}
	done.rejected, done.problem = true, err.Error()
	if errors.Is(err, downstream.ErrTooLarge) {
		done.code = CodeTooLarge
	}
	refusal, refused := errors.AsType[*proxy.Refusal](err)
	_, reached := errors.AsType[*proxy.Failure](err)
	switch {
	case refused:
		done.outcome, done.code, done.notice = metrics.OutcomeRefused, cmp.Or(refusal.Code, CodeDenied), done.problem
	case !reached:
		done.outcome = metrics.OutcomeInvalid
	case errors.Is(err, downstream.ErrRejected):
		done.outcome = metrics.OutcomeError
	case proxy.Sent(err):
		done.outcome = metrics.OutcomeUnknown
	default:
		done.outcome = metrics.OutcomeNotSent
	}
}

// partsOf is what a model would have read, had it called the tool itself.
func partsOf(result *downstream.Result) []metrics.Part {
	parts := make([]metrics.Part, 0, len(result.Blocks)+1)
	hasText := false
	for _, block := range result.Blocks {
		switch block.Type {
		case "text":
			parts, hasText = append(parts, metrics.Part{Bytes: block.Text}), true
		case "image", "audio":
			parts = append(parts, mediaPart(block.Type, gjson.GetBytes(block.Raw, "data").Str))
		default:
			parts = append(parts, metrics.Part{Bytes: block.Raw})
		}
	}
	if !hasText && len(result.Structured) > 0 {
		parts = append(parts, metrics.Part{Bytes: result.Structured})
	}
	return parts
}

func mediaPart(kind, data string) metrics.Part {
	if kind == "audio" {
		return metrics.Part{Audio: data}
	}
	return metrics.Part{Image: data}
}
