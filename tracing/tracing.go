// Package tracing holds what the makers of spans share: the words of OpenTelemetry's conventions for
// MCP, and the passing on of a trace. No function here takes an argument, a result or an error's text.
package tracing

import (
	"context"
	"net/http"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

// The two fields of W3C Trace Context. They have these names in HTTP headers and in MCP's _meta.
const (
	Parent = "traceparent"
	State  = "tracestate"
)

// ToolError is the type of error of a tool that answered with one.
const ToolError = "tool_error"

// Continue returns a context in the trace that the fields name. If they name none, it returns ctx.
func Continue(ctx context.Context, parent, state string) context.Context {
	if parent == "" {
		return ctx
	}
	return propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{Parent: parent, State: state})
}

// Fields returns those that pass on the trace of ctx. It is nil outside a trace.
func Fields(ctx context.Context) map[string]string {
	if !trace.SpanContextFromContext(ctx).IsValid() {
		return nil
	}
	fields := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(ctx, fields)
	return fields
}

// SetHeaders passes on the trace of ctx in a request's headers.
func SetHeaders(ctx context.Context, header http.Header) {
	for name, value := range Fields(ctx) {
		header.Set(name, value)
	}
}

// Detach returns a context that has the span of ctx, and neither its other values nor its end.
func Detach(ctx context.Context) context.Context {
	span := trace.SpanFromContext(ctx)
	if !span.SpanContext().IsValid() {
		return context.Background()
	}
	return trace.ContextWithSpan(context.Background(), span)
}

// NameToolCall makes a span that of a call to a tool. The name is empty if there is no such tool.
func NameToolCall(span trace.Span, tool string) {
	NameRequest(span, "tools/call")
	span.SetAttributes(attribute.String("gen_ai.operation.name", "execute_tool"))
	if tool != "" {
		span.SetName("tools/call " + tool)
		span.SetAttributes(attribute.String("gen_ai.tool.name", tool))
	}
}

// NameRequest makes a span that of an MCP request.
func NameRequest(span trace.Span, method string) {
	span.SetName(method)
	span.SetAttributes(attribute.String("mcp.method.name", method))
}

// Fail marks a span as failed. errorType is a code from a fixed set, never a message.
func Fail(span trace.Span, errorType string) {
	span.SetAttributes(attribute.String("error.type", errorType))
	span.SetStatus(codes.Error, "")
}
