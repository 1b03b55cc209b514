package mcpconn

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"codemode/proxy/downstream"
)

// maxIncoming bounds the requests that a server may have open with us. Further ones are dropped.
const maxIncoming = 256

var errUnsupported = errors.New("codemode does not offer that")

// serve answers a request that a server of the earlier revisions makes of us.
func (l *link) serve(msg *message, on *request) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.incoming) >= maxIncoming || l.incoming[string(msg.id)] != nil {
		return
	}
	ctx, cancel := context.WithCancel(l.ctx)
	l.incoming[string(msg.id)] = cancel
	go func() {
		result, err := l.relay(ctx, msg, on)
		if err == nil {
			l.tell(frameAnswer(msg.id, "result", result))
		} else {
			code := mcp.INTERNAL_ERROR
			if errors.Is(err, errUnsupported) {
				code = mcp.METHOD_NOT_FOUND
			}
			l.tell(frameAnswer(msg.id, "error", fmt.Appendf(nil, `{"code":%d,"message":%s}`, code, quote(err.Error()))))
		}
		cancel()
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.incoming, string(msg.id))
	}()
}

// relay is respond, on behalf of the call that a question belongs to.
func (l *link) relay(ctx context.Context, msg *message, on *request) (result []byte, err error) {
	if msg.method != string(mcp.MethodElicitationCreate) {
		return l.respond(ctx, msg.method, msg.params, nil)
	}
	req, err := l.claim(on)
	if err != nil {
		return nil, err
	}
	asking, cancel := context.WithCancel(req.ctx)
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()
	result, err = l.respond(asking, msg.method, msg.params, req.call.Ask)
	l.mu.Lock()
	defer l.mu.Unlock()
	req.asking--
	req.unasked = err
	return result, err
}

// claim finds the call that a question belongs to. Outside a call's own HTTP response the
// protocol does not say, so it is a guess, made only when it cannot reach the wrong person.
func (l *link) claim(on *request) (*request, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if on == nil {
		for _, req := range l.pending {
			switch {
			case req.call == nil:
			case on != nil && req.call.Caller != on.call.Caller:
				return nil, errors.New("codemode cannot tell whom to ask, since several users are calling this server; try again")
			case on == nil || req.asking < on.asking || req.asking == on.asking && req.id > on.id:
				on = req
			}
		}
	}
	if on == nil || on.call == nil {
		return nil, errors.New("codemode can ask the user only during a tool call")
	}
	on.asking++
	return on, nil
}

// explain adds to a failed call that its question never reached the user, if that is so.
func (l *link) explain(req *request, result *downstream.Result, err error) (*downstream.Result, error) {
	if err == nil && !result.IsError {
		return result, nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if req.unasked == nil {
		return result, err
	}
	if err == nil {
		err = mark(errors.New(excerpt(string(result.Text()), 2000)), downstream.ErrRejected)
	}
	return nil, fmt.Errorf("%w; the tool then failed: %w", req.unasked, err)
}

// respond produces the result for a server's request, in either era.
func (l *link) respond(ctx context.Context, method string, params []byte, ask downstream.Asker) (result []byte, err error) {
	switch {
	case method == string(mcp.MethodPing):
		return []byte("{}"), nil
	case method == string(mcp.MethodListRoots):
		return l.roots(ctx), nil
	case method == string(mcp.MethodElicitationCreate) && ask != nil:
		result, err = ask(ctx, params)
	case method == string(mcp.MethodElicitationCreate):
		return nil, fmt.Errorf("the server asked the user %q, but this client cannot show questions (MCP elicitation); "+
			"pass the answer in the arguments, or use a client that can", excerpt(gjson.GetBytes(params, "message").String(), 500))
	default:
		return nil, fmt.Errorf("the server asked for %q: %w", excerpt(method, 100), errUnsupported)
	}
	if err == nil && !json.Valid(result) {
		err = fmt.Errorf("the answer to %s is not JSON", method)
	}
	return result, err
}

// roots returns the client's roots. Where there are none to give, that is the answer, since a tool
// that asks usually works without them but fails on an error.
func (l *link) roots(ctx context.Context) []byte {
	if l.host.Roots != nil {
		roots, err := l.host.Roots(ctx)
		if err == nil && json.Valid(roots) {
			return roots
		}
		l.host.Logger.Debug("the client gave no roots", "error", err)
	}
	return []byte(`{"roots":[]}`)
}

// supply answers an input_required result, and returns the members to repeat the request with.
func (l *link) supply(ctx context.Context, result []byte, ask downstream.Asker) (responses, state []byte, err error) {
	fields := gjson.ParseBytes(result)
	if kind := fields.Get("resultType").String(); kind != "input_required" {
		return nil, nil, fmt.Errorf("the server answered with a result of type %q, which codemode did not ask for", excerpt(kind, 100))
	}
	responses, err = l.respondToAll(ctx, fields, ask, map[string]bool{})
	if err != nil {
		return nil, nil, mark(err, downstream.ErrRejected)
	}
	if held := fields.Get("requestState"); held.Type != gjson.Null {
		state = []byte(held.Raw)
	}
	return responses, state, nil
}

// respondToAll answers those inputRequests of a result that are not among the answered, and adds
// their keys there. It returns nil if there are none.
func (l *link) respondToAll(ctx context.Context, result gjson.Result, ask downstream.Asker, answered map[string]bool) ([]byte, error) {
	responses := []byte("{")
	for key, wanted := range result.Get("inputRequests").ForEach {
		if answered[key.String()] {
			continue
		}
		answer, err := l.respond(ctx, wanted.Get("method").String(), []byte(wanted.Get("params").Raw), ask)
		if err != nil {
			return nil, err
		}
		answered[key.String()] = true
		responses = appendMember(responses, key.String(), answer)
	}
	if len(responses) == 1 {
		return nil, nil
	}
	return append(responses, '}'), nil
}
