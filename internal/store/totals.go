package store

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"codemode/metrics"
)

// The columns are in the order of tokenFields and totalFields.
const (
	tokenColumns = "definitions, search, input, output, " +
		"tool_search_names, tool_search_loads, tool_search_input, tool_search_output, flat_definitions, flat_input, flat_output, flat_only"
	totalColumns = "runs, failed, losses, tool_search_losses, flat_only_runs, saved_in_runs, calls, searches, misses, " + tokenColumns
)

func tokenFields(n *metrics.Tokens) []any {
	return []any{&n.Definitions, &n.Search, &n.Input, &n.Output,
		&n.ToolSearchNames, &n.ToolSearchLoads, &n.ToolSearchInput, &n.ToolSearchOutput, &n.FlatDefinitions, &n.FlatInput, &n.FlatOutput, &n.FlatOnly}
}

func totalFields(t *metrics.Totals) []any {
	return append([]any{&t.Runs, &t.Failed, &t.FlatLosses, &t.ToolSearchLosses, &t.FlatOnlyRuns, &t.SavedInRuns, &t.Calls, &t.Searches, &t.Misses},
		tokenFields(&t.Tokens)...)
}

// eachColumn lists a format filled with the name of each column.
func eachColumn(columns, format string) string {
	names := strings.Split(columns, ", ")
	for i, name := range names {
		names[i] = fmt.Sprintf(format, name)
	}
	return strings.Join(names, ", ")
}

var addTotals = `INSERT INTO totals (tenant, hour, ` + totalColumns + `) VALUES (` + parameters(1, 23) + `)
	ON CONFLICT (hour, tenant) DO UPDATE SET ` + eachColumn(totalColumns, "%[1]s = totals.%[1]s + excluded.%[1]s")

// tenantHour is an hour of one tenant.
type tenantHour struct {
	tenant string
	hour   int64
}

// TotalsByPeriod are to be added to the stored totals.
type TotalsByPeriod map[tenantHour]metrics.Totals

// Add counts something that a tenant did at some time.
func (t TotalsByPeriod) Add(tenant string, at time.Time, more metrics.Totals) {
	key := tenantHour{tenant, millis(at.Truncate(time.Hour))}
	more.Add(t[key])
	t[key] = more
}

// AddAll adds all of others.
func (t TotalsByPeriod) AddAll(others TotalsByPeriod) {
	for key, more := range others {
		t.Add(key.tenant, timeOf(key.hour), more)
	}
}

// rows are sorted, since replicas that lock rows in the same order cannot deadlock.
func (t TotalsByPeriod) rows() (rows [][]any) {
	for _, key := range slices.SortedFunc(maps.Keys(t), func(a, b tenantHour) int {
		return cmp.Or(cmp.Compare(a.hour, b.hour), cmp.Compare(a.tenant, b.tenant))
	}) {
		rows = append(rows, append([]any{storableName(key.tenant), key.hour}, totalFields(new(t[key]))...))
	}
	return rows
}

// Period is the time from Since up to Until. Either may be zero, which leaves that end open.
type Period struct {
	Since time.Time `json:"since,omitzero"`
	Until time.Time `json:"until,omitzero"`
}

// WholeHours widens a period to the hours by which totals are kept.
func (p Period) WholeHours() Period {
	return Period{p.Since.Truncate(time.Hour), p.Until.Add(time.Hour - 1).Truncate(time.Hour)}
}

// TotalsQuery selects the totals of the whole hours that a period touches. Every field is optional.
type TotalsQuery struct {
	Tenant       string
	Since, Until time.Time
}

func (q TotalsQuery) conditions() (where conditions) {
	hours := Period{q.Since, q.Until}.WholeHours()
	where.equal("tenant", q.Tenant)
	where.between("hour", hours.Since, hours.Until)
	return where
}

// TenantTotals are all the selected totals of one tenant.
type TenantTotals struct {
	Tenant string `json:"tenant"`
	metrics.Totals
}

// TimeTotals are the totals of one step of time.
type TimeTotals struct {
	Start time.Time `json:"start"`
	metrics.Totals
}

// TotalsByTenant sums up each tenant's work. Totals outlive the history.
func (s *Store) TotalsByTenant(ctx context.Context, query TotalsQuery) ([]TenantTotals, error) {
	return sumTotals(ctx, s, query, "tenant", func(r row) (t TenantTotals, err error) {
		err = r.Scan(append([]any{&t.Tenant}, totalFields(&t.Totals)...)...)
		return t, err
	})
}

// TotalsByHour sums up each hour, oldest first. It leaves out empty hours.
func (s *Store) TotalsByHour(ctx context.Context, query TotalsQuery) ([]TimeTotals, error) {
	return sumTotals(ctx, s, query, "hour", func(r row) (t TimeTotals, err error) {
		var start int64
		err = r.Scan(append([]any{&start}, totalFields(&t.Totals)...)...)
		t.Start = timeOf(start)
		return t, err
	})
}

func sumTotals[T any](ctx context.Context, s *Store, query TotalsQuery, group string, scan func(row) (T, error)) ([]T, error) {
	where := query.conditions()
	sums := eachColumn(totalColumns, "CAST(sum(%s) AS BIGINT)")
	return queryAll(ctx, s, scan, `SELECT `+group+`, `+sums+` FROM totals`+where.String()+` GROUP BY 1 ORDER BY 1`, where.args...)
}

// FlatOnlyPeriod returns the selected hours in which 0.1.0 counted, or the zero Period if there are none.
func (s *Store) FlatOnlyPeriod(ctx context.Context, query TotalsQuery) (Period, error) {
	where := query.conditions()
	where.add("flat_only > 0")
	return queryOne(ctx, s, func(r row) (Period, error) {
		var since, until int64
		err := r.Scan(&since, &until)
		return Period{timeOf(since), timeOf(until)}, err
	}, fmt.Sprint(`SELECT COALESCE(min(hour), 0), COALESCE(max(hour) + `, time.Hour.Milliseconds(), `, 0) FROM totals`, where.String()), where.args...)
}
