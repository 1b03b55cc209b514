package durable

import (
	"context"
	"encoding/json"
	"time"

	"codemode/proxy"
	"codemode/runtime/internal/answer"
)

// Store keeps the rows of runs. Every process on one store sees the same ones. A write has reached the
// disk when it returns.
type Store interface {
	// Shared reports whether other machines may reach the store while this one cannot.
	Shared() bool
	// SwapRun writes the run if its stored version is still run.Version (zero: it is not stored),
	// and then increments run.Version. It drops the run's question and decision. With run.Lapsed,
	// it writes only if the stored lease ends no later than that.
	SwapRun(ctx context.Context, run *Row) (swapped bool, err error)
	// LoadRun returns the caller's run without its snapshot, or nil if there is none or it has expired.
	LoadRun(ctx context.Context, caller proxy.Caller, id string, now time.Time) (*Row, error)
	// LoadSnapshot returns the snapshot of one version of a run, unless that version is gone.
	LoadSnapshot(ctx context.Context, id string, version int64) (snapshot []byte, found bool, err error)
	// NoteProgress replaces the journal of one version of a run.
	NoteProgress(ctx context.Context, id string, version int64, journal []byte) error
	// RenewRuns extends the leases of those of the runs that are still Running, and returns them.
	RenewRuns(ctx context.Context, ids []string, until time.Time) ([]Signal, error)
	// TouchRun writes to a run's row without changing its meaning, to learn whether the store takes writes.
	TouchRun(ctx context.Context, id string) error
	// RequestCancel asks the process that carries out a run to end it.
	RequestCancel(ctx context.Context, id string) error
	// NoteResumption sets the Resumption of a run's Signal, until its next SwapRun.
	NoteResumption(ctx context.Context, id string, resumption []byte) error
	// AskQuestion replaces the question of one version of a run. Nil withdraws it.
	AskQuestion(ctx context.Context, id string, version int64, question *answer.Question) error
	// AnswerQuestion uses up a question's handle and records the reply. It returns the caller's
	// run without its snapshot, or nil if no open question has that handle.
	AnswerQuestion(ctx context.Context, caller proxy.Caller, handle string, reply []byte) (*Row, error)

	// PendingApprovals lists the approvals that are undecided and not expired, oldest first.
	PendingApprovals(ctx context.Context, now time.Time) ([]Approval, error)
	// ApprovalPending reports whether PendingApprovals would list an approval.
	ApprovalPending(ctx context.Context, id string, now time.Time) (bool, error)
	// DecideApproval records the first decision on a pending approval and returns it, or nil.
	// The same transaction enters the decision in the audit log.
	DecideApproval(ctx context.Context, id string, decision Decision, by string, now time.Time) (*Approval, error)
	// ParkedBytes is the size of a tenant's runs that wait for approval.
	ParkedBytes(ctx context.Context, tenant string, now time.Time) (int64, error)

	// TrimAnswers deletes those of a tenant's finished runs that have quota bytes of newer ones after them.
	TrimAnswers(ctx context.Context, tenant string, quota int64) error
	// AbandonedRuns returns some of the runs whose lease or approval ran out before a time, of any
	// caller and without their snapshots.
	AbandonedRuns(ctx context.Context, before time.Time) ([]*Row, error)
	// PruneRuns deletes the runs and results that have expired.
	PruneRuns(ctx context.Context, now time.Time) error
}

// Row is a run as every process sees it.
type Row struct {
	ID      string
	Tenant  string
	Caller  string
	Version int64
	Status  answer.Status
	// Expires is when the record may be deleted.
	Expires time.Time
	// Journal holds the script and its calls, in the format of record.go.
	Journal []byte

	// Lease is how long the process of a Running run has promised to be alive.
	Lease time.Time
	// Lapsed is the lease that was seen to run out, in the row that ends a Dead run. It is not stored.
	Lapsed time.Time
	// Question is set while one is open.
	Question *answer.Question

	// Snapshot, Approval and Decision belong to a run that has parked.
	Snapshot []byte
	Approval *Approval
	Decision Decision

	// Answer is the JSON of the final Answer.
	Answer []byte
}

// Size is what the run counts against its tenant's quota. Even a small one takes up a row.
func (s *Row) Size() int64 {
	const row = 1 << 10
	size := row + len(s.Journal) + len(s.Snapshot) + len(s.Answer)
	if s.Approval != nil {
		size += len(s.Approval.Args)
	}
	return int64(size)
}

// Owner is the caller that started the run.
func (s *Row) Owner() proxy.Caller { return proxy.Caller{Tenant: s.Tenant, ID: s.Caller} }

// Signal is what other processes have asked of a run.
type Signal struct {
	Run    string
	Cancel bool
	// Reply, when there is one, is the user's answer to the question that has this Handle.
	Handle string
	Reply  []byte
	// Resumption, when there is one, describes the latest request that resumed the run in another process.
	Resumption []byte
}

// Approval is a call that waits for a person's decision.
type Approval struct {
	// ID is the run's own id for its first approval.
	ID     string `json:"id"`
	Run    string `json:"run"`
	Tenant string `json:"tenant"`
	Caller string `json:"caller"`
	// Key, User and UserName are the caller's.
	Key      string `json:"key,omitempty"`
	User     string `json:"user,omitempty"`
	UserName string `json:"userName,omitempty"`
	// Tool is "server/tool", and Args are exactly what it would be sent.
	Tool string          `json:"tool"`
	Args json.RawMessage `json:"args"`
	// Code, Reason and Skill are the gate's.
	Code   string `json:"code,omitempty"`
	Reason string `json:"reason,omitempty"`
	Skill  string `json:"skill,omitempty"`
	// CallerMayApprove says that the person at the client may decide too.
	CallerMayApprove bool `json:"callerMayApprove,omitempty"`
	// Changed says that the call was approved before, for other settings of its server or other gates.
	Changed bool      `json:"changed,omitempty"`
	Asked   time.Time `json:"asked"`
	Expires time.Time `json:"expires"`
}

// Decision is a person's word on an approval. It is empty until there is one.
type Decision string

// The decisions on an approval.
const (
	Approved Decision = "approved"
	Denied   Decision = "denied"
	// ApprovedByCaller comes from the person at the client, which not every gate accepts.
	ApprovedByCaller Decision = "approved_by_caller"
	// ApprovedByCallerForRun also covers the run's later calls of that tool at the same gates.
	ApprovedByCallerForRun Decision = "approved_by_caller_for_run"
)
