package store

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"time"

	"github.com/klauspost/compress/snappy"

	"codemode/metrics"
)

// This file is migration 7. Its types and statements are its own, so that they stay as they are
// when the schema changes again.

// blockRun is a line of a block, in which 0.1.0 kept its history.
type blockRun struct {
	ID, Tenant, Caller, Script, Answer, Status, Error string
	Truncated                                         bool
	Ended, Duration, CPU, Queue                       int64

	Tokens struct{ Definitions, Search, Input, Output, FlatDefinitions, FlatInput, FlatOutput int64 }
	Calls  []struct {
		Tool, Outcome, Gate, Args, Error         string
		Start, Duration, ArgTokens, ResultTokens int64
	}
}

// unpackBlocks moves the history into rows. Each block is a transaction of its own, so a process
// that is stopped halfway leaves the rest to the next. The latest go first, since of a run that was
// recorded twice the later record was shown.
func (s *Store) unpackBlocks(ctx context.Context, _ *sql.DB) error {
	if !s.Shared() {
		// Only a rewrite of the file turns this on. It lets pruning give space back.
		if err := s.exec(ctx, `PRAGMA auto_vacuum = INCREMENTAL; VACUUM`); err != nil {
			return err
		}
	}
	ids, err := queryAll(ctx, s, scanColumn[int64], `SELECT id FROM history ORDER BY last_at DESC, id DESC`)
	if err != nil {
		return err
	}
	for _, id := range ids {
		if err := s.unpackBlock(ctx, id); err != nil {
			return fmt.Errorf("row %d of the table history: %w", id, err)
		}
	}
	return nil
}

func (s *Store) unpackBlock(ctx context.Context, id int64) error {
	block, err := queryOne(ctx, s, scanColumn[[]byte], `SELECT runs FROM history WHERE id = $1`, id)
	if err != nil {
		return err
	}
	lines, err := snappy.Decode(nil, block)
	var rows blockRows
	for decoder := json.NewDecoder(bytes.NewReader(lines)); err == nil && decoder.More(); {
		var run blockRun
		err = decoder.Decode(&run)
		rows.add(&run)
	}
	if err != nil {
		return fmt.Errorf("it is damaged (%w); delete it, or restore a backup", err)
	}
	return s.transactInBulk(ctx, func(tx *bulkTx) {
		tx.execEach(`INSERT INTO runs VALUES (`+parameters(1, 20)+`) ON CONFLICT DO NOTHING`, rows.runs)
		tx.execEach(`INSERT INTO calls VALUES (`+parameters(1, 15)+`) ON CONFLICT DO NOTHING`, rows.calls)
		tx.execEach(`INSERT INTO tool_use VALUES ($1, $2, $3, $4, 1)
			ON CONFLICT (tenant, caller, day, tool) DO UPDATE SET runs = tool_use.runs + 1`, rows.toolUse)
		tx.execEach(`DELETE FROM history WHERE id = $1`, [][]any{{id}})
	})
}

type blockRows struct{ runs, calls, toolUse [][]any }

func (rows *blockRows) add(run *blockRun) {
	tenant, caller := storableName(run.Tenant), storableName(run.Caller)
	size := rowOverhead + len(run.Script) + len(run.Answer)
	used := map[string]bool{}
	for number, call := range run.Calls {
		tool := storableName(call.Tool)
		at := run.Ended + time.Duration(min(0, call.Start-run.Duration)).Milliseconds()
		rows.calls = append(rows.calls, []any{run.ID, number, tenant, caller, tool, at, call.Start, call.Duration, stageSettled,
			call.Outcome, storable(call.Gate), call.ArgTokens, call.ResultTokens, storable(call.Error), storable(call.Args)})
		size += rowOverhead + len(call.Args) + len(call.Error)
		if call.Outcome == string(metrics.OutcomeOK) && !used[tool] {
			used[tool] = true
			rows.toolUse = append(rows.toolUse, []any{tenant, caller, dayOf(timeOf(run.Ended)), tool})
		}
	}
	n := run.Tokens
	rows.runs = append(rows.runs, []any{run.ID, tenant, caller, run.Status, run.Ended, run.Duration, size, run.CPU, run.Queue,
		run.Truncated, n.Definitions, n.Search, n.Input, n.Output, n.FlatDefinitions, n.FlatInput, n.FlatOutput,
		storable(run.Error), storable(run.Script), storable(run.Answer)})
}
