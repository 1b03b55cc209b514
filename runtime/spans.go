package runtime

import (
	"context"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"codemode/proxy"
	"codemode/tracing"
)

func (rt *Runtime) startSpan(ctx context.Context, name string, caller proxy.Caller) (context.Context, trace.Span) {
	ctx, span := rt.options.Tracer.Start(ctx, name)
	if span.IsRecording() {
		span.SetAttributes(attribute.String("codemode.tenant", caller.Tenant), attribute.String("codemode.caller", caller.ID))
	}
	return ctx, span
}

// endSpan ends the span of the run's time in this process. A search's script has no answer here.
func (r *run) endSpan() {
	if !r.span.IsRecording() {
		return
	}
	r.span.SetAttributes(attribute.String("codemode.run.id", r.id), attribute.Float64("codemode.run.cpu", r.account.Used().Seconds()))
	if r.answer != nil {
		info := r.answer.Run
		r.span.SetAttributes(attribute.String("codemode.run.status", string(info.Status)), attribute.Int("codemode.run.calls", info.Calls))
		if info.Error != "" {
			tracing.Fail(r.span, info.Error)
		}
	}
	r.span.End()
}

func endSearchSpan(span trace.Span, given *Answer) {
	if !span.IsRecording() {
		return
	}
	span.SetAttributes(attribute.Int("codemode.search.hits", len(given.Hits)))
	if given.IsError {
		tracing.Fail(span, tracing.ToolError)
	}
	span.End()
}
