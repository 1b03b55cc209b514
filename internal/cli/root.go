// Package cli is the command line: flags, wiring and what is printed.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"codemode/internal/footprint"
)

// errReported fails a command whose output has already said why.
var errReported = errors.New("failed")

// Main runs the command line and returns the exit code.
func Main(version string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	footprint.Tend()
	err := newRoot(version).ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	if !errors.Is(err, errReported) {
		fmt.Fprintln(os.Stderr, "codemode:", err)
	}
	return 1
}

func newRoot(version string) *cobra.Command {
	g := &globals{version: version}
	root := &cobra.Command{
		Use:   "codemode",
		Short: "Thousands of MCP tools behind two",
		Long: `codemode stands between an agent and your MCP servers and OpenAPI services.
The agent sees two tools: search finds tools and skills, and execute runs its
JavaScript, which calls them. Only what a script returns enters the context.`,
		Example: `  codemode demo      see it work, with no configuration
  codemode import    take over the servers of your MCP client
  codemode check     connect to each one
  codemode serve     what the client should start`,
		Version:       g.version,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	g.flags = root.PersistentFlags()
	g.flags.String("config", "", "configuration `file`, YAML or JSON (default: in your configuration folder)")
	g.flags.String("data-dir", "", "`folder` for the store and caches (default: in your data folder)")
	_ = root.MarkPersistentFlagDirname("data-dir")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	root.AddCommand(
		serveCommand(g),
		searchCommand(g),
		execCommand(g),
		checkCommand(g),
		consoleCommand(g),
		loginCommand(g),
		signInsCommand(g), usersCommand(g),
		statsCommand(g),
		auditCommand(g),
		importCommand(g),
		demoCommand(g),
		benchCommand(g),
		group("skills", "List, check and install skills", skillsListCommand(g), skillsLintCommand(g), skillsSyncCommand(g)),
		group("model", "Get the model that lets search rank by meaning", modelFetchCommand(g)),
		group("scripts", "Make saved scripts", scriptsSaveCommand(g)),
		keysCommand(g),
		approvalsCommand(g),
		versionCommand(g),
	)
	return root
}

// group is a command that only holds others. Unlike cobra's default, it fails on an unknown one.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.AddCommand(commands...)
	return cmd
}
