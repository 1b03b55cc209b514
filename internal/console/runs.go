package console

import (
	"errors"
	"net/http"
	"slices"
	"strings"

	"codemode/catalog/texts"
	"codemode/internal/store"
)

const (
	toolsInSummary = 3
	// longestSearch bounds each field of a search, in bytes.
	longestSearch = 1000
)

// runRow is a run as the list shows it. MoreTools counts those that Tools leaves unnamed.
type runRow struct {
	store.RunSummary
	MoreTools int `json:"moreTools,omitzero"`
}

func (r *request) historyQuery() (store.HistoryQuery, error) {
	period, err := r.period()
	query := store.HistoryQuery{
		Tenant: r.query("tenant"), Status: r.query("status"), Since: period.Since, Until: period.Until, Cursor: r.query("cursor"),
		Text: strings.TrimSpace(r.query("text")), Tool: strings.TrimSpace(r.query("tool")), User: strings.TrimSpace(r.query("user")),
	}
	if !slices.Contains([]string{"", store.StatusDone, store.StatusFailed, store.StatusUnfinished}, query.Status) {
		return query, refuse(http.StatusBadRequest, "status %.40q is none of done, failed and unfinished", query.Status)
	}
	if size := max(len(query.Text), len(query.Tool), len(query.User)); size > longestSearch {
		return query, refuse(http.StatusBadRequest, "the search has %d bytes, and the limit is %d; search for a part of it", size, longestSearch)
	}
	return query, err
}

func (c *Console) listRuns(r *request) (any, error) {
	query, err := r.historyQuery()
	if err != nil {
		return nil, err
	}
	// This process's latest runs may still be on their way to the store.
	if err := c.app.Audit.Flush(r.Context()); err != nil {
		return nil, err
	}
	page, err := c.app.Store.History(r.Context(), query)
	if errors.Is(err, store.ErrBadCursor) {
		return nil, refuse(http.StatusBadRequest, "%v", err)
	}
	rows := make([]runRow, len(page.Runs))
	for i, run := range page.Runs {
		unnamed := max(0, len(run.Tools)-toolsInSummary)
		run.Script, run.Tools = texts.Clip(run.Script, summaryLength), run.Tools[:len(run.Tools)-unnamed]
		rows[i] = runRow{run, unnamed}
	}
	return struct {
		Runs []runRow `json:"runs"`
		Next string   `json:"next"`
	}{rows, page.Next}, err
}

func (c *Console) describeRun(r *request) (any, error) {
	if err := c.app.Audit.Flush(r.Context()); err != nil {
		return nil, err
	}
	run, err := c.app.Store.HistoryRun(r.Context(), r.PathValue("id"))
	if errors.Is(err, store.ErrNotFound) {
		return nil, refuse(http.StatusNotFound, "the history has no run %.40q; it may be under way and have made no call, or be older than retention.history", r.PathValue("id"))
	}
	return struct {
		store.RunRecord
		Shortened store.Shortened `json:"shortened"`
	}{run, run.Shortened()}, err
}

func (c *Console) saveScript(r *request) (any, error) {
	var given struct{ Name string }
	if err := r.read(&given); err != nil {
		return nil, err
	}
	path, err := c.app.SaveScript(r.Context(), r.PathValue("id"), given.Name, r.actor)
	if err != nil {
		return nil, refuse(http.StatusConflict, "%v", err)
	}
	return map[string]string{"path": path}, nil
}
