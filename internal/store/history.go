package store

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/klauspost/compress/snappy"

	"codemode/metrics"
)

// A block is closed at either limit, so that a page of runs is quick to read.
const (
	blockRuns  = 512
	blockBytes = 256 << 10
	// rowOverhead is about what a block's other columns and its indexes take.
	rowOverhead = 160
)

// runKinds says what a run is or holds, and for a block what any of its runs does.
type runKinds int64

const (
	doneRun runKinds = 1 << iota
	failedRun
	runWithCall
	runWithRefusal
	anyRun = doneRun | failedRun
)

func kindsOf(run *metrics.Record) runKinds {
	kinds := doneRun
	if run.Failed() {
		kinds = failedRun
	}
	for i := range run.Calls {
		if run.Calls[i].Outcome == metrics.OutcomeRefused {
			kinds |= runWithRefusal
		} else {
			kinds |= runWithCall
		}
	}
	return kinds
}

// historyBlock is a row of the history.
type historyBlock struct {
	id, firstAt, lastAt int64
	tenant, runIDs      string
	kinds               runKinds
	runs                []byte
}

// WriteHistory stores all of a batch or none of it.
func (s *Store) WriteHistory(ctx context.Context, batch *metrics.Batch) error {
	blocks, err := packRuns(batch.Runs)
	if err != nil {
		return err
	}
	return s.transact(ctx, func(tx *sql.Tx) error {
		insert, err := tx.PrepareContext(ctx, `INSERT INTO history (id, tenant, first_at, last_at, kinds, size, run_ids, runs)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`)
		if err != nil {
			return err
		}
		defer insert.Close()
		for _, b := range blocks {
			size := rowOverhead + len(b.runIDs) + len(b.runs)
			if _, err := insert.ExecContext(ctx, b.id, b.tenant, b.firstAt, b.lastAt, int64(b.kinds), size, b.runIDs, b.runs); err != nil {
				return err
			}
		}
		for _, decision := range batch.Decisions {
			if err := insertAdminChange(ctx, tx, decisionEntry(decision)); err != nil {
				return err
			}
		}
		return addTotals(ctx, tx, batch.Totals)
	})
}

func packRuns(runs []metrics.Record) ([]historyBlock, error) {
	byTenant := map[string][]*metrics.Record{}
	for i := range runs {
		byTenant[runs[i].Tenant] = append(byTenant[runs[i].Tenant], &runs[i])
	}
	var blocks []historyBlock
	var encoded, ids bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	for tenant, left := range byTenant {
		for len(left) > 0 {
			block := historyBlock{id: rand.Int64(), tenant: tenant, firstAt: left[0].Ended}
			encoded.Reset()
			ids.Reset()
			for n := 0; len(left) > 0 && n < blockRuns && encoded.Len() < blockBytes; n, left = n+1, left[1:] {
				run := left[0]
				if err := encoder.Encode(run); err != nil {
					return nil, fmt.Errorf("run %s: %w", run.ID, err)
				}
				ids.WriteString(run.ID)
				ids.WriteByte(' ')
				block.firstAt, block.lastAt = min(block.firstAt, run.Ended), max(block.lastAt, run.Ended)
				block.kinds |= kindsOf(run)
			}
			block.runIDs, block.runs = " "+ids.String(), snappy.Encode(nil, encoded.Bytes())
			blocks = append(blocks, block)
		}
	}
	return blocks, nil
}

// PruneHistory deletes the runs and admin changes from before a time. If the runs still take more than
// maxBytes, the tenants that take most lose their oldest, so that none can push out another's audit log.
func (s *Store) PruneHistory(ctx context.Context, before time.Time, maxBytes int64) error {
	if err := s.exec(ctx, `DELETE FROM admin_changes WHERE at < $1`, millis(before)); err != nil {
		return err
	}
	if err := s.exec(ctx, `DELETE FROM history WHERE last_at < $1`, millis(before)); err != nil {
		return err
	}
	type usage struct {
		tenant string
		size   int64
	}
	usages, err := queryAll(ctx, s, func(r row) (u usage, err error) {
		err = r.Scan(&u.tenant, &u.size)
		return u, err
	}, `SELECT tenant, CAST(sum(size) AS BIGINT) FROM history GROUP BY tenant ORDER BY 2`)
	if err != nil {
		return err
	}
	for i, u := range usages {
		allowed := min(u.size, maxBytes/int64(len(usages)-i))
		if maxBytes -= allowed; allowed == u.size {
			continue
		}
		err := s.exec(ctx, `DELETE FROM history WHERE id IN (
			SELECT id FROM (
				SELECT id, sum(size) OVER (ORDER BY last_at DESC, id DESC) AS with_newer FROM history WHERE tenant = $1
			) AS blocks WHERE with_newer > $2)`, u.tenant, allowed)
		if err != nil {
			return err
		}
	}
	return nil
}
