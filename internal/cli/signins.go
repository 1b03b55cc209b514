package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"codemode/internal/app"
	"codemode/proxy"
)

func signInsCommand(g *globals) *cobra.Command {
	return group("signins", "List and revoke the OAuth sign-ins to servers", signInsListCommand(g), signInsRevokeCommand(g))
}

// signInFilter selects sign-ins. An empty field matches all.
type signInFilter struct{ id, tenant, user, server *string }

func (g *globals) signInFlags(cmd *cobra.Command) signInFilter {
	return signInFilter{
		id:     new(""),
		tenant: g.tenantFlag(cmd, "only those of this tenant and its users"),
		user:   cmd.Flags().String("user", "", "only those of the user with this id"),
		server: cmd.Flags().String("server", "", "only those to this server"),
	}
}

func (f signInFilter) matches(s proxy.SignIn) bool {
	return cmp.Or(*f.id, s.ID) == s.ID && cmp.Or(*f.tenant, s.Tenant) == s.Tenant &&
		cmp.Or(*f.user, s.User) == s.User && cmp.Or(*f.server, s.Server) == s.Server
}

func signInsListCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "Show who is signed in to which server, without their tokens", Args: cobra.NoArgs}
	filter := g.signInFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return g.withApp(cmd, func(a *app.App) error {
			all, err := a.Hub.SignIns(cmd.Context())
			if err != nil {
				return err
			}
			return printSignIns(cmd.OutOrStdout(), slices.DeleteFunc(all, func(s proxy.SignIn) bool { return !filter.matches(s) }))
		})
	}
	return cmd
}

func signInsRevokeCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "revoke (ID | --user ID | --server NAME)",
		Short:   "End sign-ins, in every process, within ten seconds",
		Example: "  codemode signins revoke --tenant acme --user dev@example.com\n  codemode signins revoke --server tickets",
		Args:    cobra.MaximumNArgs(1),
	}
	filter := g.signInFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		*filter.id = strings.Join(args, "")
		if *filter.id+*filter.user+*filter.server == "" {
			return errors.New("say which sign-ins to revoke, with an id from codemode signins list, --user or --server")
		}
		return g.withApp(cmd, func(a *app.App) error {
			revoked, err := a.RevokeSignIns(cmd.Context(), actor(), filter.matches)
			if len(revoked) == 0 {
				return cmp.Or(err, errors.New("no sign-in matches; codemode signins list shows them"))
			}
			cmd.PrintErrln("Revoked:")
			return errors.Join(err, printSignIns(cmd.OutOrStdout(), revoked))
		})
	}
	return cmd
}

func printSignIns(out io.Writer, signIns []proxy.SignIn) error {
	table := newTable(out)
	fmt.Fprintln(table, "ID\tTENANT\tUSER\tSERVER\tSINCE\tISSUER\tSCOPES\tENDED")
	for _, s := range signIns {
		var since string
		if !s.Since.IsZero() {
			since = s.Since.Local().Format(time.DateTime)
		}
		printCells(table, s.ID, s.Tenant, s.User, cmp.Or(s.Server, "(removed)"), since, s.Issuer, strings.Join(s.Scopes, " "), s.Ended)
	}
	return table.Flush()
}
