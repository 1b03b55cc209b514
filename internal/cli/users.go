package cli

import (
	"github.com/spf13/cobra"

	"codemode/internal/app"
	"codemode/proxy"
)

func usersCommand(g *globals) *cobra.Command {
	remove := &cobra.Command{
		Use:     "remove USER --tenant NAME",
		Short:   "Revoke a user's keys and sign-ins, and delete their learned types and their folders on this machine",
		Example: "  codemode users remove dev@example.com --tenant eng",
		Args:    cobra.ExactArgs(1),
	}
	tenant := g.tenantFlag(remove, "the user's tenant")
	remove.RunE = func(cmd *cobra.Command, args []string) error {
		return g.withApp(cmd, func(a *app.App) error {
			removed, err := a.RemoveUser(cmd.Context(), proxy.Owner{Tenant: *tenant, User: args[0]}, actor())
			if err == nil {
				cmd.PrintErrf("Removed %s. Keys revoked: %d. Sign-ins revoked: %d. Their folders on this machine are gone.\n", args[0], removed.Keys, removed.SignIns)
			}
			return err
		})
	}
	return group("users", "Remove a user who has left", remove)
}
