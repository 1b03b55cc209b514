package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"codemode/internal/app"
	"codemode/internal/server"
)

func serveCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve search and execute over MCP",
		Long: `Serve MCP on standard input and output, which is how a client starts codemode.
With --http, serve /mcp, /metrics, /healthz, /readyz and the console instead.
Edits to the configuration and the skills take effect without a restart.`,
		Example: "  codemode serve\n  codemode serve --http 127.0.0.1:8080",
		Args:    cobra.NoArgs,
	}
	address := cmd.Flags().String("http", "", "listen on this `address`; loopback only, unless the configuration has tenants")
	tenant := g.tenantFlag(cmd, "on stdio, serve what this tenant may use")
	importDesktop := cmd.Flags().Bool("import-desktop", false, "if there is no configuration yet, first make one from the servers of Claude Desktop")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		outliveClosedPipes()
		if *importDesktop {
			g.importDesktop(readable{cmd.ErrOrStderr()})
		}
		c, err := g.load()
		if err != nil {
			return err
		}
		if *address != "" {
			if *tenant != "" {
				return errors.New("--tenant is for stdio; on HTTP each request's key names its tenant")
			}
			return g.open(cmd, c, app.Options{}, func(a *app.App) error {
				a.Follow()
				return serveHTTP(cmd, a, *address, server.Routes{MCP: true})
			})
		}
		if err := app.CheckParents(c); err != nil {
			return err
		}
		roots := server.NewRoots()
		return g.open(cmd, c, app.Options{Roots: roots.Get}, func(a *app.App) error {
			caller, err := a.Local(*tenant)
			if err != nil {
				return err
			}
			a.Follow()
			return server.New(a).ServeStdio(cmd.Context(), caller, roots, cmd.InOrStdin(), cmd.OutOrStdout())
		})
	}
	return cmd
}

// serveHTTP serves the routes, and the console with them.
func serveHTTP(cmd *cobra.Command, a *app.App, address string, routes server.Routes) error {
	s := server.New(a)
	listener, err := s.Listen(address)
	if err != nil {
		return err
	}
	if routes.MCP {
		a.Logger.Info("serving MCP", "url", listener.URL+"/mcp")
	}
	if routes.Console, err = openConsole(cmd, a, listener.URL, !routes.MCP); err != nil {
		return err
	}
	return s.Serve(cmd.Context(), listener, routes)
}
