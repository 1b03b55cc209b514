package store

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/snappy"

	"codemode/metrics"
)

const (
	defaultPageSize = 50
	blocksPerRead   = 32
)

// HistoryQuery selects runs. Every field is optional.
type HistoryQuery struct {
	Tenant string
	// Status is "done" or "failed".
	Status string
	Since  time.Time
	// Cursor is the Next of the page before.
	Cursor string
	Limit  int
}

// HistoryPage holds runs, the latest to end first. Next is empty on the last page.
type HistoryPage struct {
	Runs []metrics.Record `json:"runs"`
	Next string           `json:"next,omitempty"`
}

// History returns a page of finished runs.
func (s *Store) History(ctx context.Context, query HistoryQuery) (HistoryPage, error) {
	kinds, known := map[string]runKinds{"": anyRun, "done": doneRun, "failed": failedRun}[query.Status]
	if !known {
		return HistoryPage{}, fmt.Errorf("status %q is neither done nor failed", query.Status)
	}
	filter := runFilter{tenant: query.Tenant, kinds: kinds, since: millis(query.Since), before: metrics.Record{Ended: math.MaxInt64}}
	if query.Cursor != "" {
		if _, err := fmt.Sscanf(query.Cursor, "%d.%s", &filter.before.Ended, &filter.before.ID); err != nil {
			return HistoryPage{}, fmt.Errorf("cursor %q is not from a page of runs", query.Cursor)
		}
	}
	limit := pageSize(query.Limit)
	runs, err := s.latestRuns(ctx, filter, limit+1)
	if len(runs) <= limit {
		return HistoryPage{Runs: runs}, err
	}
	return HistoryPage{Runs: runs[:limit], Next: fmt.Sprintf("%d.%s", runs[limit-1].Ended, runs[limit-1].ID)}, nil
}

func pageSize(limit int) int { return cmp.Or(min(max(limit, 0), math.MaxInt32), defaultPageSize) }

// HistoryRun returns one finished run, of any tenant, or ErrNotFound.
func (s *Store) HistoryRun(ctx context.Context, id string) (metrics.Record, error) {
	if id == "" || storable(id) != id {
		return metrics.Record{}, ErrNotFound
	}
	pattern := "% " + strings.NewReplacer("!", "!!", "%", "!%", "_", "!_").Replace(id) + " %"
	blocks, err := queryAll(ctx, s, scanBlock, `SELECT id, last_at, runs FROM history
		WHERE run_ids LIKE $1 ESCAPE '!' ORDER BY last_at DESC, id DESC LIMIT 1`, pattern)
	if err != nil || len(blocks) == 0 {
		return metrics.Record{}, cmp.Or(err, ErrNotFound)
	}
	runs, err := blocks[0].unpack()
	if at := slices.IndexFunc(runs, func(run metrics.Record) bool { return run.ID == id }); at >= 0 {
		return runs[at], nil
	}
	return metrics.Record{}, cmp.Or(err, ErrNotFound)
}

type runFilter struct {
	tenant string
	kinds  runKinds
	since  int64
	// before is a place in the order of latestFirst.
	before metrics.Record
}

func latestFirst(a, b metrics.Record) int {
	return cmp.Or(cmp.Compare(b.Ended, a.Ended), cmp.Compare(b.ID, a.ID))
}

// latestRuns opens blocks, the latest first, until the rest are too old to matter. Blocks overlap in time.
func (s *Store) latestRuns(ctx context.Context, filter runFilter, limit int) ([]metrics.Record, error) {
	query := `SELECT id, last_at, runs FROM history
		WHERE (last_at, id) < ($1, $2) AND last_at >= $3 AND first_at <= $4 AND (kinds & $5) <> 0 AND ` +
		tenantIs("$6", filter.tenant) + ` ORDER BY last_at DESC, id DESC LIMIT $7`
	var found []metrics.Record
	for last := (historyBlock{lastAt: math.MaxInt64}); ; {
		blocks, err := queryAll(ctx, s, scanBlock, query,
			last.lastAt, last.id, filter.since, filter.before.Ended, int64(filter.kinds), storable(filter.tenant), blocksPerRead)
		if err != nil {
			return nil, err
		}
		for _, last = range blocks {
			if last.lastAt < filter.since {
				break
			}
			runs, err := last.unpack()
			if err != nil {
				return nil, err
			}
			for _, run := range runs {
				if run.Ended >= filter.since && kindsOf(&run)&filter.kinds != 0 && latestFirst(filter.before, run) < 0 {
					found = append(found, run)
				}
			}
			if len(found) >= limit {
				slices.SortFunc(found, latestFirst)
				found = found[:limit]
				filter.since = found[limit-1].Ended
			}
		}
		if len(blocks) < blocksPerRead {
			slices.SortFunc(found, latestFirst)
			return found, nil
		}
	}
}

// tenantIs is a condition on a parameter that holds a tenant, or nothing for all tenants. It is written
// out for each case so that the database can use an index.
func tenantIs(parameter, tenant string) string {
	if tenant == "" {
		return parameter + " = ''"
	}
	return "tenant = " + parameter
}

func scanBlock(r row) (block historyBlock, err error) {
	err = r.Scan(&block.id, &block.lastAt, &block.runs)
	return block, err
}

func (b historyBlock) unpack() ([]metrics.Record, error) {
	lines, err := snappy.Decode(nil, b.runs)
	var runs []metrics.Record
	for decoder := json.NewDecoder(bytes.NewReader(lines)); err == nil && decoder.More(); {
		runs = append(runs, metrics.Record{})
		err = decoder.Decode(&runs[len(runs)-1])
	}
	if err != nil {
		return nil, fmt.Errorf("row %d of the history is damaged: %w", b.id, err)
	}
	return runs, nil
}
