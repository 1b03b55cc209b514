package runtime

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"codemode/metrics"
	"codemode/proxy"
	"codemode/runtime/internal/answer"
	"codemode/runtime/internal/calls"
	"codemode/runtime/internal/durable"
)

var errAuditBehind = answer.Failf(CodeBusy, "Busy: the audit log is behind, because the store is slow or down. Nothing was run. Retry in 5 s.")

// audited is a call as the Auditor takes it.
func (s subject) audited(journal durable.Journal, c calls.Call) AuditedCall {
	return AuditedCall{
		Run:    AuditedRun{ID: s.id, Caller: s.request.Caller, Script: journal.Code, Started: journal.Started},
		Number: c.ID, Record: c.Counted(), Settled: c.Stage == calls.Settled, Args: c.Args,
	}
}

// auditUnsettled reports the calls that a run leaves behind when it parks or ends.
func (s subject) auditUnsettled(journal durable.Journal, at time.Time) {
	for i := range journal.Calls.Calls {
		c := &journal.Calls.Calls[i]
		if c.Stage == calls.Settled || !c.IsTool() {
			continue
		}
		if !c.Found {
			c.Identify(s.view.Catalog(context.Background(), 0).Tool(c.Server, c.Name))
		}
		if c.Outcome == metrics.OutcomeUnknown {
			c.Duration = max(0, at.Sub(journal.Started)-c.Start)
		}
		s.rt.options.Audit.RecordCall(s.audited(journal, *c))
	}
}

// report tells the log and the Auditor that a run has ended.
func (s subject) report(journal durable.Journal, final *Answer, ended time.Time) {
	info, caller, options, duration := final.Run, s.request.Caller, &s.rt.options, ended.Sub(journal.Started)
	attrs := []slog.Attr{
		slog.String("run", s.id), slog.String("tenant", caller.Tenant), slog.String("status", string(info.Status)),
		slog.Int("calls", info.Calls), slog.Duration("duration", duration),
	}
	if caller.User != "" {
		attrs = append(attrs, slog.String("user", caller.Shown()))
	}
	if info.Error != "" {
		attrs = append(attrs, slog.String("error", info.Error))
	}
	options.Logger.LogAttrs(context.Background(), slog.LevelInfo, "run ended", attrs...)

	record := &metrics.Run{
		ID: s.id, Tenant: caller.Tenant, Caller: caller.ID, Script: journal.Code, Answer: final.Text(),
		Credential: caller.Credential(), User: caller.User, UserName: caller.UserName,
		Status: string(info.Status), Error: info.Error, Truncated: info.Truncated,
		Started: journal.Started, Duration: duration, CPU: journal.CPU, Queue: journal.Queued,
		Unshown: s.unshown, Definitions: &definitions{s.rt, s.view, caller},
	}
	for i := range journal.Calls.Calls {
		if c := &journal.Calls.Calls[i]; c.IsTool() {
			record.Calls = append(record.Calls, c.Counted())
		}
	}
	var media []metrics.Part
	for _, block := range final.Content {
		if block.Data != "" {
			media = append(media, calls.MediaPart(block.Type, block.Data))
		}
	}
	if media != nil {
		record.Media = options.Tokenizer.NewMeter().Weigh(media...)
	}
	options.Audit.RecordRun(record)
}

// countExchange reports what a request cost beyond its run's own record. kind is empty for a request
// whose text that record holds.
func (rt *Runtime) countExchange(caller proxy.Caller, kind metrics.EventKind, request string, given *Answer) {
	event := metrics.Event{Kind: kind, Tenant: caller.Tenant, Caller: caller.ID, Request: request}
	switch given.Run.Status {
	case Running:
		event.Kind, event.Answer = cmp.Or(kind, metrics.EventRunning), given.Text()
	case AwaitingApproval:
		event.Kind, event.Answer = cmp.Or(kind, metrics.EventApproval), given.Text()
	}
	if event.Kind != "" {
		rt.options.Audit.RecordEvent(event)
	}
}

// noAudit is the Auditor of a Runtime that was given none.
type noAudit struct{}

func (noAudit) WaitForRoom(context.Context, string) error      { return nil }
func (noAudit) RecordWrite(context.Context, AuditedCall) error { return nil }
func (noAudit) RecordCall(AuditedCall)                         {}
func (noAudit) RecordRun(*metrics.Run)                         {}
func (noAudit) RecordSearch(metrics.Search)                    {}
func (noAudit) RecordEvent(metrics.Event)                      {}
