package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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
	if err := where.inRange(query); err != nil {
		return page, err
	}
	if search.scans {
		oldest, err := s.windowStart(ctx, query)
		if err == nil {
			where.add("at >= ?", oldest)
			page.Next = fmt.Sprint(oldest, ".")
		} else if !errors.Is(err, ErrNotFound) {
			return page, err
		}
	}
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

// inRange adds the part of a query that the indexes by time and by tenant answer.
func (c *conditions) inRange(query HistoryQuery) error {
	c.equal("tenant", query.Tenant)
	if !wholeID.MatchString(query.Text) {
		c.between("at", query.Since, query.Until)
	}
	if query.Cursor == "" {
		return nil
	}
	digits, id, _ := strings.Cut(query.Cursor, ".")
	at, err := strconv.ParseInt(digits, 10, 64)
	if err != nil {
		return ErrBadCursor
	}
	c.add("at <= ? AND (at < ? OR id < ?)", at, at, storable(id))
	return nil
}

func (s *Store) scanWindow() int { return cmp.Or(s.options.ScanWindow, 25_000) }

// windowStart returns the time of the oldest run that a page may scan, or ErrNotFound if it may scan all that are left.
func (s *Store) windowStart(ctx context.Context, query HistoryQuery) (int64, error) {
	var where conditions
	where.equal("tenant", query.Tenant)
	where.between("at", query.Since, query.Until)
	if digits, _, found := strings.Cut(query.Cursor, "."); found {
		// Without the id, the index alone answers this. inRange has checked the cursor.
		at, _ := strconv.ParseInt(digits, 10, 64)
		where.add("at < ?", at)
	}
	return queryOne(ctx, s, scanColumn[int64], fmt.Sprint(`SELECT at FROM runs`, where.String(), ` ORDER BY at DESC LIMIT 1 OFFSET `, s.scanWindow()), where.args...)
}

func (s *Store) summariseCalls(ctx context.Context, runs []RunSummary, wanted []string) error {
	type alike struct {
		run, tool string
		outcome   metrics.Outcome
		count     int
	}
	ids := make([]string, len(runs))
	for i := range runs {
		ids[i] = runs[i].ID
	}
	var where conditions
	where.add("run IN " + where.list(ids))
	groups, err := queryAll(ctx, s, func(r row) (group alike, err error) {
		err = r.Scan(&group.run, &group.tool, &group.outcome, &group.count)
		return group, err
	}, `SELECT run, tool, outcome, count(*) FROM calls`+where.String()+` GROUP BY run, tool, outcome ORDER BY min(number)`, where.args...)
	for _, group := range groups {
		run := &runs[slices.Index(ids, group.run)]
		run.CallCount += group.count
		switch group.outcome {
		case metrics.OutcomeError, metrics.OutcomeInvalid:
			run.FailedCalls += group.count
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
