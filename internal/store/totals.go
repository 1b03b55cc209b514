package store

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"codemode/metrics"
)

// totalColumns are in the order of totalFields.
const totalColumns = "runs, failed, losses, calls, searches, misses, " +
	"definitions, search, input, output, flat_definitions, flat_input, flat_output"

func totalFields(t *metrics.Totals) []any {
	n := &t.Tokens
	return []any{&t.Runs, &t.Failed, &t.Losses, &t.Calls, &t.Searches, &t.Misses,
		&n.Definitions, &n.Search, &n.Input, &n.Output, &n.FlatDefinitions, &n.FlatInput, &n.FlatOutput}
}

// eachTotalColumn lists a format filled with each column's name and its parameter's number.
func eachTotalColumn(format string) string {
	columns := strings.Split(totalColumns, ", ")
	for i, name := range columns {
		columns[i] = fmt.Sprintf(format, name, i+3)
	}
	return strings.Join(columns, ", ")
}

func addTotals(ctx context.Context, tx *sql.Tx, totals map[metrics.Period]*metrics.Totals) error {
	upsert, err := tx.PrepareContext(ctx, `INSERT INTO totals (tenant, hour, `+totalColumns+`)
		VALUES ($1, $2, `+eachTotalColumn("$%[2]d")+`)
		ON CONFLICT (hour, tenant) DO UPDATE SET `+eachTotalColumn("%[1]s = totals.%[1]s + excluded.%[1]s"))
	if err != nil {
		return err
	}
	defer upsert.Close()
	// Replicas that lock rows in the same order cannot deadlock.
	for _, period := range slices.SortedFunc(maps.Keys(totals), func(a, b metrics.Period) int {
		return cmp.Or(cmp.Compare(a.Hour, b.Hour), cmp.Compare(a.Tenant, b.Tenant))
	}) {
		if _, err := upsert.ExecContext(ctx, append([]any{period.Tenant, period.Hour}, totalFields(totals[period])...)...); err != nil {
			return err
		}
	}
	return nil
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
	return queryAll(ctx, s, scan, `SELECT `+group+`, `+eachTotalColumn("CAST(sum(%[1]s) AS BIGINT)")+` FROM totals
		WHERE hour >= $1 AND `+tenantIs("$2", query.Tenant)+` GROUP BY 1 ORDER BY 1`,
		millis(query.Since.Truncate(time.Hour)), storable(query.Tenant))
}
