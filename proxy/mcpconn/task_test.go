package mcpconn

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"codemode/internal/testkit/expect"
	"codemode/proxy/downstream"
)

// taskServer speaks the tasks extension. It gives each poll the next state, or fails it for "".
type taskServer struct {
	states         []string
	started, polls atomic.Int32
	updates        chan string
	cancelled      chan struct{}
}

func serveTask(t *testing.T, states ...string) (*taskServer, *Conn) {
	s := &taskServer{states: states, updates: make(chan string, 10), cancelled: make(chan struct{})}
	return s, dial(t, fronted(t, newFake("modern-only"), s.handle), downstream.Host{})
}

func (s *taskServer) handle(r rpc) bool {
	switch {
	case r.method == "server/discover":
		return false
	case !strings.Contains(r.Get("params._meta").Raw, tasksExtension):
		return r.send(http.StatusBadRequest, `{"jsonrpc":"2.0","id":$ID,"error":{"code":-32021,"message":"Missing",
			"data":{"requiredCapabilities":{"extensions":{"io.modelcontextprotocol/tasks":{}}}}}}`)
	case r.method == "tools/call":
		s.started.Add(1)
		return r.answer(`{"resultType":"task","taskId":"t1","status":"working"}`)
	case r.request.Header.Get("Mcp-Name") != "t1":
		return r.send(http.StatusNotFound, "another replica")
	case r.method == "tasks/update":
		s.updates <- r.Get("params.inputResponses").Raw
		return r.answer("{}")
	case r.method == "tasks/cancel":
		close(s.cancelled)
		return r.answer("{}")
	}
	switch state := s.states[min(int(s.polls.Add(1)), len(s.states))-1]; state {
	case "":
		return r.send(http.StatusBadGateway, "")
	case "forgotten":
		return r.send(http.StatusOK, fault(-32602, "Task not found"))
	default:
		return r.answer(`{"taskId":"t1","pollIntervalMs":1,` + state + `}`)
	}
}

func TestATaskIsFollowedThroughQuestionsAndAnOutage(t *testing.T) {
	const question = `"status":"input_required","inputRequests":{"q":{"method":"elicitation/create","params":{"message":"Sure?"}}}`
	server, c := serveTask(t, `"status":"working"`, "", question, question, `"status":"completed","result":{"content":[{"type":"text","text":"done"}]}`)
	result, err := c.Call(t.Context(), downstream.Call{Tool: "slow", Ask: func(context.Context, json.RawMessage) (json.RawMessage, error) {
		return []byte(`{"action":"accept"}`), nil
	}})
	expect.NoError(t, err)
	expect.Equal(t, string(result.Text()), "done")
	expect.Equal(t, server.started.Load(), 1)
	expect.Equal(t, len(server.updates), 1)
	expect.Equal(t, <-server.updates, `{"q":{"action":"accept"}}`)
}

func TestATasksFailureSaysWhetherItsEndIsKnown(t *testing.T) {
	for _, test := range []struct {
		state, words string
		known        bool
	}{
		{`"status":"failed","error":{"code":-32603,"message":"out of paper"}`, "out of paper", true},
		{`"status":"cancelled","statusMessage":"by an operator"`, "by an operator", false},
		{"forgotten", "Task not found", false},
	} {
		server, c := serveTask(t, test.state)
		_, err := try(t, c, "slow", "")
		expectFailure(t, err, true, test.words)
		expect.Equal(t, errors.Is(err, downstream.ErrRejected), test.known)
		expect.Equal(t, server.started.Load(), 1)
	}
}

func TestCancellingACallCancelsItsTask(t *testing.T) {
	server, c := serveTask(t, `"status":"input_required","inputRequests":{"q":{"method":"elicitation/create"}}`)
	ctx, cancel := context.WithCancel(t.Context())
	_, err := c.Call(ctx, downstream.Call{Tool: "slow", Ask: func(context.Context, json.RawMessage) (json.RawMessage, error) {
		cancel()
		return nil, ctx.Err()
	}})
	expectFailure(t, err, true, "canceled")
	<-server.cancelled
}
