package store

import (
	"context"
	"fmt"
	"slices"
	"time"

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

// HistoryQuery selects runs. Every field is optional.
type HistoryQuery struct {
	Tenant string
	Status string
	// Cursor is the Next of the page before.
	Cursor string
	Limit  int
}

// HistoryPage holds runs, the latest first. Next is empty on the last page.
type HistoryPage struct {
	Runs []RunSummary `json:"runs"`
	Next string       `json:"next"`
}

// RunSummary is a run without its answer and its calls.
type RunSummary struct {
	RunRecord
	CallCount int `json:"callCount"`
	// Tools are those that the run called, in the order of their first calls.
	Tools []string `json:"tools,omitempty"`
}

// History returns a page of runs.
func (s *Store) History(ctx context.Context, query HistoryQuery) (HistoryPage, error) {
	var where conditions
	where.equal("tenant", query.Tenant)
	where.equal("status", query.Status)
	if query.Cursor != "" {
		var last RunRecord
		if _, err := fmt.Sscanf(query.Cursor, "%d.%s", &last.Ended, &last.ID); err != nil {
			return HistoryPage{}, fmt.Errorf("cursor %q is not from a page of runs", query.Cursor)
		}
		where.add("at <= ? AND (at < ? OR id < ?)", last.Ended, last.Ended, storable(last.ID))
	}
	limit := pageSize(query.Limit)
	runs, err := queryAll(ctx, s, func(r row) (run RunSummary, err error) {
		err = r.Scan(run.fields()...)
		return run, err
	}, `SELECT `+runColumns+` FROM runs`+where.String()+fmt.Sprint(` ORDER BY at DESC, id DESC LIMIT `, limit+1), where.args...)
	if err != nil || len(runs) == 0 {
		return HistoryPage{Runs: []RunSummary{}}, err
	}
	page := HistoryPage{Runs: runs[:min(len(runs), limit)]}
	if len(runs) > limit {
		page.Next = fmt.Sprintf("%d.%s", runs[limit-1].Ended, runs[limit-1].ID)
	}
	return page, s.summariseCalls(ctx, page.Runs)
}

func (s *Store) summariseCalls(ctx context.Context, runs []RunSummary) error {
	type toolCalls struct {
		run, tool string
		count     int
	}
	ids := make([]any, len(runs))
	for i := range runs {
		ids[i] = runs[i].ID
	}
	groups, err := queryAll(ctx, s, func(r row) (group toolCalls, err error) {
		err = r.Scan(&group.run, &group.tool, &group.count)
		return group, err
	}, `SELECT run, tool, count(*) FROM calls WHERE run IN (`+parameters(1, len(ids))+`) GROUP BY run, tool ORDER BY min(number)`, ids...)
	for _, group := range groups {
		run := &runs[slices.Index(ids, any(group.run))]
		run.CallCount += group.count
		if group.tool != "" {
			run.Tools = append(run.Tools, group.tool)
		}
	}
	return err
}
