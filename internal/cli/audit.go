package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"codemode/internal/config"
	"codemode/internal/store"
	"codemode/metrics"
)

func auditCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "audit [RUN]",
		Short: "Show the log of runs, calls, refusals and admin changes",
		Long: `Show the latest entries of the audit log, oldest first.
With a run's id, show that run: its script, its calls and its answer.`,
		Example: "  codemode audit --kind refusal --since 24h\n  codemode audit --user dev@example.com --tool git/push\n  codemode audit --tenant acme --limit 10000 --json",
		Args:    cobra.MaximumNArgs(1),
	}
	tenant := g.tenantFlag(cmd, "show only this tenant")
	kind := cmd.Flags().String("kind", "", "show only run, call, refusal or admin entries")
	user := cmd.Flags().String("user", "", "show only this user, given by id, name or email")
	tool := cmd.Flags().String("tool", "", "show only the calls of this tool, given as server/tool, and the decisions on them; with --kind run, the runs that called it")
	since, until := timeFlag(cmd, "since", "show from this `time`"), timeFlag(cmd, "until", "show up to this `time`")
	limit := cmd.Flags().Int("limit", 50, "how many entries to show")
	asJSON := cmd.Flags().Bool("json", false, "print a line of JSON for each entry")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *limit < 1 {
			return fmt.Errorf("--limit is %d; it must be at least 1", *limit)
		}
		if *tool != "" && !strings.Contains(*tool, "/") {
			return fmt.Errorf("--tool is %q; write it as server/tool, such as git/push", *tool)
		}
		return g.withStore(cmd, func(_ *config.Config, s *store.Store) error {
			out := cmd.OutOrStdout()
			if len(args) == 1 {
				run, err := s.HistoryRun(cmd.Context(), args[0])
				if errors.Is(err, store.ErrNotFound) {
					return fmt.Errorf("the history has no run %q: it is under way and has made no call, or is past retention.history; codemode audit lists the runs", args[0])
				} else if err != nil {
					return err
				}
				return printRun(out, &run, *asJSON)
			}
			entries, err := s.AuditLog(cmd.Context(), store.AuditQuery{
				Tenant: *tenant, Kind: *kind, User: *user, Tool: *tool, Since: *since, Until: *until, Limit: *limit,
			})
			if err != nil {
				return err
			}
			if len(entries) == *limit {
				fmt.Fprintf(cmd.ErrOrStderr(), "These are the latest %d entries. For earlier ones, raise --limit or give --until.\n", *limit)
			}
			return printAudit(out, entries, *asJSON)
		})
	}
	return cmd
}

// printAudit takes the latest entry first, and prints it last.
func printAudit(out io.Writer, entries []store.AuditEntry, asJSON bool) error {
	if asJSON {
		for _, entry := range slices.Backward(entries) {
			if err := json.NewEncoder(out).Encode(entry); err != nil {
				return err
			}
		}
		return nil
	}
	table := newTable(out)
	fmt.Fprintln(table, "TIME\tKIND\tTENANT\tACTOR\tRUN\tACTION\tSUBJECT\tDETAIL")
	for _, e := range slices.Backward(entries) {
		printCells(table, e.At.Format(time.DateTime), e.Kind, e.Tenant, shownActor(e), e.Run, e.Action, e.Subject, e.Detail)
	}
	return table.Flush()
}

// printCells writes a table's row of texts that anyone may have chosen.
func printCells(table io.Writer, cells ...string) {
	for i, cell := range cells {
		cells[i] = cmp.Or(escapeControls(cell, ""), "-")
	}
	fmt.Fprintln(table, strings.Join(cells, "\t"))
}

// shownActor puts a run's user in the place of their key or token.
func shownActor(e store.AuditEntry) string {
	user := cmp.Or(e.UserName, e.User)
	switch {
	case user == "":
		return e.Actor
	case e.Kind == store.AuditAdmin && e.Actor != user:
		return e.Actor + " for " + user
	}
	return user
}

func printRun(out io.Writer, run *store.RunRecord, asJSON bool) error {
	if asJSON {
		return json.NewEncoder(out).Encode(run)
	}
	if run.Status == store.StatusUnfinished {
		fmt.Fprintf(out, "This run has not ended: it is under way or parked, or its process was killed.\n\nScript:\n%s\n\n", escapeControls(run.Script, "\n\t"))
		return printAudit(out, store.AuditEntries(run), false)
	}
	fmt.Fprintf(out, "Took %v (CPU %v). Spent %d tokens; %s.\n\nScript:\n%s\n\nAnswer:\n%s\n\n",
		run.Duration.Round(time.Microsecond), run.CPU.Round(time.Microsecond), run.Tokens.Spent(), otherCosts(run.Tokens),
		escapeControls(run.Script, "\n\t"), escapeControls(run.Answer, "\n\t"))
	return printAudit(out, store.AuditEntries(run), false)
}

func otherCosts(tokens metrics.Tokens) string {
	if tokens.FlatOnly > 0 {
		return fmt.Sprintf("a flat list would have spent %d, and 0.1.0 did not compare with tool search", tokens.Flat())
	}
	return fmt.Sprintf("a client with tool search would have spent %d, and a flat list %d", tokens.ToolSearch(), tokens.Flat())
}
