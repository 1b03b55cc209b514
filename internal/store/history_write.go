package store

import (
	"cmp"
	"context"

	"codemode/metrics"
	"codemode/runtime"
)

// rowOverhead is about what a row takes beside its texts, with its indexes.
const rowOverhead = 200

// The stages of a call. A report replaces a row only if it is as far along.
const (
	stageNotSent = iota
	stageSent
	stageSettled
)

// CallReport is a call as it stands. Its texts still hold their secrets.
type CallReport struct {
	CallRecord
	Run     runtime.AuditedRun
	Number  int
	Settled bool
}

// RunReport is a run that has ended, without its calls. Its texts still hold their secrets.
type RunReport struct {
	RunRecord
	// Totals and Used count only with the first report of a run. Used holds each tool that succeeded, once.
	Totals metrics.Totals
	Used   []string
	// Owner is the caller's ID, which all keys of a user share. Empty means the record's Caller.
	Owner string
}

// Batch is what one transaction adds to the history.
type Batch struct {
	Calls []CallReport
	Runs  []RunReport
	// Totals hold the costs that are no run's own.
	Totals TotalsByPeriod
}

// progressColumns are those of a call that change as it goes on.
const progressColumns = `stage, at, start, duration, outcome, gate, arg_tokens, result_tokens, error`

var (
	insertRun = `INSERT INTO runs (` + runColumns + `, answer, size) VALUES (` + parameters(1, 27) + `) `
	keepRun   = insertRun + `ON CONFLICT (id) DO NOTHING`
	updateRun = insertRun + `ON CONFLICT (id) DO UPDATE SET size = runs.size + excluded.size, ` +
		eachColumn(`status, at, duration, cpu, queue, truncated, error, answer, `+tokenColumns, "%[1]s = excluded.%[1]s") +
		` WHERE runs.status = '` + StatusUnfinished + `'`

	updateCall = `INSERT INTO calls (run, number, tool, args, tenant, caller, user_id, user_name, ` + progressColumns + `)
		VALUES (` + parameters(1, 17) + `)
		ON CONFLICT (run, number) DO UPDATE SET ` + eachColumn(progressColumns, "%[1]s = excluded.%[1]s") + `, ` +
		eachColumn(`tool, args`, "%[1]s = COALESCE(NULLIF(calls.%[1]s, ''), excluded.%[1]s)") +
		` WHERE calls.stage <= excluded.stage AND calls.stage < 2`
	// completeCall takes what a late report knows and the row lacks.
	completeCall = `UPDATE calls SET tool = COALESCE(NULLIF(tool, ''), $3), args = $4 WHERE run = $1 AND number = $2 AND args = ''`
)

// WriteHistory stores all of a batch or none of it. Writing a run or a call again does no harm.
// The batch then survives the death of the process, and after Sync that of the machine.
func (s *Store) WriteHistory(ctx context.Context, batch *Batch) error {
	calls, unfinished := s.callRows(batch.Calls)
	ended := make([][]any, len(batch.Runs))
	for i := range batch.Runs {
		run, callBytes := &batch.Runs[i].RunRecord, 0
		if open := unfinished[run.ID]; open != nil {
			callBytes = open.callBytes
			delete(unfinished, run.ID)
		}
		ended[i] = s.runRow(run, callBytes)
	}
	var begun, advanced [][]any
	for _, open := range unfinished {
		if open.callBytes == 0 {
			begun = append(begun, s.runRow(&open.RunRecord, 0))
		} else {
			advanced = append(advanced, s.runRow(&open.RunRecord, open.callBytes))
		}
	}
	return s.transactInBulk(ctx, func(tx *bulkTx) {
		tx.execEach(keepRun, begun)
		tx.execEach(updateRun, advanced)
		isFirst := tx.execEach(updateRun, ended)
		var outdated [][]any
		for i, taken := range tx.execEach(updateCall, calls) {
			if !taken {
				outdated = append(outdated, calls[i][:4])
			}
		}
		tx.execEach(completeCall, outdated)
		tx.execEach(clearFilter, batch.lateRuns())

		totals, used := TotalsByPeriod{}, toolCounts{}
		totals.AddAll(batch.Totals)
		for i := range batch.Runs {
			if run := &batch.Runs[i]; isFirst[i] {
				totals.Add(run.Tenant, timeOf(run.Ended), run.Totals)
				used.add(run)
			}
		}
		tx.execEach(addTotals, totals.rows())
		tx.execEach(addToolUse, used.rows())
	})
}

// unfinishedRun is what the calls of a batch tell of their run.
type unfinishedRun struct {
	RunRecord
	// callBytes leaves out the calls that are on their way. They are reported again, and the run's
	// row then need not change while a script waits.
	callBytes int
}

func (s *Store) callRows(calls []CallReport) (rows [][]any, runs map[string]*unfinishedRun) {
	runs = map[string]*unfinishedRun{}
	for i := range calls {
		call := &calls[i]
		tenant, caller := cmp.Or(call.Run.Caller.Tenant, metrics.DefaultTenant), call.Run.Caller
		args, problem := s.excerpt(call.Args, keptArgs), s.excerpt(call.Error, keptError)
		rows = append(rows, []any{call.Run.ID, int64(call.Number), storableName(call.Tool), args, storableName(tenant),
			storableName(caller.Credential()), storableName(caller.User), storableName(caller.UserName),
			call.stage(), call.At, int64(call.Start), int64(call.Duration), string(call.Outcome), storableName(call.Gate),
			int64(call.ArgTokens), int64(call.ResultTokens), problem})

		run := runs[call.Run.ID]
		if run == nil {
			run = &unfinishedRun{RunRecord: RunRecord{
				ID: call.Run.ID, Tenant: tenant, Caller: caller.Credential(), User: caller.User, UserName: caller.UserName,
				Script: call.Run.Script, Status: StatusUnfinished,
			}}
			runs[run.ID] = run
		}
		run.Duration = max(run.Duration, call.Start+call.Duration)
		run.Ended = millis(call.Run.Started.Add(run.Duration))
		if call.stage() != stageSent {
			run.callBytes += rowOverhead + len(args) + len(problem)
		}
	}
	return rows, runs
}

func (c *CallReport) stage() int64 {
	switch {
	case c.Settled:
		return stageSettled
	case c.Outcome.Sent():
		return stageSent
	}
	return stageNotSent
}

func (s *Store) runRow(run *RunRecord, callBytes int) []any {
	script, answer := s.excerpt(run.Script, keptScript), s.excerpt(run.Answer, keptAnswer)
	size := rowOverhead + len(script) + len(answer) + callBytes
	n := &run.Tokens
	return []any{run.ID, storableName(run.Tenant), storableName(run.Caller), storableName(run.User), storableName(run.UserName),
		run.Status, run.Ended, int64(run.Duration), int64(run.CPU), int64(run.Queue), run.Truncated, storableName(run.Error), script,
		n.Definitions, n.Search, n.Input, n.Output, n.ToolSearchNames, n.ToolSearchLoads, n.ToolSearchInput, n.ToolSearchOutput,
		n.FlatDefinitions, n.FlatInput, n.FlatOutput, n.FlatOnly, answer, int64(size)}
}
