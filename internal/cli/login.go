package cli

import (
	"fmt"
	"os"
	"os/exec"
	goruntime "runtime"

	"github.com/spf13/cobra"

	"codemode/internal/app"
	"codemode/internal/store"
)

func loginCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "login SERVER",
		Short: "Sign in to a server by OAuth",
		Long: `Print the URL at which to sign in, open it in the browser, and wait for the
browser to come back. The tokens are stored encrypted, and running codemode
processes pick them up by themselves.`,
		Example: `  codemode login tickets
  codemode login tickets --tenant acme`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: g.completeURLServers,
	}
	tenant := g.tenantFlag(cmd, "sign in for this tenant alone")
	noBrowser := cmd.Flags().Bool("no-browser", false, "only print the URL")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx, server := cmd.Context(), args[0]
		return g.withApp(cmd, func(a *app.App) error {
			if err := a.Hub.Login(ctx, *tenant, server, func(url string) {
				cmd.PrintErrf("To sign in to %s, open this URL:\n", server)
				fmt.Fprintln(cmd.OutOrStdout(), url)
				if !*noBrowser {
					openBrowser(url)
				}
			}); err != nil {
				return err
			}
			if err := a.Store.Audit(ctx, store.AuditEntry{Actor: actor(), Action: "server.login", Tenant: *tenant, Subject: server}); err != nil {
				return err
			}
			if err := a.Hub.Refresh(ctx, *tenant, server); err != nil {
				return fmt.Errorf("signed in, but the server does not work yet: %w", err)
			}
			cmd.PrintErrf("Signed in to %s.\n", server)
			if *tenant == "" && len(a.Config().TenantNames()) > 0 {
				cmd.PrintErrln("Unless the server is shared, that only lets codemode list its tools: each tenant signs in with --tenant.")
			}
			return nil
		})
	}
	return cmd
}

func (g *globals) completeURLServers(_ *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	if c, err := g.load(); err == nil && len(args) == 0 {
		for _, server := range c.Proxy.Servers {
			if server.URL != "" {
				names = append(names, server.Name)
			}
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// openBrowser does so for a person at a terminal. If it cannot, they still have the URL.
func openBrowser(url string) {
	if !isTerminal(os.Stdout) {
		return
	}
	opener := exec.Command("xdg-open", url)
	switch goruntime.GOOS {
	case "darwin":
		opener = exec.Command("open", url)
	case "windows":
		opener = exec.Command("rundll32", "url.dll,FileProtocolHandler", url)
	}
	if opener.Start() == nil {
		go func() { _ = opener.Wait() }()
	}
}
