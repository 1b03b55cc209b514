package mcpconn

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/mcp"

	"codemode/proxy/downstream"
	"codemode/proxy/internal/remote"
	"codemode/tracing"
)

// maxRounds bounds how often a server may answer one request by asking for more input.
const maxRounds = 20

// Call runs a tool. A tool's own failure is a Result with IsError, not an error.
func (c *Conn) Call(ctx context.Context, call downstream.Call) (*downstream.Result, error) {
	if len(call.Args) == 0 {
		call.Args = json.RawMessage("{}")
	}
	args := jsontext.Value(call.Args)
	if args.Kind() != '{' || !args.IsValid(downstream.Lenient()) {
		return nil, notSent(errors.New("the arguments must be a JSON object"))
	}
	params := appendMember(append(make([]byte, 0, len(args)+len(call.Tool)+300), '{'), "name", quote(call.Tool))
	params = appendMember(params, "arguments", args)
	e := exchange{method: mcp.MethodToolsCall, name: call.Tool, params: params, call: &call}
	e.headers = c.mirroredArguments(call.Tool, params)
	e.asTask = c.demands.Load().tasks[call.Tool]
	result, err := c.converse(ctx, e)
	fault, refused := errors.AsType[*rpcError](err)
	switch {
	case !refused:
	case fault.code == mcp.MISSING_REQUIRED_CLIENT_CAPABILITY && strings.Contains(fault.data, "tasks") && !e.asTask:
		// The server turned the call away unrun. Tasks are not offered unasked, as polling is slower.
		e.asTask = true
		return c.converse(ctx, e)
	case fault.code == mcp.HEADER_MISMATCH:
		// The server turned the call away unrun. Its schema may ask for other headers by now.
		if _, failure := c.List(ctx); failure == nil {
			if current := c.mirroredArguments(call.Tool, params); !maps.Equal(current, e.headers) {
				e.headers = current
				return c.converse(ctx, e)
			}
		}
	}
	return result, err
}

// Read returns a resource as the JSON of an MCP resources/read result.
func (c *Conn) Read(ctx context.Context, uri string) (json.RawMessage, error) {
	result, err := c.converse(ctx, exchange{method: mcp.MethodResourcesRead, name: uri, params: appendMember([]byte("{"), "uri", quote(uri))})
	if err != nil {
		return nil, err
	}
	return result.Raw, nil
}

// mirroredArguments gives the Mcp-Param headers that the tool's schema asks for.
func (c *Conn) mirroredArguments(tool string, params []byte) map[string]string {
	if annotated := c.demands.Load().mirroring[tool]; annotated != nil {
		return mcp.GenerateParamHeaders(annotated, append(slices.Clip(params), '}'))
	}
	return nil
}

// exchange is a request about a tool, a resource or a task, which may be sent more than once.
type exchange struct {
	method mcp.MCPMethod
	name   string
	// params is an object that is still open.
	params  []byte
	headers map[string]string
	// call is nil for a request that changes nothing.
	call *downstream.Call
	// asTask lets the server answer with a task.
	asTask bool
	// trace holds the fields that pass on the caller's trace.
	trace map[string]string
}

func (e exchange) asker() downstream.Asker {
	if e.call == nil {
		return nil
	}
	return e.call.Ask
}

// converse makes a request, and repeats it with the input that the server asks for.
func (c *Conn) converse(ctx context.Context, e exchange) (*downstream.Result, error) {
	params := e.params
	for round := range maxRounds {
		var result *downstream.Result
		var last *session
		err := c.with(ctx, e.call != nil, true, func(s *session) (err error) {
			if e.call != nil && e.call.OnSession != nil && s.holdsState() {
				e.call.OnSession(s.number)
			}
			result, err = s.exchange(ctx, e)
			last = s
			return err
		})
		if round > 0 && errors.Is(err, downstream.ErrNotSent) {
			// The earlier rounds did arrive, so the error must lose that mark.
			return nil, errors.New("the server did not get the input that it asked for: " + err.Error())
		}
		if err != nil {
			return nil, err
		}
		last.used.Store(true)
		if t := last.taskIn(result, e); t != nil {
			return t.await(ctx)
		}
		if !result.Incomplete {
			return result, nil
		}
		responses, state, err := last.supply(ctx, result.Raw, e.asker())
		if err != nil {
			return nil, err
		}
		if responses == nil { // the server only wants us to come back later
			_ = remote.Pause(ctx, time.Duration(round)*50*time.Millisecond)
		}
		e.params = appendMember(appendMember(slices.Clip(params), "inputResponses", responses), "requestState", state)
	}
	return nil, fmt.Errorf("the server asked for more input %d times and never finished", maxRounds)
}

// exchange sends the request once.
func (s *session) exchange(ctx context.Context, e exchange) (*downstream.Result, error) {
	if e.asTask && e.method == mcp.MethodToolsCall && !s.modern() && s.server.takesTasks {
		e.params = appendMember(e.params, "task", []byte("{}"))
	}
	e.trace = tracing.Fields(ctx)
	req := s.newRequest(e)
	result, err := s.ask(ctx, req)
	return s.explain(req, result, err)
}

// newRequest closes the params, after adding the trace and what 2026-07-28 wants with every request.
func (l *link) newRequest(e exchange) *request {
	req := &request{method: string(e.method), call: e.call}
	params := e.params
	if params == nil {
		params = []byte("{")
	}
	meta := []byte("{")
	if l.modern() || e.trace != nil {
		req.header = http.Header{}
	}
	for name, value := range e.trace {
		meta = appendMember(meta, name, quote(value))
		req.header.Set(name, value) // for a server that traces only HTTP
	}
	if l.modern() {
		meta = appendMember(meta, mcp.MetaKeyProtocolVersion, quote(l.version()))
		meta = appendMember(meta, mcp.MetaKeyClientInfo, fmt.Appendf(nil, `{"name":"codemode","version":%s}`, quote(clientVersion(l.host))))
		meta = appendMember(meta, mcp.MetaKeyClientCapabilities, l.capabilities(e.asker() != nil, e.asTask))
		req.header[mcp.HeaderMethod] = []string{req.method}
		if e.name != "" {
			encoded, _ := mcp.EncodeHeaderValue(e.name)
			req.header.Set(mcp.HeaderName, encoded)
		}
		for header, value := range e.headers {
			req.header.Set(header, value)
		}
	}
	if len(meta) > 1 {
		params = appendMember(params, "_meta", append(meta, '}'))
	}
	req.params = append(params, '}')
	return req
}
