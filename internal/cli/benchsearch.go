package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"codemode/bench/search"
	"codemode/catalog"
	"codemode/catalog/meaning"
	"codemode/internal/app"
	"codemode/metrics"
)

func benchSearchCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "search QUERIES [CATALOG]...",
		Short: "Score search on your own labelled queries, beside plain BM25",
		Long: `Score search on labelled queries. QUERIES has one JSON object a line:

  {"query": "open a pull request", "relevant": ["github/create_pull_request"]}

An empty list of tools marks a request that none serves; search should then say so.
It searches the configured servers, or else the CATALOG files, which may be gzipped:

  {"servers": [{"name": "github", "tools": [MCP tool objects]}]}

No tool is called. CODEMODE_SEARCH_MODEL=off scores the ranking by words alone.`,
		Example: `  codemode bench search queries.jsonl
  codemode bench search --misses queries.jsonl catalog.json.gz`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("name a file of labelled queries; see codemode bench search --help")
			}
			return nil
		},
	}
	limit := cmd.Flags().Int("limit", 5, "how many hits of each query count")
	misses := cmd.Flags().Bool("misses", false, "also list the queries with a relevant tool that was not found")
	asJSON := cmd.Flags().Bool("json", false, "print JSON, misses included, in place of the table")
	tenant := g.tenantFlag(cmd, "search what this tenant may use")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *limit < 1 || *limit > catalog.MaxLimit {
			return fmt.Errorf("--limit is %d; give a number from 1 to %d", *limit, catalog.MaxLimit)
		}
		if len(args) > 1 && *tenant != "" {
			return errors.New("--tenant is for the configured servers: leave it out, or leave out the catalog files")
		}
		queries, err := search.LoadQueries(args[0])
		if err != nil {
			return err
		}
		return g.withCatalog(cmd, args[1:], *tenant, func(known *catalog.Catalog) error {
			if err := known.Embed(cmd.Context()); err != nil {
				fmt.Fprintf(cmd.ErrOrStderr(), "warning: search ranks by words alone: %v\n", err)
			}
			report, err := search.Run(known, queries, *limit, metrics.NewTokenizer().Count)
			if err != nil {
				return fmt.Errorf("%s: %w", args[0], err)
			}
			if *asJSON {
				return json.NewEncoder(cmd.OutOrStdout()).Encode(report)
			}
			return printSearchReport(cmd.OutOrStdout(), report, *misses)
		})
	}
	return cmd
}

// withCatalog runs on the tools of the files or, with none, on those of the configured servers.
func (g *globals) withCatalog(cmd *cobra.Command, files []string, tenant string, run func(*catalog.Catalog) error) error {
	if len(files) > 0 {
		servers, err := search.LoadCatalog(files...)
		if err != nil {
			return err
		}
		c, err := g.load()
		if err != nil {
			return err
		}
		index := &catalog.Index{}
		if model, err := app.OpenModel(c, meaning.Options{Workers: runtime.GOMAXPROCS(0)}); err == nil {
			defer model.Close()
			index.Model = model
		}
		return run(catalog.New(catalog.Source{Servers: servers, Index: index}))
	}
	return g.withApp(cmd, func(a *app.App) error {
		caller, err := a.Local(tenant)
		if err != nil {
			return err
		}
		known := a.Hub.View(caller).Catalog(cmd.Context(), time.Minute)
		for _, server := range known.Servers() {
			if server.Unavailable != "" {
				fmt.Fprintf(cmd.ErrOrStderr(), "warning: %s is left out: %s\n", server.Name, server.Unavailable)
			}
		}
		if len(known.Tools()) == 0 {
			return errors.New("there are no tools to search; name catalog files after the queries, or configure servers")
		}
		return run(known)
	})
}

func printSearchReport(out io.Writer, report search.Report, misses bool) error {
	if misses {
		for _, miss := range report.Misses {
			fmt.Fprintf(out, "%.200q\n  missing: %s\n  found:   %s\n\n", miss.Query, strings.Join(miss.Missing, ", "), strings.Join(miss.Hits, ", "))
		}
	}
	fmt.Fprintf(out, "Queries: %d, tools: %d\n\n", report.Queries, report.Tools)
	table := newTable(out)
	fmt.Fprintf(table, "\tRecall@%d\tFirst hit\tMRR@%[1]d\n", report.Limit)
	row := func(name string, s search.Scores) {
		fmt.Fprintf(table, "%s\t%.3f\t%.3f\t%.3f\n", name, s.Recall, s.First, s.MRR)
	}
	row("codemode", report.Codemode)
	row("plain BM25", report.PlainBM25)
	if err := table.Flush(); err != nil {
		return err
	}
	fmt.Fprintf(out, "\nAn answer has %.0f tokens on average.\n", report.Tokens)
	fmt.Fprintf(out, "Marked as weak although a relevant tool was found: %d of %d.\n", report.WronglyWeak, report.Queries)
	if report.Unanswerable > 0 {
		fmt.Fprintf(out, "Marked as weak among the requests that no tool serves: %d of %d.\n", report.RightlyWeak, report.Unanswerable)
	}
	return nil
}
