package runtime

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"codemode/catalog"
	"codemode/metrics"
	"codemode/proxy"
)

// record reports a run's end to the log and the recorder.
func (r *run) record(answer *Answer) {
	info, options, duration := answer.Run, &r.rt.options, time.Since(r.Started)
	attrs := []slog.Attr{
		slog.String("run", r.id), slog.String("tenant", r.caller.Tenant), slog.String("status", string(info.Status)),
		slog.Int("calls", info.Calls), slog.Duration("duration", duration),
	}
	if info.Error != "" {
		attrs = append(attrs, slog.String("error", info.Error))
	}
	options.Logger.LogAttrs(context.Background(), slog.LevelInfo, "run ended", attrs...)
	if options.Audit == nil {
		return
	}

	record := &metrics.Run{
		ID: r.id, Tenant: r.caller.Tenant, Caller: r.caller.ID, Script: r.Code, Answer: answer.Text(),
		Status: string(info.Status), Error: info.Error, Truncated: info.Truncated,
		Started: r.Started, Duration: duration, CPU: r.CPU, Queue: r.Queued,
		Definitions: r.rt.definitionsOf(r.caller, r.view.Catalog(r.callCtx, 0)),
	}
	for _, c := range r.Calls {
		if c.isTool() {
			if !c.Settled && c.Record.Outcome == metrics.OutcomeUnknown {
				c.Record.Duration = duration - c.Record.Start
			}
			record.Calls = append(record.Calls, r.identified(c))
			r.recordCall(c, r.identified(c), c.Args)
		}
	}
	var media []metrics.Part
	for _, block := range answer.Content {
		if block.Data != "" {
			media = append(media, mediaPart(block.Type, block.Data))
		}
	}
	if media != nil {
		record.Media = options.Tokenizer.NewMeter().Weigh(media...)
	}
	options.Audit.RecordRun(record)
}

func (r *run) recordCall(c *call, record metrics.Call, args []byte) {
	if r.rt.options.Audit == nil || !c.isTool() {
		return
	}
	audited := AuditedCall{Run: AuditedRun{r.id, r.caller, r.Code, r.Started}, Number: c.ID, Record: record, Settled: c.Settled, Args: args}
	if record.Outcome != metrics.OutcomeOK {
		audited.Error = c.Detail
	}
	r.rt.options.Audit.RecordCall(audited)
}

// identified fills in what a call that never came back has not been told: its tool and its arguments.
func (r *run) identified(c *call) metrics.Call {
	record := c.Record
	if record.Args == nil && c.Args != nil {
		record.Args = r.rt.options.Tokenizer.NewMeter().Weigh(metrics.Part{Bytes: c.Args})
	}
	if !c.Settled {
		if tool := r.view.Catalog(r.callCtx, 0).Tool(c.Server, c.Name); tool != nil {
			record.Server, record.Tool = tool.Server, tool.Name
		}
	}
	return record
}

func (rt *Runtime) definitionsOf(caller proxy.Caller, known *catalog.Catalog) metrics.Definitions {
	return metrics.Definitions{Key: known, Text: func() (own, flat string) {
		if rt.options.Definitions != nil {
			own = rt.options.Definitions(caller)
		}
		return own, FlatList(known.Tools())
	}}
}

// recordExchange reports what a request cost beyond its run's own record. kind is empty for a
// request whose text that record holds.
func (rt *Runtime) recordExchange(caller proxy.Caller, kind metrics.EventKind, request string, answer *Answer) {
	event := metrics.Event{Kind: kind, Tenant: caller.Tenant, Caller: caller.ID, Request: request}
	switch answer.Run.Status {
	case Running:
		event.Kind, event.Answer = cmp.Or(kind, metrics.EventRunning), answer.Text()
	case AwaitingApproval:
		event.Kind, event.Answer = cmp.Or(kind, metrics.EventApproval), answer.Text()
	}
	if event.Kind != "" && rt.options.Audit != nil {
		rt.options.Audit.RecordEvent(event)
	}
}

func (rt *Runtime) recordDecision(approval *Approval, decision Decision, by string) {
	rt.options.Logger.Info("approval decided", "run", approval.Run, "tenant", approval.Tenant, "approval", approval.ID,
		"tool", approval.Tool, "decision", decision, "by", by)
	kind := metrics.EventApproved
	if decision == Denied {
		kind = metrics.EventDenied
	}
	if rt.options.Audit != nil {
		rt.options.Audit.RecordEvent(metrics.Event{Kind: kind, Tenant: approval.Tenant, Caller: by})
	}
}
