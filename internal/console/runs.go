package console

import (
	"errors"
	"net/http"
	"slices"
	"time"

	"codemode/catalog/texts"
	"codemode/internal/store"
	"codemode/metrics"
)

const toolsInSummary = 4

func (c *Console) listRuns(r *request) (any, error) {
	// This process's latest runs may still be on their way to the store.
	if err := c.app.Audit.Flush(r.Context()); err != nil {
		return nil, err
	}
	query := store.HistoryQuery{Tenant: r.query("tenant"), Status: r.query("status"), Cursor: r.query("cursor")}
	if !slices.Contains([]string{"", store.StatusDone, store.StatusFailed, store.StatusUnfinished}, query.Status) {
		return nil, refuse(http.StatusBadRequest, "status %.40q is none of done, failed and unfinished", query.Status)
	}
	page, err := c.app.Store.History(r.Context(), query)
	for i := range page.Runs {
		run := &page.Runs[i]
		run.Script = texts.Clip(run.Script, summaryLength)
		run.Tools = run.Tools[:min(len(run.Tools), toolsInSummary)]
	}
	return page, err
}

func (c *Console) describeRun(r *request) (any, error) {
	if err := c.app.Audit.Flush(r.Context()); err != nil {
		return nil, err
	}
	run, err := c.app.Store.HistoryRun(r.Context(), r.PathValue("id"))
	if errors.Is(err, store.ErrNotFound) {
		return nil, refuse(http.StatusNotFound, "the history has no run %.40q; it may be under way and have made no call, or be older than retention.history", r.PathValue("id"))
	}
	return run, err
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

// sumSavings returns the totals of each step of a period, the empty steps too.
func (c *Console) sumSavings(r *request) (any, error) {
	const day = 24 * time.Hour
	period, known := map[string]struct{ length, step time.Duration }{
		"day": {day, time.Hour}, "week": {7 * day, 6 * time.Hour}, "month": {30 * day, day},
	}[r.query("period")]
	if !known {
		return nil, refuse(http.StatusBadRequest, "period %.40q is none of day, week and month", r.query("period"))
	}
	if err := c.app.Audit.Flush(r.Context()); err != nil {
		return nil, err
	}
	since := time.Now().Truncate(period.step).Add(period.step - period.length)
	found, err := c.app.Store.TotalsOverTime(r.Context(), store.TotalsQuery{Tenant: r.query("tenant"), Since: since}, period.step)
	steps := make([]store.TimeTotals, period.length/period.step)
	for i := range steps {
		steps[i].Start = since.Add(time.Duration(i) * period.step)
	}
	var total metrics.Totals
	for _, step := range found {
		// A replica whose clock is ahead counts into the last step.
		steps[min(int(step.Start.Sub(since)/period.step), len(steps)-1)].Add(step.Totals)
		total.Add(step.Totals)
	}
	return map[string]any{"steps": steps, "total": total}, err
}
