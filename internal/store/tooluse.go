package store

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"codemode/metrics"
	"codemode/proxy"
)

// toolUseDays is how many days of use count.
const toolUseDays = 30

// ToolUse is how many of a caller's runs called a tool with success.
type ToolUse struct {
	// Tool is "server/tool".
	Tool string
	Runs int
}

// MostUsedTools ranks a caller's tools over the 30 days, in UTC, that end with the day of until.
// A run counts about a second after its end.
func (s *Store) MostUsedTools(ctx context.Context, caller proxy.Caller, until time.Time, limit int) ([]ToolUse, error) {
	tenant := cmp.Or(caller.Tenant, metrics.DefaultTenant)
	return queryAll(ctx, s, func(r row) (use ToolUse, err error) {
		err = r.Scan(&use.Tool, &use.Runs)
		return use, err
	}, `SELECT tool, CAST(sum(runs) AS BIGINT) FROM tool_use WHERE tenant = $1 AND caller = $2 AND day BETWEEN $3 AND $4
		GROUP BY tool ORDER BY 2 DESC, tool LIMIT $5`,
		storableName(tenant), storableName(caller.ID), dayOf(until.Add(-(toolUseDays-1)*day)), dayOf(until), limit)
}

// RecentCallers names those of a tenant's callers who have used a tool in the days that count.
func (s *Store) RecentCallers(ctx context.Context, tenant string) ([]string, error) {
	return queryAll(ctx, s, scanColumn[string], `SELECT DISTINCT caller FROM tool_use WHERE tenant = $1 AND day > $2 ORDER BY caller`,
		storableName(tenant), dayOf(time.Now().Add(-toolUseDays*day)))
}

const day = 24 * time.Hour

// dayOf is the start of a time's day in UTC, as it is stored.
func dayOf(t time.Time) int64 { return millis(t.Truncate(day)) }

const addToolUse = `INSERT INTO tool_use (tenant, caller, day, tool, runs) VALUES ($1, $2, $3, $4, $5)
	ON CONFLICT (tenant, caller, day, tool) DO UPDATE SET runs = tool_use.runs + excluded.runs`

type toolDay struct {
	tenant, caller, tool string
	day                  int64
}

type toolCounts map[toolDay]int64

func (counts toolCounts) add(run *RunReport) {
	for _, tool := range run.Used {
		counts[toolDay{run.Tenant, cmp.Or(run.Owner, run.Caller), tool, dayOf(timeOf(run.Ended))}]++
	}
}

// rows are sorted, since replicas that lock rows in the same order cannot deadlock.
func (counts toolCounts) rows() (rows [][]any) {
	for _, key := range slices.SortedFunc(maps.Keys(counts), func(a, b toolDay) int {
		return cmp.Or(cmp.Compare(a.tenant, b.tenant), cmp.Compare(a.caller, b.caller), cmp.Compare(a.day, b.day), cmp.Compare(a.tool, b.tool))
	}) {
		rows = append(rows, []any{storableName(key.tenant), storableName(key.caller), key.day, storableName(key.tool), counts[key]})
	}
	return rows
}
