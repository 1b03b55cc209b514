// Package metrics counts what runs cost and save, in tokens and in time, and keeps the series for
// Prometheus. It stores nothing and starts no goroutine.
package metrics

import "time"

// DefaultTenant stands for the empty tenant name of a single user.
const DefaultTenant = "default"

// Run is a finished run.
type Run struct {
	ID     string
	Tenant string
	Caller string
	// Credential, User and UserName are the caller as the audit log shows it.
	Credential, User, UserName string
	// Script is the code as sent; for a direct call of a tool, its arguments.
	Script string
	// Answer is all the text that the agent got, and Media the weight of its images and audio, if any.
	Answer string
	Media  *Weight
	// Unshown is what an agent's answer would have had at its end, where a person got the answer.
	Unshown string
	// Status is "done" or "failed", and Error the failure's code.
	Status    string
	Error     string
	Truncated bool

	Started  time.Time
	Duration time.Duration
	// CPU and Queue are parts of Duration. The rest was spent waiting for tools, timers and approval.
	CPU   time.Duration
	Queue time.Duration

	Calls       []Call
	Definitions Definitions
}

// Outcome is how a call ended.
type Outcome string

// The outcomes of a call.
const (
	OutcomeOK      Outcome = "ok"
	OutcomeError   Outcome = "error"    // the tool answered with an error
	OutcomeInvalid Outcome = "invalid"  // no such tool, or bad arguments
	OutcomeRefused Outcome = "refused"  // by a gate, a policy or a person
	OutcomeNotSent Outcome = "not_sent" // it never reached the server
	OutcomeUnknown Outcome = "unknown"  // it was sent, and no answer came
)

// Sent reports whether the call may have reached its server.
func (o Outcome) Sent() bool { return o == OutcomeOK || o == OutcomeError || o == OutcomeUnknown }

// Call is one tool call of a run. It survives a round trip through encoding/json, for a parked run.
type Call struct {
	// Server and Tool become labels, so they must come from the catalog. Both are empty when the
	// script named a tool that does not exist.
	Server string
	Tool   string
	// Start counts from the start of the run.
	Start    time.Duration
	Duration time.Duration
	Outcome  Outcome
	// Gate is the code of a refusal, from the configuration.
	Gate string
	// Args and Result come from Meter.Weigh. Either may be nil.
	Args   *Weight
	Result *Weight
}

// Search is one answered search.
type Search struct {
	Tenant string
	Caller string
	// Request is what the agent wrote, and Answer what it got.
	Request  string
	Answer   string
	Miss     bool
	Duration time.Duration
}

// EventKind names an exchange with the agent that is neither a search nor the end of a run.
type EventKind string

// The kinds of event.
const (
	EventRunning  EventKind = "running"           // a run outlived its request
	EventApproval EventKind = "awaiting_approval" // a run was parked at a gate
	EventResume   EventKind = "resume"            // the agent asked for a run again
	EventCancel   EventKind = "cancel"
	EventApproved EventKind = "approved" // a person decided
	EventDenied   EventKind = "denied"
)

// Event is such an exchange. A flat list would not have needed it, so its tokens count as a cost.
type Event struct {
	Kind   EventKind
	Tenant string
	Caller string
	// Request is what the agent wrote and Answer what it got, less what a Run reports.
	Request string
	Answer  string
}
