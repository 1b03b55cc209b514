package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"codemode/internal/config"
	"codemode/internal/store"
	"codemode/metrics"
)

func statsCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "stats",
		Short: "Show the tokens saved so far, losses included",
		Long: `Compare the tokens that agents spent through codemode with what the same calls would have
cost a client with tool search, such as Claude Code, and one that lists every tool.
The totals cover every process that uses the store.`,
		Example: "  codemode stats\n  codemode stats --since 7d --tenant acme --json",
		Args:    cobra.NoArgs,
	}
	tenant := g.tenantFlag(cmd, "count only this tenant")
	since := timeFlag(cmd, "since", "count from the hour of this `time`")
	until := timeFlag(cmd, "until", "count up to the end of the hour of this `time`")
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return g.withStore(cmd, func(_ *config.Config, s *store.Store) error {
			report, err := readStats(cmd.Context(), s, store.TotalsQuery{Tenant: *tenant, Since: *since, Until: *until})
			if err != nil {
				return err
			}
			if *asJSON {
				return json.NewEncoder(cmd.OutOrStdout()).Encode(report)
			}
			return report.print(cmd.OutOrStdout())
		})
	}
	return cmd
}

type statsReport struct {
	metrics.Totals
	Saved       int64 `json:"savedVsToolSearch"`
	SavedVsFlat int64 `json:"saved"`
	// FlatOnly is the part of Period in which 0.1.0 counted.
	Period   store.Period         `json:"period"`
	FlatOnly store.Period         `json:"flatOnlyPeriod,omitzero"`
	Tenants  []store.TenantTotals `json:"tenants"`
}

func readStats(ctx context.Context, s *store.Store, query store.TotalsQuery) (statsReport, error) {
	tenants, err := s.TotalsByTenant(ctx, query)
	report := statsReport{Period: store.Period{Since: query.Since, Until: query.Until}.WholeHours(), Tenants: append([]store.TenantTotals{}, tenants...)}
	for _, t := range tenants {
		report.Add(t.Totals)
	}
	report.Saved, report.SavedVsFlat = report.Tokens.Saved(), report.Tokens.SavedVsFlat()
	if report.Tokens.FlatOnly > 0 && err == nil {
		report.FlatOnly, err = s.FlatOnlyPeriod(ctx, query)
	}
	return report, err
}

func (r statsReport) print(out io.Writer) error {
	if len(r.Tenants) == 0 {
		_, err := fmt.Fprintln(out, "No runs or searches found. They are counted as agents use codemode with this data folder or store.")
		return err
	}
	n, table, t := humanize.Comma, newTable(out), r.Tokens
	r.printHeadline(table)
	fmt.Fprintf(table, "\nPeriod\t%s\n", describePeriod(r.Period))
	fmt.Fprintf(table, "Runs\t%s (%s failed, %s cost more than with tool search)\n", n(r.Runs), n(r.Failed), n(r.ToolSearchLosses))
	fmt.Fprintf(table, "Tool calls\t%s\nSearches\t%s (%s found nothing)\n", n(r.Calls), n(r.Searches), n(r.Misses))

	fmt.Fprintf(table, "\nTOKENS (o200k_base)\t%14s\t%14s\t%14s\n", "CODEMODE", "TOOL SEARCH", "FLAT LIST")
	line := func(part string, spent, toolSearch, flat int64) {
		fmt.Fprintf(table, "%s\t%14s\t%14s\t%14s\n", part, n(spent), n(toolSearch), n(flat))
	}
	line("definitions", t.Definitions, t.ToolSearchNames, t.FlatDefinitions)
	line("search", t.Search, t.ToolSearchLoads, 0)
	line("input", t.Input, t.ToolSearchInput, t.FlatInput)
	line("output", t.Output, t.ToolSearchOutput, t.FlatOutput)
	line("total", t.Spent(), t.ToolSearch(), t.Flat())
	if t.FlatOnly > 0 {
		fmt.Fprintf(table, "of it the old way\t%14s\n", n(t.FlatOnly))
	}

	if len(r.Tenants) > 1 {
		fmt.Fprintf(table, "\nTENANT\t%14s\t%14s\t%14s\t%10s\n", "CODEMODE", "SAVED", "VS. FLAT LIST", "RUNS")
		for _, tenant := range r.Tenants {
			t := tenant.Tokens
			fmt.Fprintf(table, "%s\t%14s\t%14s\t%14s\t%10s\n", tenant.Tenant, n(t.Spent()), n(t.Saved()), n(t.SavedVsFlat()), n(tenant.Runs))
		}
	}
	fmt.Fprintln(table, "\nEach token counts once. Turns that a script spares or adds are not counted.")
	return table.Flush()
}

func (r statsReport) printHeadline(out io.Writer) {
	t := r.Tokens
	if t.Spent() > t.FlatOnly {
		fmt.Fprintln(out, compare(r.Saved, t.ToolSearch(), "a client with tool search"))
	}
	if rest := r.SavedInRuns - r.Saved; rest > 0 {
		fmt.Fprintf(out, "That counts %s tokens of searches and status checks that belong to no run.\n", humanize.Comma(rest))
	}
	fmt.Fprintln(out, compare(r.SavedVsFlat, t.Flat(), "a flat list of every tool, with no limit on results"))
	if t.FlatOnly > 0 {
		fmt.Fprintf(out, "Counted the old way, against a flat list alone: %s %s.\n",
			english.Plural(int(r.FlatOnlyRuns), "run", ""), describePeriod(r.FlatOnly))
	}
}

func compare(saved, other int64, rival string) string {
	if saved < 0 {
		return fmt.Sprintf("Spent %s tokens more than %s.", humanize.Comma(-saved), rival)
	}
	// Rounding down, so that nothing is 100% unless it is all.
	tenths := 1000 * saved / max(other, 1)
	return fmt.Sprintf("Saved %s tokens (%.1f%%) against %s.", humanize.Comma(saved), float64(tenths)/10, rival)
}

func describePeriod(period store.Period) string {
	show := func(at time.Time, open string) string {
		if at.IsZero() {
			return open
		}
		return at.Local().Format("2006-01-02 15:04")
	}
	return "from " + show(period.Since, "the start") + " to " + show(period.Until, "now")
}
