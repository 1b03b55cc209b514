package mcpconn

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"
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
}

var _ transport.HTTPConnection = (*adapter)(nil)

func (a *adapter) SendRequest(ctx context.Context, sent transport.JSONRPCRequest) (*transport.JSONRPCResponse, error) {
	params, err := json.Marshal(sent.Params)
	if err != nil {
		return nil, err
	}
	result, err := a.ask(ctx, &request{method: sent.Method, params: params, header: sent.Header})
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
	return transport.NewJSONRPCResultResponse(sent.ID, result.Raw), nil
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
