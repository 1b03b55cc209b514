package server

import (
	"cmp"
	"context"

	"github.com/mark3labs/mcp-go/mcp"
	mcpserver "github.com/mark3labs/mcp-go/server"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"codemode/runtime"
	"codemode/tracing"
)

var serverSpan = trace.WithSpanKind(trace.SpanKindServer)

// traceCall gives a call of one of our tools its span. The library's own would hold the texts of errors.
func (e *endpoint) traceCall(next mcpserver.ToolHandlerFunc) mcpserver.ToolHandlerFunc {
	return func(ctx context.Context, call mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		transport := tracing.Continue(ctx, call.Header.Get("Traceparent"), call.Header.Get("Tracestate"))
		message := transport
		if meta := call.Params.Meta; meta != nil {
			parent, _ := meta.AdditionalFields[tracing.Parent].(string)
			state, _ := meta.AdditionalFields[tracing.State].(string)
			message = tracing.Continue(transport, parent, state)
		}
		ctx, span := e.app.Tracer.Start(message, "", serverSpan)
		if !span.IsRecording() {
			return next(ctx, call)
		}
		defer span.End()
		if link := trace.LinkFromContext(transport); !link.SpanContext.Equal(trace.SpanContextFromContext(message)) {
			span.AddLink(link)
		}
		e.describeCall(ctx, span, call)
		result, err := next(ctx, call)
		if err != nil {
			tracing.Fail(span, "_OTHER")
			return result, err
		}
		describeResult(span, result)
		return result, nil
	}
}

func (e *endpoint) describeCall(ctx context.Context, span trace.Span, call mcp.CallToolRequest) {
	tracing.NameToolCall(span, call.Params.Name)
	if e.roots != nil {
		span.SetAttributes(attribute.String("network.transport", "pipe"))
	} else {
		span.SetAttributes(attribute.String("network.transport", "tcp"), attribute.String("network.protocol.name", "http"))
	}
	version := call.Header.Get(mcp.HeaderProtocolVersion)
	if info := mcpserver.RequestProtocolInfoFromContext(ctx); info != nil {
		version = cmp.Or(info.ProtocolVersion, version)
	}
	if mcp.IsValidProtocolVersion(version) {
		span.SetAttributes(attribute.String("mcp.protocol.version", version))
	}
}

// describeResult says how the run stands, since one that was refused has no span of its own.
func describeResult(span trace.Span, result *mcp.CallToolResult) {
	if result.IsError {
		tracing.Fail(span, tracing.ToolError)
	}
	if result.Meta == nil {
		return
	}
	if run, ok := result.Meta.AdditionalFields["codemode/run"].(*runtime.RunInfo); ok {
		span.SetAttributes(attribute.String("codemode.run.status", string(run.Status)))
		if run.Error != "" {
			span.SetAttributes(attribute.String("codemode.run.error", run.Error))
		}
	}
}
