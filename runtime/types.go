package runtime

import (
	"time"

	"codemode/proxy"
	"codemode/runtime/internal/admission"
	"codemode/runtime/internal/answer"
	"codemode/runtime/internal/durable"
	"codemode/runtime/internal/kept"
)

// Request is one request of a client.
type Request struct {
	Caller proxy.Caller
	// Conversation sets the caller's stored values apart from those of its other conversations.
	Conversation string
	// Forwarded are the request's headers that servers ask for. They are never stored.
	Forwarded proxy.Forwarded
	// Code is the script. Only Execute reads it.
	Code string
	// Wait ignores limits.reply, so that the answer is never "running".
	Wait bool
	// Reply, if set, takes the place of limits.reply for this request.
	Reply time.Duration
	// TellParked makes a resume answer at once if the run is parked, and not wait for the decision.
	TellParked bool
	// Whole asks for Answer.Whole.
	Whole bool
	// TellTypes adds a notice of what each tool of unknown type returned at its first use.
	TellTypes bool
	// CanAsk says that the client can put a question to its user, by elicitation.
	CanAsk bool
	// SignIns is set for a user, who can sign in to servers alone. CanOpenURLs says that the client can
	// show them a link by elicitation, so that a call may wait for the sign-in.
	SignIns     SignInLinks
	CanOpenURLs bool
	// MaxBytes and MaxLines, if set, are the most text that the client passes on to its model. An
	// answer stays within them, and the notice of a cut value then comes before the value.
	MaxBytes, MaxLines int
	// Progress, when set, is told how the run is going while the request waits. It is called on
	// the request's own goroutine.
	Progress func(message string)
}

// SearchRequest holds the arguments of the search tool.
type SearchRequest struct {
	Query  string
	Server string
	Skill  string
	Code   string
	Limit  int
	// Forwarded, MaxBytes and MaxLines are as in Request.
	Forwarded          proxy.Forwarded
	MaxBytes, MaxLines int
}

// The answer to a request, and its parts.
type (
	// Answer is what the agent gets. It may be shared between requests, so it must not be changed.
	Answer = answer.Answer
	// Content is a block of MCP content.
	Content = answer.Content
	// RunInfo is _meta["codemode/run"].
	RunInfo = answer.RunInfo
	// Question is something that a run asks the person at the client.
	Question = answer.Question
	// Status is how a run stands.
	Status = answer.Status
)

// The statuses of a run. Running and AwaitingApproval are not errors.
const (
	Done             = answer.Done
	Failed           = answer.Failed
	Running          = answer.Running
	AwaitingApproval = answer.AwaitingApproval
)

// The reasons for which a run fails, besides a gate's own code.
const (
	CodeSyntax      = answer.CodeSyntax
	CodeException   = answer.CodeException
	CodeCPULimit    = answer.CodeCPULimit
	CodeMemoryLimit = answer.CodeMemoryLimit
	CodeWallLimit   = answer.CodeWallLimit
	CodeCallLimit   = answer.CodeCallLimit
	CodeStalled     = answer.CodeStalled
	CodeTooLarge    = answer.CodeTooLarge
	CodeCancelled   = answer.CodeCancelled
	CodeDenied      = answer.CodeDenied
	CodeBusy        = answer.CodeBusy
	CodeInterrupted = answer.CodeInterrupted
	CodeUnknownRun  = answer.CodeUnknownRun
)

// Store keeps the runs that outlive their request, and the values that one run leaves for another.
type Store interface {
	durable.Store
	kept.Store
}

// QuotaStore keeps what the replicas of a deployment together use of each tenant's limits.
type QuotaStore = admission.QuotaStore

// What a Store holds.
type (
	// StoredRun is a run as every process sees it.
	StoredRun = durable.Row
	// Signal is what other processes have asked of a run.
	Signal = durable.Signal
	// Approval is a call that waits for a person's decision.
	Approval = durable.Approval
	// Decision is a person's word on an approval.
	Decision = durable.Decision
	// KeptResult is a value that one run leaves for another.
	KeptResult = kept.Result
	// QuotaRow is one tenant's row in a QuotaStore.
	QuotaRow = admission.QuotaRow
)

// An operator's decisions on an approval.
const (
	Approved = durable.Approved
	Denied   = durable.Denied
)

// ErrNoApproval says that an id names no approval that can still be decided.
var ErrNoApproval = durable.ErrNoApproval
