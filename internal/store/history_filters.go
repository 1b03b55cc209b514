package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

// An index of text would cost each run more than all of its other writes. So older runs are divided
// into stretches of time, each gets a textFilter in the background, and a search for text skips the
// stretches that cannot hold it.

const (
	// A run joins a stretch at filteredAge. From lateAge on, a write to it clears that stretch's filter.
	// The time between the two allows for replicas whose clocks differ.
	filteredAge, lateAge = 15 * time.Minute, 5 * time.Minute
	// mostFilters cover the largest history.
	mostFilters = 4096
	// filtersAtOnce is how many a search reads with one query.
	filtersAtOnce = 16
)

const clearFilter = `UPDATE text_filters SET bits = NULL, changes = changes + 1
	WHERE first_at <= (SELECT at FROM runs WHERE id = $1) AND end_at > (SELECT at FROM runs WHERE id = $1)`

// stretch is a row of text_filters.
type stretch struct {
	first, end, changes int64
	filter              []byte
}

const selectStretches = `SELECT first_at, end_at, changes, bits FROM text_filters`

func scanStretch(r row) (one stretch, err error) {
	err = r.Scan(&one.first, &one.end, &one.changes, &one.filter)
	return one, err
}

// lateRuns returns the arguments of clearFilter for the runs of a batch that may be in a stretch already.
func (b *Batch) lateRuns() (rows [][]any) {
	var ids []string
	late := millis(time.Now().Add(-lateAge))
	for i := range b.Calls {
		if b.Calls[i].At < late {
			ids = append(ids, b.Calls[i].Run.ID)
		}
	}
	for i := range b.Runs {
		if b.Runs[i].Ended < late {
			ids = append(ids, b.Runs[i].ID)
		}
	}
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		rows = append(rows, []any{id})
	}
	return rows
}

// FilterHistory builds the filters that are missing, and marks out new stretches. Their filters wait
// for the next call, by when any write that could not see them has ended. Processes may call it at once.
func (s *Store) FilterHistory(ctx context.Context) error {
	if err := inSteps(ctx, func() (bool, error) { return s.buildFilter(ctx) }); err != nil {
		return err
	}
	return inSteps(ctx, func() (bool, error) { return s.addStretch(ctx) })
}

// addStretch adds the stretch after the last one, if there are enough runs for it.
func (s *Store) addStretch(ctx context.Context) (added bool, err error) {
	first, err := queryOne(ctx, s, scanColumn[int64], `SELECT COALESCE(max(end_at), 0) FROM text_filters`)
	if err != nil {
		return false, err
	}
	stretchBytes := cmp.Or(s.options.StretchBytes, 1<<20)
	last, err := queryOne(ctx, s, scanColumn[int64], fmt.Sprint(`SELECT at FROM (
			SELECT at, sum(size) OVER (ORDER BY at) AS total
			FROM (SELECT at, size FROM runs WHERE at >= $1 AND at < $2 ORDER BY at LIMIT `, stretchBytes/rowOverhead+1, `) AS oldest
		) AS summed WHERE total >= `, stretchBytes, ` LIMIT 1`), first, millis(time.Now().Add(-filteredAge)))
	if errors.Is(err, ErrNotFound) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	return true, s.exec(ctx, `INSERT INTO text_filters (first_at, end_at, changes) VALUES ($1, $2, 0) ON CONFLICT DO NOTHING`, first, last+1)
}

// buildFilter builds the latest filter that is missing.
func (s *Store) buildFilter(ctx context.Context) (found bool, err error) {
	missing, err := queryAll(ctx, s, scanStretch, selectStretches+` WHERE bits IS NULL ORDER BY first_at DESC LIMIT 1`)
	if len(missing) == 0 || err != nil {
		return false, err
	}
	one, filter := missing[0], newTextFilter()
	_, err = queryAll(ctx, s, func(r row) (none struct{}, err error) {
		var texts [4]string
		err = r.Scan(&texts[0], &texts[1], &texts[2], &texts[3])
		for _, text := range texts {
			filter.add(text)
		}
		return none, err
	}, `SELECT id, script, answer, error FROM runs WHERE at >= $1 AND at < $2
		UNION ALL SELECT '', tool, args, error FROM calls WHERE run IN (SELECT id FROM runs WHERE at >= $1 AND at < $2)`, one.first, one.end)
	if err != nil {
		return false, err
	}
	return true, s.exec(ctx, `UPDATE text_filters SET bits = $1 WHERE first_at = $2 AND changes = $3`, []byte(filter), one.first, one.changes)
}

// pruneFilters deletes the filters whose runs are gone, and any beyond mostFilters.
func (s *Store) pruneFilters(ctx context.Context) error {
	oldestRun, err := queryOne(ctx, s, scanColumn[int64], `SELECT COALESCE(min(at), $1) FROM runs`, millis(time.Now()))
	if err != nil {
		return err
	}
	tooMany, err := orNil(queryOne(ctx, s, scanColumn[int64], fmt.Sprint(`SELECT end_at FROM text_filters ORDER BY first_at DESC LIMIT 1 OFFSET `, mostFilters)))
	if err != nil {
		return err
	}
	return s.deleteInSteps(ctx, "text_filters", "first_at", "end_at", max(oldestRun, tooMany)+1)
}

// nextRangeFor returns the latest part of some times in which a run may hold a text.
func (s *Store) nextRangeFor(ctx context.Context, text string, times timeRange) (timeRange, error) {
	next := timeRange{times.end, times.end}
	for next.first >= next.end {
		stretches, err := queryAll(ctx, s, scanStretch,
			fmt.Sprint(selectStretches, ` WHERE first_at < $1 AND end_at > $2 ORDER BY first_at DESC LIMIT `, filtersAtOnce), next.end, times.first)
		if len(stretches) == 0 || err != nil {
			return timeRange{times.first, next.end}, err
		}
		for _, one := range stretches {
			switch {
			case textFilter(one.filter).mayHold(text):
				next.first = one.first
			case one.end >= next.end:
				next.end = one.first
			default:
				return timeRange{one.end, next.end}, nil
			}
		}
	}
	return timeRange{max(next.first, times.first), next.end}, nil
}
