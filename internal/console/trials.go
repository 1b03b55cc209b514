package console

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"strings"

	"codemode/proxy"
	"codemode/runtime"
)

// Try a tool and the Playground take the agent's own path through the runtime, so that gates,
// limits and budgets hold.

type answerView struct {
	runtime.Answer
	// Tokens counts the text of the answer.
	Tokens int `json:"tokens"`
}

func (c *Console) describeAnswer(answer *runtime.Answer) answerView {
	return answerView{*answer, c.app.Tokenizer.Count(answer.Text())}
}

// findTool looks the query's server and tool up by their exact names.
func (c *Console) findTool(r *request) (proxy.ToolState, error) {
	server, name := r.query("server"), r.query("tool")
	for _, state := range c.app.Hub.Inspect(r.query("tenant")) {
		for _, tool := range state.Tools {
			if state.Name == server && tool.Tool.Name == name {
				return tool, nil
			}
		}
	}
	return proxy.ToolState{}, refuse(http.StatusNotFound, "there is no tool %.100q of %.100q here; it may be gone, or not be one of this tenant's", name, server)
}

func (c *Console) describeTool(r *request) (any, error) {
	state, err := c.findTool(r)
	if err != nil {
		return nil, err
	}
	tool := state.Tool
	// The schema goes as text, which keeps its large numbers exact.
	return map[string]any{"description": tool.Description, "schema": string(tool.InputSchema),
		"readOnly": tool.ReadOnly, "destructive": tool.Destructive}, nil
}

func (c *Console) tryTool(r *request) (any, error) {
	caller, err := c.caller(r)
	if err != nil {
		return nil, err
	}
	var given struct{ Args, Resume string }
	if err := r.read(&given); err != nil {
		return nil, err
	}
	state, err := c.findTool(r)
	if err != nil {
		return nil, err
	}
	var answer *runtime.Answer
	switch {
	case given.Resume != "":
		answer = c.app.Runtime.Resume(r.Context(), runtime.Request{Caller: caller}, given.Resume)
	case !json.Valid([]byte(given.Args)) || !strings.HasPrefix(strings.TrimSpace(given.Args), "{"):
		return nil, refuse(http.StatusBadRequest, "the arguments must be one JSON object, such as {}")
	default:
		answer = c.app.Runtime.CallTool(r.Context(), runtime.Request{Caller: caller, Wait: true}, state.Tool.ID(), json.RawMessage(given.Args))
	}
	// The page keeps a request open while its call waits for approval. Without it, nobody would resume the call.
	if r.Context().Err() != nil {
		c.app.Runtime.Cancel(context.WithoutCancel(r.Context()), caller, cmp.Or(given.Resume, answer.Run.ID))
	}
	return struct {
		answerView
		Budget proxy.Budget `json:"budget"`
	}{c.describeAnswer(answer), budgetOf(state, c.app.Limits(caller.Tenant))}, nil
}

// budgetOf is the budget of a run that calls only this tool.
func budgetOf(tool proxy.ToolState, limits runtime.Limits) proxy.Budget {
	tokens := int(tool.Budget)
	switch {
	case tool.Budget == proxy.NoBudget && limits.OutputCeiling == 0:
		return proxy.NoBudget
	case tool.Budget == proxy.NoBudget || !tool.BudgetSet:
		tokens = max(tokens, limits.Output)
	}
	return proxy.Budget(limits.Budget(tokens))
}
