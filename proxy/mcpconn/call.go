package mcpconn

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/mcp"

	"codemode/proxy/downstream"
	"codemode/proxy/internal/remote"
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
	mirrored := c.mirroredArguments(call.Tool, params)
	result, err := c.converse(ctx, mcp.MethodToolsCall, call.Tool, params, mirrored, &call)
	if fault, ok := errors.AsType[*rpcError](err); ok && fault.code == mcp.HEADER_MISMATCH {
		// The server turned the call away unrun. Its schema may ask for other headers by now.
		if _, failure := c.List(ctx); failure == nil {
			if current := c.mirroredArguments(call.Tool, params); !maps.Equal(current, mirrored) {
				return c.converse(ctx, mcp.MethodToolsCall, call.Tool, params, current, &call)
			}
		}
	}
	return result, err
}

// Read returns a resource as the JSON of an MCP resources/read result.
func (c *Conn) Read(ctx context.Context, uri string) (json.RawMessage, error) {
	result, err := c.converse(ctx, mcp.MethodResourcesRead, uri, appendMember([]byte("{"), "uri", quote(uri)), nil, nil)
	if err != nil {
		return nil, err
	}
	return result.Raw, nil
}

// mirroredArguments gives the Mcp-Param headers that the tool's schema asks for.
func (c *Conn) mirroredArguments(tool string, params []byte) map[string]string {
	if tools := c.mirroring.Load(); tools != nil && (*tools)[tool] != nil {
		return mcp.GenerateParamHeaders((*tools)[tool], append(slices.Clip(params), '}'))
	}
	return nil
}

// converse makes a request about a named thing, and repeats it with the input that the server asks
// for. Params is an object that is still open. Call is nil for a request that changes nothing.
func (c *Conn) converse(ctx context.Context, method mcp.MCPMethod, name string, params []byte,
	headers map[string]string, call *downstream.Call,
) (*downstream.Result, error) {
	var ask downstream.Asker
	if call != nil {
		ask = call.Ask
	}
	sent := params
	for round := range maxRounds {
		var result *downstream.Result
		var last *session
		err := c.with(ctx, call != nil, true, func(s *session) (err error) {
			if call != nil && call.OnSession != nil && s.holdsState() {
				call.OnSession(s.number)
			}
			req := s.newRequest(method, sent, call)
			if req.header != nil {
				encoded, _ := mcp.EncodeHeaderValue(name)
				req.header.Set(mcp.HeaderName, encoded)
				for header, value := range headers {
					req.header.Set(header, value)
				}
			}
			result, err = s.ask(ctx, req)
			result, err = s.explain(req, result, err)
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
		if !result.Incomplete {
			return result, nil
		}
		responses, state, err := last.supply(ctx, result.Raw, ask)
		if err != nil {
			return nil, err
		}
		if responses == nil { // the server only wants us to come back later
			_ = remote.Pause(ctx, time.Duration(round)*50*time.Millisecond)
		}
		sent = appendMember(appendMember(slices.Clip(params), "inputResponses", responses), "requestState", state)
	}
	return nil, fmt.Errorf("the server asked for more input %d times and never finished", maxRounds)
}

// newRequest closes params, after adding what 2026-07-28 wants with every request.
func (l *link) newRequest(method mcp.MCPMethod, params []byte, call *downstream.Call) *request {
	req := &request{method: string(method), call: call}
	if l.modern() {
		meta := appendMember([]byte("{"), mcp.MetaKeyProtocolVersion, quote(l.version()))
		meta = appendMember(meta, mcp.MetaKeyClientInfo, fmt.Appendf(nil, `{"name":"codemode","version":%s}`, quote(clientVersion(l.host))))
		meta = appendMember(meta, mcp.MetaKeyClientCapabilities, l.capabilities(call != nil && call.Ask != nil))
		params = appendMember(params, "_meta", append(meta, '}'))
		req.header = http.Header{mcp.HeaderMethod: {req.method}}
	}
	req.params = append(params, '}')
	return req
}
