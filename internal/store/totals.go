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
	tokenColumns = "definitions, search, input, output, flat_definitions, flat_input, flat_output"
	totalColumns = "runs, failed, losses, calls, searches, misses, " + tokenColumns
)

func tokenFields(n *metrics.Tokens) []any {
	return []any{&n.Definitions, &n.Search, &n.Input, &n.Output, &n.FlatDefinitions, &n.FlatInput, &n.FlatOutput}
}

func totalFields(t *metrics.Totals) []any {
	return append([]any{&t.Runs, &t.Failed, &t.FlatLosses, &t.Calls, &t.Searches, &t.Misses}, tokenFields(&t.Tokens)...)
}

// eachColumn lists a format filled with the name of each column.
func eachColumn(columns, format string) string {
	names := strings.Split(columns, ", ")
	for i, name := range names {
		names[i] = fmt.Sprintf(format, name)
	}
	return strings.Join(names, ", ")
}

var addTotals = `INSERT INTO totals (tenant, hour, ` + totalColumns + `) VALUES (` + parameters(1, 15) + `)
	ON CONFLICT (hour, tenant) DO UPDATE SET ` + eachColumn(totalColumns, "%[1]s = totals.%[1]s + excluded.%[1]s")

// period is an hour of one tenant.
type period struct {
	tenant string
	hour   int64
}

// TotalsByPeriod are to be added to the stored totals.
type TotalsByPeriod map[period]metrics.Totals

// Add counts something that a tenant did at some time.
func (t TotalsByPeriod) Add(tenant string, at time.Time, more metrics.Totals) {
	key := period{tenant, millis(at.Truncate(time.Hour))}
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
	for _, key := range slices.SortedFunc(maps.Keys(t), func(a, b period) int {
		return cmp.Or(cmp.Compare(a.hour, b.hour), cmp.Compare(a.tenant, b.tenant))
	}) {
		rows = append(rows, append([]any{storableName(key.tenant), key.hour}, totalFields(new(t[key]))...))
	}
	return rows
}

// TotalsQuery selects totals. Every field is optional. Since is rounded down to the hour.
type TotalsQuery struct {
	Tenant string
	Since  time.Time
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

// TotalsOverTime sums up steps of whole hours, counted in UTC, oldest first. It leaves out empty steps.
func (s *Store) TotalsOverTime(ctx context.Context, query TotalsQuery, step time.Duration) ([]TimeTotals, error) {
	group := fmt.Sprintf("hour - hour %% %d", max(step.Truncate(time.Hour), time.Hour).Milliseconds())
	return sumTotals(ctx, s, query, group, func(r row) (t TimeTotals, err error) {
		var start int64
		err = r.Scan(append([]any{&start}, totalFields(&t.Totals)...)...)
		t.Start = timeOf(start)
		return t, err
	})
}

func sumTotals[T any](ctx context.Context, s *Store, query TotalsQuery, group string, scan func(row) (T, error)) ([]T, error) {
	var where conditions
	where.equal("tenant", query.Tenant)
	where.between("hour", query.Since.Truncate(time.Hour), time.Time{})
	sums := eachColumn(totalColumns, "CAST(sum(%s) AS BIGINT)")
	return queryAll(ctx, s, scan, `SELECT `+group+`, `+sums+` FROM totals`+where.String()+` GROUP BY 1 ORDER BY 1`, where.args...)
}
