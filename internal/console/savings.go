package console

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"codemode/internal/config"
	"codemode/internal/store"
	"codemode/metrics"
)

// mostSteps is how many bars the chart has at most.
const mostSteps = 32

type savings struct {
	Period store.Period `json:"period"`
	// FlatOnly is the part of the period in which 0.1.0 counted.
	FlatOnly store.Period       `json:"flatOnly,omitzero"`
	Steps    []store.TimeTotals `json:"steps"`
	Total    metrics.Totals     `json:"total"`
}

// period reads since and until as `codemode stats` does, so that the runs, the totals and that command agree.
func (r *request) period() (period store.Period, err error) {
	for name, end := range map[string]*time.Time{"since": &period.Since, "until": &period.Until} {
		if text := r.query(name); text != "" {
			if *end, err = config.ParseTime(text); err != nil {
				return period, refuse(http.StatusBadRequest, "%s is %.40q; %v", name, text, err)
			}
		}
	}
	return period.WholeHours(), nil
}

func (c *Console) sumSavings(r *request) (any, error) {
	period, err := r.period()
	if err != nil {
		return nil, err
	}
	if err := c.app.Audit.Flush(r.Context()); err != nil {
		return nil, err
	}
	query := store.TotalsQuery{Tenant: r.query("tenant"), Since: period.Since, Until: period.Until}
	hours, err := c.app.Store.TotalsByHour(r.Context(), query)
	answer := savings{Period: period, Steps: inSteps(period, hours)}
	for _, hour := range hours {
		answer.Total.Add(hour.Totals)
	}
	if answer.Total.Tokens.FlatOnly > 0 && err == nil {
		answer.FlatOnly, err = c.app.Store.FlatOnlyPeriod(r.Context(), query)
	}
	return answer, err
}

// inSteps sums hours up in equal steps, the empty ones too. The steps count back from the period's
// end, so only the first can be short.
func inSteps(period store.Period, hours []store.TimeTotals) []store.TimeTotals {
	const day = 24 * time.Hour
	end := cmp.Or(period.Until, time.Now().Truncate(time.Hour).Add(time.Hour))
	start := period.Since
	if start.IsZero() {
		start = end.Add(-day)
		if len(hours) > 0 && hours[0].Start.Before(start) {
			start = hours[0].Start
		}
	}
	const century = 100 * 365 * day
	length := min(max(end.Sub(start), time.Hour), century)
	step := time.Hour
	for _, next := range []time.Duration{3 * time.Hour, 6 * time.Hour, day, 7 * day, 30 * day, 365 * day, century} {
		if length > mostSteps*step {
			step = next
		}
	}
	steps := make([]store.TimeTotals, (length+step-1)/step)
	for i := range steps {
		steps[i].Start = end.Add(-time.Duration(i+1) * step)
	}
	for _, hour := range hours {
		// A replica whose clock is ahead counts into the last step.
		back := int((end.Sub(hour.Start) - time.Hour) / step)
		steps[min(max(back, 0), len(steps)-1)].Add(hour.Totals)
	}
	slices.Reverse(steps)
	steps[0].Start = start
	return steps
}
