package cli

import (
	"log/slog"

	"github.com/spf13/cobra"

	"codemode/internal/app"
	"codemode/internal/console"
	"codemode/internal/server"
)

func consoleCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "console",
		Short: "Serve the web console beside codemode processes on stdio",
		Long: `Serve the console, without /mcp, and print a link that signs in once. Its switches
reach every codemode process on the same data folder within a second. Servers whose
tools are cached are not started until you connect to one or try a tool.`,
		Example: "  codemode console\n  codemode console --http 8090",
		Args:    cobra.NoArgs,
	}
	address := cmd.Flags().String("http", "127.0.0.1:0", "listen on this `address`; port 0 picks a free one")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		c, err := g.load()
		if err != nil {
			return err
		}
		return g.open(cmd, c, app.Options{TrustCache: true}, func(a *app.App) error {
			a.Follow()
			return serveHTTP(cmd, a, *address, server.Routes{})
		})
	}
	return cmd
}

// openConsole returns the console for a listener, and tells the person how to get in.
func openConsole(cmd *cobra.Command, a *app.App, url string, beside bool) (*console.Console, error) {
	page := console.New(a, console.Options{URL: url, Beside: beside, ShowLink: func(link string) {
		// Whatever logLevel says, since there is no other way in.
		if a.Config().LogFormat == "json" {
			slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), nil)).Info("sign in to the console; the link works once, for ten minutes", "url", link)
		} else {
			cmd.PrintErrf("\nSign in to the console. The link works once, for ten minutes:\n  %s\n\n", link)
		}
	}})
	if a.Config().HasTenants() {
		a.Logger.Info("serving the console; an admin key signs in", "url", url+"/")
	}
	return page, page.OfferLink(cmd.Context())
}
