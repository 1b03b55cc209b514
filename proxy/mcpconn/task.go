package mcpconn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"codemode/proxy/downstream"
	"codemode/proxy/internal/remote"
)

const (
	tasksExtension                  = "io.modelcontextprotocol/tasks"
	methodTasksUpdate mcp.MCPMethod = "tasks/update"

	// The server chooses the time between two polls, within these bounds.
	shortestPoll, usualPoll, longestPoll = 20 * time.Millisecond, time.Second, time.Minute
	// A request about a task is repeated so often, with pauses that double from firstPause.
	maxTaskRetries = 5
)

// task is a tool call that the server has taken on, and whose result must be fetched.
type task struct {
	session *session
	id      string
	call    *downstream.Call
	// ended is set once the server has said how the task ended.
	ended bool
}

// taskIn returns the task that a result announces, or nil.
func (s *session) taskIn(result *downstream.Result, e exchange) *task {
	var id string
	switch {
	case e.call == nil:
	case result.Incomplete && gjson.GetBytes(result.Raw, "resultType").Str == "task":
		id = gjson.GetBytes(result.Raw, "taskId").Str
	case e.asTask && !s.modern():
		id = gjson.GetBytes(result.Raw, "task.taskId").Str
	}
	if id == "" {
		return nil
	}
	return &task{session: s, id: id, call: e.call}
}

// await returns the tool's result. If it gives up, it cancels the task.
func (t *task) await(ctx context.Context) (*downstream.Result, error) {
	fetch := t.poll
	if !t.session.modern() {
		fetch = t.fetch
	}
	result, err := fetch(ctx)
	if err == nil || t.ended {
		return result, err
	}
	go t.cancel()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	// The call did arrive and its end is unknown, so the error must lose any mark that says otherwise.
	return nil, errors.New("the server began the call as a task, which did not give its result: " + err.Error())
}

// fetch gets the result as 2025-11-25 does, with one request that waits for it.
func (t *task) fetch(ctx context.Context) (*downstream.Result, error) {
	result, err := t.ask(ctx, mcp.MethodTasksResult, nil)
	if fault, ok := errors.AsType[*rpcError](err); ok {
		t.ended = fault.code != mcp.INVALID_PARAMS // which stands for a task that the server has forgotten
	}
	return result, err
}

// poll gets the result as the extension to 2026-07-28 does, and answers the task's questions.
func (t *task) poll(ctx context.Context) (*downstream.Result, error) {
	answered := map[string]bool{}
	for {
		result, err := t.ask(ctx, mcp.MethodTasksGet, nil)
		if err != nil {
			return nil, err
		}
		state := gjson.ParseBytes(result.Raw)
		switch status := state.Get("status").Str; status {
		case "completed":
			t.ended = true
			return downstream.ParseResult([]byte(state.Get("result").Raw))
		case "failed":
			t.ended = true
			fault := parseRPCError(state.Get("error"))
			// Not the rpcError itself, whose code might pass for that of a call that never ran.
			return nil, mark(errors.New(fault.Error()), downstream.ErrRejected)
		case "cancelled":
			t.ended = true
			return nil, fmt.Errorf("the server cancelled the call's task: %s", cmp.Or(excerpt(state.Get("statusMessage").Str, 500), "it gave no reason"))
		case "working", "input_required":
		default:
			return nil, fmt.Errorf("it has the unknown status %q", excerpt(status, 100))
		}
		responses, err := t.session.respondToAll(ctx, state, t.call.Ask, answered)
		if err == nil && responses != nil {
			_, err = t.ask(ctx, methodTasksUpdate, responses)
		}
		if err != nil {
			return nil, err
		}
		pause := cmp.Or(time.Duration(state.Get("pollIntervalMs").Int())*time.Millisecond, usualPoll)
		if err := remote.Pause(ctx, min(max(pause, shortestPoll), longestPoll)); err != nil {
			return nil, err
		}
	}
}

// ask makes a request about the task. Those are safe to repeat, so it outlasts a short outage.
func (t *task) ask(ctx context.Context, method mcp.MCPMethod, responses []byte) (*downstream.Result, error) {
	for retries := 0; ; retries++ {
		began := time.Now()
		result, err := t.session.exchange(ctx, t.exchange(method, responses))
		if time.Since(began) > longestPause {
			retries = 0 // a gateway has ended a long wait
		}
		if !mayPass(err) || retries == maxTaskRetries || t.session.ctx.Err() != nil || remote.Pause(ctx, firstPause<<retries) != nil {
			return result, err
		}
	}
}

// mayPass reports whether a failure is of the network or a gateway, and so may not happen again.
func mayPass(err error) bool {
	if r, ok := errors.AsType[*refusal](err); ok {
		return r.status >= http.StatusInternalServerError || r.status == http.StatusTooManyRequests
	}
	return errors.Is(err, errDropped) || errors.Is(err, errUnreachable)
}

func (t *task) cancel() {
	ctx, cancel := context.WithTimeout(t.session.ctx, noticeTimeout)
	defer cancel()
	if _, err := t.session.exchange(ctx, t.exchange(mcp.MethodTasksCancel, nil)); err != nil {
		t.session.host.Logger.Debug("a task was not cancelled", "error", err)
	}
}

func (t *task) exchange(method mcp.MCPMethod, responses []byte) exchange {
	params := appendMember(appendMember([]byte("{"), "taskId", quote(t.id)), "inputResponses", responses)
	return exchange{method: method, name: t.id, params: params, call: t.call, asTask: true}
}
