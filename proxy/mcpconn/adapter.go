package mcpconn

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"

	"codemode/proxy/downstream"

	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"
)

// adapter presents a link to mcp-go's client as its transport. Only the handshake goes this way.
// The library's own transports and calls decode each message several times over, cannot bound a
// child's output, and do not tell a request that was never sent from one that was.
type adapter struct {
	*link
	// failure is our own error for the last message, which the client would reword.
	failure error
	// probeFailure is that for server/discover, and discovered says that the server knew the method.
	probeFailure error
	discovered   bool
	greeting     greeting
}

var _ transport.HTTPConnection = (*adapter)(nil)

func (a *adapter) SendRequest(ctx context.Context, sent transport.JSONRPCRequest) (*transport.JSONRPCResponse, error) {
	params, err := json.Marshal(sent.Params)
	if err != nil {
		return nil, err
	}
	result, err := a.ask(ctx, &request{method: sent.Method, params: params, header: sent.Header})
	if sent.Method == string(mcp.MethodInitialize) && err != nil {
		result, err = a.offerOlder(ctx, params, err)
	}
	a.failure = err
	if sent.Method == string(mcp.MethodServerDiscover) {
		a.discovered, a.probeFailure = a.discovered || err == nil, err
	}
	if fault, ok := errors.AsType[*rpcError](err); ok {
		a.discovered = a.discovered || fault.code == mcp.UNSUPPORTED_PROTOCOL_VERSION
		var data any
		_ = json.Unmarshal([]byte(fault.data), &data) // there may be none
		return transport.NewJSONRPCErrorResponse(sent.ID, fault.code, fault.message, data), nil
	}
	if err != nil {
		return nil, err
	}
	answer := gjson.ParseBytes(result.Raw)
	a.greeting = parseGreeting(answer)
	return transport.NewJSONRPCResultResponse(sent.ID, revisionsOnly(sent.Method, answer)), nil
}

// offerOlder repeats an initialize that failed, for a server that refuses a revision which it does
// not know instead of answering with its own.
func (a *adapter) offerOlder(ctx context.Context, params []byte, err error) (result *downstream.Result, _ error) {
	offered := mcp.LATEST_LEGACY_PROTOCOL_VERSION
	for isRefusal(err) {
		older := olderRevision(offered, err)
		if older == "" {
			break
		}
		params = bytes.Replace(params, quote(offered), quote(older), 1)
		offered = older
		result, err = a.ask(ctx, &request{method: string(mcp.MethodInitialize), params: params})
	}
	return result, err
}

func (a *adapter) SendNotification(ctx context.Context, sent mcp.JSONRPCNotification) error {
	a.failure = a.wire.send(ctx, frame(0, sent.Method, nil), nil)
	return a.failure
}

func (a *adapter) SetProtocolVersion(version string) { a.protocol.Store(&version) }

// The link has a life of its own, so the rest of the interface has nothing to do.

func (a *adapter) Start(context.Context) error                          { return nil }
func (a *adapter) Close() error                                         { return nil }
func (a *adapter) SetNotificationHandler(func(mcp.JSONRPCNotification)) {}
func (a *adapter) GetSessionId() string                                 { return "" } //nolint:revive // the interface's spelling
