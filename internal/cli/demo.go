package cli

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	mcpserver "github.com/mark3labs/mcp-go/server"
	"github.com/spf13/cobra"

	"codemode/internal/app"
	"codemode/internal/demo"
	"codemode/internal/demo/sim"
	"codemode/internal/server"
)

func demoCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Watch a scripted agent fix a bug on simulated servers",
		Long: `Play the fixing of a bug through six simulated MCP servers, and count the tokens.
The demo needs no configuration and no network. It works in a temporary folder,
and ignores --config and --data-dir.`,
		Example: "  codemode demo\n  codemode demo --http 127.0.0.1:8080",
		Args:    cobra.NoArgs,
	}
	address := cmd.Flags().String("http", "", "afterwards, keep serving on this loopback `address`, for a real agent and the console")
	full := cmd.Flags().Bool("full", false, "show long answers whole")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		stage, err := demo.Open(cmd.Context(), app.Options{Version: g.version, Log: cmd.ErrOrStderr(), Quiet: true})
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, stage.Close()) }()

		outliveClosedPipes()
		page := &demo.Page{Out: cmd.OutOrStdout(), Colour: showsColour(cmd.OutOrStdout()), Full: *full}
		if err := stage.Play(cmd.Context(), page); err != nil {
			return err
		}
		page.Next(*address != "")
		if *address == "" {
			return nil
		}
		stage.App.LogLevel.Set(slog.LevelInfo)
		return serveHTTP(cmd, stage.App, *address, server.Routes{MCP: true})
	}
	cmd.AddCommand(demoServerCommand(), demoResetCommand())
	return cmd
}

// stateFlag adds --state, and returns the way to open the world in it.
func stateFlag(cmd *cobra.Command) func() (*sim.World, error) {
	dir := cmd.Flags().String("state", "", "`folder` for the servers' shared state (default: codemode/demo in your cache folder)")
	return func() (*sim.World, error) {
		if *dir != "" {
			return sim.Open(*dir)
		}
		cache, err := os.UserCacheDir()
		if err != nil {
			return nil, fmt.Errorf("no standard place for the demo's state (%w); pass --state", err)
		}
		return sim.Open(filepath.Join(cache, "codemode", "demo"))
	}
}

func demoServerCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "server NAME",
		Short:   "Run one simulated server on stdio, as examples/codemode.yaml does",
		Example: "  codemode demo server git_mcp",
		Args:    cobra.ExactArgs(1),
	}
	open := stateFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		world, err := open()
		if err != nil {
			return err
		}
		var names []string
		for _, server := range world.Servers() {
			if server.Name == args[0] {
				err := mcpserver.NewStdioServer(server.MCP()).Listen(cmd.Context(), cmd.InOrStdin(), cmd.OutOrStdout())
				if cmd.Context().Err() != nil {
					return nil
				}
				return err
			}
			names = append(names, server.Name)
		}
		return fmt.Errorf("there is no demo server %q; choose from %s", args[0], strings.Join(names, ", "))
	}
	return cmd
}

func demoResetCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "reset", Short: "Take the servers of examples/codemode.yaml back to their beginning", Args: cobra.NoArgs}
	open := stateFlag(cmd)
	failing := cmd.Flags().Bool("failing", false, "make the coding agent's first fix fail the build")
	cmd.RunE = func(*cobra.Command, []string) error {
		world, err := open()
		if err != nil {
			return err
		}
		return world.Reset(sim.Scenario{FlawedFix: *failing})
	}
	return cmd
}
