package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"codemode/metrics"
)

// ErrBadCursor says that a query's cursor did not come from a page.
var ErrBadCursor = errors.New("the cursor is not from a page of runs")

// HistoryQuery selects runs. Every field is optional.
type HistoryQuery struct {
	Tenant string
	Status string
	// Tool is server/tool, a tool's or a server's name, or a part of one.
	Tool string
	// User is a user's id or name, or else a part of one or of a caller.
	User string
	// Text is a run's id or the start of one. Any other text is looked for, in either letter case, in
	// a run's script, answer and error, and in its calls' tools, arguments and errors.
	Text string
	// Since is included, and Until is not. A run's whole id finds it at any time.
	Since, Until time.Time
	// Cursor is the Next of the page before.
	Cursor string
	Limit  int
}

// HistoryPage holds runs, the latest first. A search may give a short or empty page that is not the last.
type HistoryPage struct {
	Runs []RunSummary `json:"runs"`
	// Next is empty on the last page. Otherwise it is TIME.ID, and the next page has the runs that sort below that.
	Next string `json:"next"`
}

// RunSummary is a run without its answer and its calls.
type RunSummary struct {
	RunRecord
	CallCount int `json:"callCount"`
	// Unanswered calls were sent, and their outcome is not known.
	FailedCalls     int `json:"failedCalls,omitzero"`
	RefusedCalls    int `json:"refusedCalls,omitzero"`
	UnansweredCalls int `json:"unansweredCalls,omitzero"`
	// Tools are those that the run called: first any that the query asked for, then in the order of their first calls.
	Tools []string `json:"tools,omitempty"`
}

// History returns a page of runs.
func (s *Store) History(ctx context.Context, query HistoryQuery) (HistoryPage, error) {
	page := HistoryPage{Runs: []RunSummary{}}
	search, err := s.planSearch(ctx, query)
	if err != nil || search.hopeless {
		return page, err
	}
	where := &search.where
	times, err := where.addRange(query)
	if err == nil && search.scans {
		page.Next, err = s.narrowToWindow(ctx, &times, query)
	}
	if err != nil {
		return page, err
	}
	where.within(times)
	limit := pageSize(query.Limit)
	runs, err := queryAll(ctx, s, func(r row) (run RunSummary, err error) {
		err = r.Scan(run.fields()...)
		return run, err
	}, fmt.Sprint(`SELECT `, runColumns, ` FROM `, search.from, where.String(), ` ORDER BY `, search.time, ` DESC, id DESC LIMIT `, limit+1), where.args...)
	if err != nil || len(runs) == 0 {
		return page, err
	}
	page.Runs = runs[:min(len(runs), limit)]
	if len(runs) > limit {
		page.Next = fmt.Sprintf("%d.%s", runs[limit-1].Ended, runs[limit-1].ID)
	}
	return page, s.summariseCalls(ctx, page.Runs, search.tools)
}

// timeRange holds the times from first on, and before end.
type timeRange struct{ first, end int64 }

func (c *conditions) within(times timeRange) { c.add("at >= ? AND at < ?", times.first, times.end) }

// addRange adds a query's tenant and cursor. It returns the times apart, so that they can be narrowed:
// of several bounds, SQLite may take the wider one to its index.
func (c *conditions) addRange(query HistoryQuery) (timeRange, error) {
	c.equal("tenant", query.Tenant)
	times := timeRange{0, math.MaxInt64}
	if !wholeID.MatchString(query.Text) {
		times = timeRange{millis(query.Since), cmp.Or(millis(query.Until), times.end)}
	}
	if query.Cursor == "" {
		return times, nil
	}
	digits, id, _ := strings.Cut(query.Cursor, ".")
	at, err := strconv.ParseInt(digits, 10, 63)
	if err != nil {
		return times, ErrBadCursor
	}
	if id != "" {
		c.add("(at + 0 < ? OR id < ?)", at, storable(id))
		at++
	}
	times.end = min(times.end, at)
	return times, nil
}

func (s *Store) scanWindow() int { return cmp.Or(s.options.ScanWindow, 25_000) }

// narrowToWindow narrows times to what one page may scan. It returns the cursor of the runs that are
// left, or nothing if there are none.
func (s *Store) narrowToWindow(ctx context.Context, times *timeRange, query HistoryQuery) (next string, err error) {
	since := times.first
	if query.Text != "" {
		if *times, err = s.nextRangeFor(ctx, storable(query.Text), *times); err != nil {
			return "", err
		}
	}
	var window conditions
	window.equal("tenant", query.Tenant)
	window.within(*times)
	oldest, err := orNil(queryOne(ctx, s, scanColumn[int64],
		fmt.Sprint(`SELECT at FROM runs`, window.String(), ` ORDER BY at DESC LIMIT 1 OFFSET `, s.scanWindow()), window.args...))
	if times.first = max(times.first, oldest); times.first > since {
		next = fmt.Sprint(times.first, ".")
	}
	return next, err
}

func (s *Store) summariseCalls(ctx context.Context, runs []RunSummary, wanted []string) error {
	type alike struct {
		run, tool string
		outcome   metrics.Outcome
		hasError  bool
		count     int
	}
	ids := make([]string, len(runs))
	for i := range runs {
		ids[i] = runs[i].ID
	}
	var where conditions
	where.add("run IN " + where.list(ids))
	groups, err := queryAll(ctx, s, func(r row) (group alike, err error) {
		err = r.Scan(&group.run, &group.tool, &group.outcome, &group.hasError, &group.count)
		return group, err
	}, `SELECT run, tool, outcome, error <> '', count(*) FROM calls`+where.String()+` GROUP BY 1, 2, 3, 4 ORDER BY min(number)`, where.args...)
	for _, group := range groups {
		run := &runs[slices.Index(ids, group.run)]
		run.CallCount += group.count
		switch group.outcome {
		case metrics.OutcomeError, metrics.OutcomeInvalid:
			run.FailedCalls += group.count
		case metrics.OutcomeNotSent:
			// Without an error, the call waits for approval or its run ended first.
			if group.hasError {
				run.FailedCalls += group.count
			}
		case metrics.OutcomeRefused:
			run.RefusedCalls += group.count
		case metrics.OutcomeUnknown:
			run.UnansweredCalls += group.count
		}
		switch {
		case group.tool == "" || slices.Contains(run.Tools, group.tool):
		case slices.Contains(wanted, group.tool):
			run.Tools = slices.Insert(run.Tools, 0, group.tool)
		default:
			run.Tools = append(run.Tools, group.tool)
		}
	}
	return err
}
