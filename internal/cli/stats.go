package cli

import (
	"encoding/json"
	"fmt"
	"io"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"codemode/internal/config"
	"codemode/internal/store"
	"codemode/metrics"
)

func statsCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "stats",
		Short: "Show the tokens saved so far, losses included",
		Long: `Compare the tokens that agents spent through codemode with what the same calls
would have cost with every tool listed. The totals cover every process that uses the store.`,
		Example: "  codemode stats\n  codemode stats --since 7d --tenant acme --json",
		Args:    cobra.NoArgs,
	}
	tenant := g.tenantFlag(cmd, "count only this tenant")
	since := timeFlag(cmd, "since", "count from this `time`, to the hour")
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return g.withStore(cmd, func(_ *config.Config, s *store.Store) error {
			tenants, err := s.TotalsByTenant(cmd.Context(), store.TotalsQuery{Tenant: *tenant, Since: *since})
			if err != nil {
				return err
			}
			report := statsReport{Tenants: append([]store.TenantTotals{}, tenants...)}
			for _, t := range tenants {
				report.Add(t.Totals)
			}
			report.Saved = report.Tokens.SavedVsFlat()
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
	Saved   int64                `json:"saved"`
	Tenants []store.TenantTotals `json:"tenants"`
}

func (r statsReport) print(out io.Writer) error {
	if len(r.Tenants) == 0 {
		_, err := fmt.Fprintln(out, "No runs or searches found. They are counted as agents use codemode with this data folder or store.")
		return err
	}
	n, table := humanize.Comma, newTable(out)
	fmt.Fprintf(table, "Runs\t%s (%s failed, %s cost more than they saved)\n", n(r.Runs), n(r.Failed), n(r.FlatLosses))
	fmt.Fprintf(table, "Tool calls\t%s\nSearches\t%s (%s found nothing)\n", n(r.Calls), n(r.Searches), n(r.Misses))

	fmt.Fprintf(table, "\nTOKENS\t%14s\t%14s\n", "FLAT LIST", "CODEMODE")
	line := func(part string, flat, spent int64) { fmt.Fprintf(table, "%s\t%14s\t%14s\n", part, n(flat), n(spent)) }
	line("definitions", r.Tokens.FlatDefinitions, r.Tokens.Definitions)
	line("search", 0, r.Tokens.Search)
	line("input", r.Tokens.FlatInput, r.Tokens.Input)
	line("output", r.Tokens.FlatOutput, r.Tokens.Output)
	line("total", r.Tokens.Flat(), r.Tokens.Spent())

	if len(r.Tenants) > 1 {
		fmt.Fprintf(table, "\nTENANT\t%14s\t%14s\t%14s\t%10s\n", "FLAT LIST", "CODEMODE", "SAVED", "RUNS")
		for _, t := range r.Tenants {
			fmt.Fprintf(table, "%s\t%14s\t%14s\t%14s\t%10s\n", t.Tenant, n(t.Tokens.Flat()), n(t.Tokens.Spent()), n(t.Tokens.SavedVsFlat()), n(t.Runs))
		}
	}
	if r.Saved > 0 {
		fmt.Fprintf(table, "\nSaved %s tokens (%.1f%%), counted with o200k_base.\n", n(r.Saved), 100*float64(r.Saved)/float64(r.Tokens.Flat()))
	} else {
		fmt.Fprintf(table, "\nSpent %s tokens more than a flat list would have, counted with o200k_base.\n", n(-r.Saved))
	}
	return table.Flush()
}
