package runtime

import (
	"context"
	"errors"
	"time"

	"codemode/metrics"
	"codemode/proxy"
)

// ErrUnrecorded says that a call is not in the audit log yet, and may be sent all the same.
var ErrUnrecorded = errors.New("the store takes no writes, so the audit log does not have this run's calls yet")

// Auditor is told all that happens, for the audit log and the metrics. It is safe for concurrent
// use. Only the methods that take a context can block. The others queue what they are given, and
// never drop it.
//
// Reporting a call or a run again is harmless, from any process: the log keeps the first end of a
// run, and of a call the report that knows most.
type Auditor interface {
	// WaitForRoom comes before each new run or search. It returns at once unless the queue is full.
	// An error refuses the request as busy.
	WaitForRoom(ctx context.Context, tenant string) error
	// RecordWrite stores a call that may write, just before it is sent. The call may be sent if the
	// error is nil, or with a notice if it is ErrUnrecorded. With tenants, it waits for the store
	// until ctx ends.
	RecordWrite(ctx context.Context, call AuditedCall) error
	// RecordCall reports a call of any kind when it settles, and each unsettled one when its run
	// parks or ends.
	RecordCall(call AuditedCall)
	// RecordRun reports the end of a run, after its calls. The Auditor owns run from then on.
	RecordRun(run *metrics.Run)
	// RecordSearch and RecordEvent report the other exchanges with an agent, which are only counted.
	RecordSearch(search metrics.Search)
	RecordEvent(event metrics.Event)
}

// AuditedRun is what the log shows of a run that has made calls and has not ended.
type AuditedRun struct {
	ID      string
	Caller  proxy.Caller
	Script  string
	Started time.Time
}

// AuditedCall is a call to a tool, or a read of a resource, as it stands.
type AuditedCall struct {
	Run AuditedRun
	// Number is the call's place in its run. It is the same in every report of the call.
	Number int
	Record metrics.Call
	// Settled is set once Record.Outcome is final. Before that the outcome is not_sent or unknown.
	Settled bool
	// Args are the whole arguments, and Error is what a failed call threw. The Auditor copies
	// their beginnings, and removes secrets. A later report may leave Args out.
	Args  []byte
	Error string
}
