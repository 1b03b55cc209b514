package cli

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"codemode/internal/auth"
	"codemode/internal/config"
	"codemode/internal/store"
)

func keysCommand(g *globals) *cobra.Command {
	return group("keys", "Create, list and revoke API keys", keysCreateCommand(g), keysListCommand(g), keysRevokeCommand(g))
}

func (g *globals) withKeys(cmd *cobra.Command, run func(*auth.Keys) error) error {
	return g.withStore(cmd, func(c *config.Config, s *store.Store) error {
		return run(auth.New(s, func() *config.Config { return c }).Keys)
	})
}

func keysCreateCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "create (--tenant NAME [--user NAME] [--read-only] | --admin)",
		Short:   "Create a key and print it, this once",
		Example: "  codemode keys create --tenant acme --user dev@example.com\n  codemode keys create --tenant acme --expires 90d --label ci\n  codemode keys create --admin",
		Args:    cobra.NoArgs,
	}
	tenant := g.tenantFlag(cmd, "the tenant whose agents will use the key")
	user := cmd.Flags().String("user", "", "the person whose key it is, who gets their own connections, sign-ins and stored values")
	readOnly := cmd.Flags().Bool("read-only", false, "allow only the tools that declare readOnlyHint")
	admin := cmd.Flags().Bool("admin", false, "a key for the console and /metrics, which cannot call /mcp")
	label := cmd.Flags().String("label", "", "a note on what the key is for")
	expires := cmd.Flags().String("expires", "", "how long the key works, such as 12h or 90d (default: until revoked)")
	cmd.MarkFlagsOneRequired("tenant", "admin")
	cmd.MarkFlagsMutuallyExclusive("tenant", "admin")
	cmd.MarkFlagsMutuallyExclusive("read-only", "admin")
	cmd.MarkFlagsMutuallyExclusive("user", "admin")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if cmd.Flags().Changed("user") && *user == "" {
			return errors.New("--user is empty; give a name, or leave the flag out for a key that is the tenant's own")
		}
		wanted := auth.NewKey{Tenant: *tenant, User: *user, Role: store.RoleAgent, Label: *label}
		if *admin {
			wanted.Role = store.RoleAdmin
		} else if *readOnly {
			wanted.Role = store.RoleReadOnly
		}
		if *expires != "" {
			if wanted.Lifetime, err = config.ParseDuration(*expires); err != nil {
				return fmt.Errorf("--expires: %w", err)
			}
		}
		return g.withKeys(cmd, func(keys *auth.Keys) error {
			token, key, err := keys.Create(cmd.Context(), wanted, actor())
			if err != nil {
				return err
			}
			fmt.Fprintf(cmd.ErrOrStderr(), "Created the key %s. Keep it now: only its hash is stored.\n", key.ID)
			_, err = fmt.Fprintln(cmd.OutOrStdout(), token)
			return err
		})
	}
	return cmd
}

func keysListCommand(g *globals) *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "List the keys, without their secrets",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return g.withStore(cmd, func(_ *config.Config, s *store.Store) error {
				keys, err := s.Keys(cmd.Context())
				if err != nil {
					return err
				}
				table := newTable(cmd.OutOrStdout())
				fmt.Fprintln(table, "ID\tTENANT\tROLE\tCREATED\tSTATE\tUSER\tLABEL")
				for _, key := range keys {
					fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\t%q\n", key.ID, key.Tenant, key.Role, key.Created.Format(time.DateOnly),
						keyState(key), cmp.Or(key.User, "-"), key.Label)
				}
				return table.Flush()
			})
		},
	}
}

func keyState(key store.Key) string {
	switch {
	case !key.Revoked.IsZero():
		return "revoked"
	case key.Expires.IsZero():
		return "active"
	case time.Now().After(key.Expires):
		return "expired"
	}
	return "active until " + key.Expires.Format(time.DateTime)
}

func keysRevokeCommand(g *globals) *cobra.Command {
	return &cobra.Command{
		Use:   "revoke ID",
		Short: "End a key and its runs, in every process, within a second",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return g.withKeys(cmd, func(keys *auth.Keys) error {
				key, err := keys.Revoke(cmd.Context(), args[0], actor())
				if err == nil {
					fmt.Fprintf(cmd.OutOrStdout(), "Revoked the key %s.\n", key.ID)
				}
				return err
			})
		},
	}
}
