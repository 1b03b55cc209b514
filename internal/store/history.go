package store

import (
	"context"
	"strings"
	"time"

	"codemode/catalog/texts"
	"codemode/metrics"
)

// The statuses of a run in the history.
const (
	StatusDone   = "done"
	StatusFailed = "failed"
	// StatusUnfinished is that of a run that has made calls, and is under way, parked, or was killed.
	StatusUnfinished = "unfinished"
)

// RunRecord is a run as the history keeps it: bounded in size, and without configured secrets.
type RunRecord struct {
	ID        string `json:"id"`
	Tenant    string `json:"tenant"`
	Caller    string `json:"caller,omitzero"`
	User      string `json:"user,omitzero"`
	UserName  string `json:"userName,omitzero"`
	Script    string `json:"script,omitzero"`
	Answer    string `json:"answer,omitzero"`
	Status    string `json:"status"`
	Error     string `json:"error,omitzero"`
	Truncated bool   `json:"truncated,omitzero"`
	// Ended is in Unix milliseconds. For an unfinished run it is the last that is known of it.
	Ended    int64         `json:"ended"`
	Duration time.Duration `json:"duration"`
	CPU      time.Duration `json:"cpu,omitzero"`
	Queue    time.Duration `json:"queue,omitzero"`
	// Tokens include the caller's searches and other exchanges since its last run.
	Tokens metrics.Tokens `json:"tokens"`
	Calls  []CallRecord   `json:"calls,omitzero"`
}

// CallRecord is a call as the history keeps it. Results are counted, but not kept.
type CallRecord struct {
	// Tool is "server/tool", or empty when the script named a tool that does not exist.
	Tool string `json:"tool,omitzero"`
	// At is when the call began, in Unix milliseconds, and Start how long after its run began.
	At           int64           `json:"at"`
	Start        time.Duration   `json:"start"`
	Duration     time.Duration   `json:"duration"`
	Outcome      metrics.Outcome `json:"outcome"`
	Gate         string          `json:"gate,omitzero"`
	Args         string          `json:"args,omitzero"`
	Error        string          `json:"error,omitzero"`
	ArgTokens    int             `json:"argTokens,omitzero"`
	ResultTokens int             `json:"resultTokens,omitzero"`
}

const (
	// runColumns leave out the answer, which lists do not need.
	runColumns  = `id, tenant, caller, user_id, user_name, status, at, duration, cpu, queue, truncated, error, script, ` + tokenColumns
	callColumns = `tool, at, start, duration, outcome, gate, arg_tokens, result_tokens, error, args`
)

func (r *RunRecord) fields() []any {
	return append([]any{&r.ID, &r.Tenant, &r.Caller, &r.User, &r.UserName, &r.Status, &r.Ended, &r.Duration, &r.CPU,
		&r.Queue, &r.Truncated, &r.Error, &r.Script}, tokenFields(&r.Tokens)...)
}

func (c *CallRecord) fields() []any {
	return []any{&c.Tool, &c.At, &c.Start, &c.Duration, &c.Outcome, &c.Gate, &c.ArgTokens, &c.ResultTokens, &c.Error, &c.Args}
}

// HistoryRun returns one run of any tenant with its calls, or ErrNotFound.
func (s *Store) HistoryRun(ctx context.Context, id string) (RunRecord, error) {
	run, err := queryOne(ctx, s, func(r row) (run RunRecord, err error) {
		err = r.Scan(append(run.fields(), &run.Answer)...)
		return run, err
	}, `SELECT `+runColumns+`, answer FROM runs WHERE id = $1`, storable(id))
	if err != nil {
		return run, err
	}
	run.Calls, err = queryAll(ctx, s, func(r row) (call CallRecord, err error) {
		err = r.Scan(call.fields()...)
		return call, err
	}, `SELECT `+callColumns+` FROM calls WHERE run = $1 ORDER BY number`, run.ID)
	return run, err
}

// Shortened says of which of a run's texts the history has only the beginning.
type Shortened struct {
	Script bool `json:"script,omitzero"`
	Answer bool `json:"answer,omitzero"`
}

// Shortened goes by the mark that a cut leaves at the end of a long text.
func (r *RunRecord) Shortened() Shortened {
	isCut := func(text string, kept int) bool { return len(text) > kept/2 && strings.HasSuffix(text, texts.Ellipsis) }
	return Shortened{isCut(r.Script, keptScript), isCut(r.Answer, keptAnswer)}
}
