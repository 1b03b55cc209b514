package server

import (
	"context"

	"codemode/proxy"
)

type forwardedKey struct{}

func withForwarded(ctx context.Context, headers proxy.Forwarded) context.Context {
	if headers.IsZero() {
		return ctx
	}
	return context.WithValue(ctx, forwardedKey{}, headers)
}

// forwarded returns the headers of a request that servers ask for. On stdio there are none.
func forwarded(ctx context.Context) proxy.Forwarded {
	headers, _ := ctx.Value(forwardedKey{}).(proxy.Forwarded)
	return headers
}

// viewOf returns what exists for one request, since a server may list its tools only for those headers.
func (e *endpoint) viewOf(ctx context.Context) *proxy.View { return e.view.Forwarding(forwarded(ctx)) }
