package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"codemode/catalog/texts"
	"codemode/internal/app"
	"codemode/runtime"
)

func approvalsCommand(g *globals) *cobra.Command {
	return group("approvals", "Decide on the calls that wait for a person",
		approvalsListCommand(g),
		decisionCommand(g, true, "approve ID", "Allow that one call, which is made when the agent resumes its run"),
		decisionCommand(g, false, "deny ID", "Refuse the call; the script gets an error that it can catch"))
}

func approvalsListCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "Show each waiting call with its exact arguments", Args: cobra.NoArgs}
	tenant := g.tenantFlag(cmd, "show only this tenant's calls")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return g.withApp(cmd, func(a *app.App) error {
			if _, err := a.Local(*tenant); err != nil {
				return err
			}
			pending, err := a.Runtime.Approvals(cmd.Context())
			if err != nil {
				return fmt.Errorf("cannot read the approvals: %w", err)
			}
			shown := 0
			for _, approval := range pending {
				if *tenant == "" || approval.Tenant == *tenant {
					if err := printApproval(cmd, a, "Waiting", &approval); err != nil {
						return err
					}
					shown++
				}
			}
			if shown == 0 {
				fmt.Fprintln(cmd.ErrOrStderr(), "No call is waiting for approval.")
			}
			return nil
		})
	}
	return cmd
}

func decisionCommand(g *globals, approve bool, use, short string) *cobra.Command {
	return &cobra.Command{
		Use:   use,
		Short: short,
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return g.withApp(cmd, func(a *app.App) error {
				approval, err := a.Decide(cmd.Context(), args[0], approve, actor())
				switch {
				case errors.Is(err, runtime.ErrNoApproval):
					return fmt.Errorf("%q: %w; see codemode approvals list", args[0], err)
				case err != nil:
					return err
				}
				state := "Denied"
				if approve {
					state = "Approved"
				}
				return printApproval(cmd, a, state, approval)
			})
		},
	}
}

// printApproval quotes whatever a server, an identity provider or a key's maker may have named.
func printApproval(cmd *cobra.Command, a *app.App, state string, approval *runtime.Approval) error {
	asker, err := a.AskerOf(cmd.Context(), approval)
	if err != nil {
		return fmt.Errorf("cannot read the key behind %s: %w", approval.ID, err)
	}
	out := cmd.OutOrStdout()
	line := func(name, value string) { fmt.Fprintf(out, "  %-10s %s\n", name, value) }
	quoted := func(text string) string { return texts.Visible(strconv.Quote(text)) }
	fmt.Fprintf(out, "%s: %s\n", state, approval.ID)
	line("tenant", approval.Tenant)
	if approval.User != "" {
		line("user", quoted(cmp.Or(approval.UserName, approval.User)))
	}
	line("caller", quoted(approval.Caller))
	if asker.Key != "" {
		line("key", asker.Key+" "+quoted(asker.Label))
	}
	line("tool", quoted(approval.Tool))
	args, whole := approval.VisibleArgs(), true
	if isTerminal(out) {
		args, whole = app.ShortArgs(args)
	}
	line("arguments", args)
	if !whole {
		line("", "These are shortened. A pipe gets all of them, as in: codemode approvals list | less")
	}
	if approval.Code != "" {
		line("gate", approval.Code)
	}
	if approval.Reason != "" {
		line("reason", approval.Reason)
	}
	line("expires", approval.Expires.Local().Format(time.DateTime))
	if asker.Gone != "" {
		line("note", "it cannot be approved, since "+asker.Gone)
	}
	fmt.Fprintln(out)
	if state != "Waiting" && asker.Gone == "" {
		fmt.Fprintf(out, "The run goes on when its agent resumes %s.\n", approval.Run)
	}
	return nil
}
