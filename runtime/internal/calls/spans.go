package calls

import (
	"cmp"
	"context"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"codemode/metrics"
	"codemode/tracing"
)

// startSpan returns the context in which a call is sent. The span is nil unless the run is being traced.
func (q *Queue) startSpan() (context.Context, trace.Span) {
	if !trace.SpanFromContext(q.ctx).IsRecording() {
		return q.ctx, nil
	}
	return q.options.Tracer.Start(q.ctx, "", trace.WithSpanKind(trace.SpanKindClient))
}

// endSpan takes names from the catalog only, since a script could spell a name out of a result.
func (q *Queue) endSpan(span trace.Span, c *Call, result *Result) {
	if span == nil {
		return
	}
	tool := ""
	if result.tool != nil {
		tool = result.tool.Name
	}
	if c.Form == Read {
		tracing.NameRequest(span, "resources/read")
	} else {
		tracing.NameToolCall(span, tool)
	}
	if server := q.options.View.Catalog(q.ctx, 0).Server(c.Server); server != nil {
		span.SetAttributes(attribute.String("codemode.server", server.Name))
	}
	outcome := string(result.outcome)
	switch {
	case result.needs != nil:
		outcome = "awaiting_approval"
	case result.outcome == metrics.OutcomeError:
		tracing.Fail(span, tracing.ToolError)
	case result.outcome != metrics.OutcomeOK:
		tracing.Fail(span, cmp.Or(result.code, outcome))
	}
	span.SetAttributes(attribute.String("codemode.call.outcome", outcome))
	span.End()
}
