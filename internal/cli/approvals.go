package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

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
					printApproval(cmd.OutOrStdout(), "Waiting", &approval)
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
				approval, err := a.Runtime.Decide(cmd.Context(), args[0], approve, actor())
				switch {
				case errors.Is(err, runtime.ErrNoApproval):
					return fmt.Errorf("%q: %w; see codemode approvals list", args[0], err)
				case err != nil:
					return err
				case approve:
					printApproval(cmd.OutOrStdout(), "Approved", approval)
				default:
					printApproval(cmd.OutOrStdout(), "Denied", approval)
				}
				fmt.Fprintf(cmd.OutOrStdout(), "The run goes on when its agent resumes %s.\n", approval.Run)
				return nil
			})
		},
	}
}

// printApproval quotes whatever a server or an identity provider may have named.
func printApproval(out io.Writer, state string, approval *runtime.Approval) {
	fmt.Fprintf(out, "%s: %s\n  tenant     %s\n", state, approval.ID, approval.Tenant)
	if approval.User != "" {
		fmt.Fprintf(out, "  user       %q\n", cmp.Or(approval.UserName, approval.User))
	}
	fmt.Fprintf(out, "  caller     %q\n  tool       %q\n  arguments  %s\n", approval.Caller, approval.Tool, approval.VisibleArgs())
	if approval.Code != "" || approval.Reason != "" {
		fmt.Fprintf(out, "  gate       %s %s\n", approval.Code, approval.Reason)
	}
	fmt.Fprintf(out, "  expires    %s\n\n", approval.Expires.Local().Format(time.DateTime))
}
