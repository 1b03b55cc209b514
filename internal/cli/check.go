package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"codemode/catalog/skills"
	"codemode/internal/app"
	"codemode/internal/config"
	"codemode/proxy"
)

func checkCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Validate the configuration and connect to each server",
		Long: `Read the configuration and the skills, connect to each enabled server, and say
what is wrong. It exits with 1 if anything is. It also refreshes the cached catalogs,
and embeds their tools for search.`,
		Args: cobra.NoArgs,
	}
	offline := cmd.Flags().Bool("offline", false, "check the configuration, skills, saved scripts and OpenAPI files alone, with no variables, store or servers")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *offline {
			return checkOffline(cmd, g)
		}
		return g.withApp(cmd, func(a *app.App) error { return checkAll(cmd.Context(), cmd.OutOrStdout(), a) })
	}
	return cmd
}

func checkAll(ctx context.Context, out io.Writer, a *app.App) error {
	c := a.Config()
	fmt.Fprintf(out, "Configuration: %s\nData folder:   %s\n\n", c.Path, c.DataDir)
	found := examine(ctx, out, a)
	checkModel(ctx, out, a)
	return found.conclude(out, "All is well.")
}

// examine prints how each server stands, and what else it finds.
func examine(ctx context.Context, out io.Writer, a *app.App) findings {
	c, report := a.Config(), a.Hub.Check(ctx)
	report.Problems = append(report.Problems, a.CheckScripts(ctx, report.Servers)...)
	found := findings{failed: printServers(out, report.Servers), warnings: report.Warnings, problems: report.Problems}
	for _, server := range report.Servers {
		enabled := slices.ContainsFunc(server.Tools, func(tool proxy.ToolState) bool { return !tool.Disabled })
		if !server.Disabled && failure(server) == "" && server.Listing != nil && !enabled {
			found.warnings = append(found.warnings, server.Name+" gives the agent no tools")
		}
	}
	found.add(c, a.SkillProblems())
	found.print(out, c)
	return found
}

// checkOffline checks the configuration with the files that it names. It leaves nothing behind.
func checkOffline(cmd *cobra.Command, g *globals) error {
	scratch, err := os.MkdirTemp("", "codemode-check")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	c, err := config.Load(config.Options{Path: g.places().Path, DataDir: scratch, Offline: true})
	if err != nil {
		return err
	}
	for _, path := range app.MakeOffline(c) {
		c.Notes = append(c.Notes, path+" is not on this machine, so it was not checked")
	}
	out := cmd.OutOrStdout()
	fmt.Fprintf(out, "Configuration: %s\n\n", c.Path)
	return g.open(cmd, c, app.Options{Quiet: true}, func(a *app.App) error {
		found := examine(cmd.Context(), out, a)
		return found.conclude(out, "The files have no mistakes. Their variables, and the servers marked skip, were not checked.")
	})
}

func allServers(c *config.Config) []proxy.Server {
	servers := slices.Clone(c.Proxy.Servers)
	for _, tenant := range c.TenantNames() {
		servers = append(servers, c.Proxy.Tenants[tenant].Servers...)
	}
	return servers
}

// findings are what a check has to say. Problems and failed servers fail it.
type findings struct {
	failed             int
	warnings, problems []string
}

func (f *findings) add(c *config.Config, skillProblems []skills.Problem) {
	switch hasServers := len(allServers(c)) > 0; {
	case hasServers:
		f.warnings = append(f.warnings, c.Unread...)
	case len(c.Unread) > 0:
		f.problems = append(f.problems, c.Unread...)
	default:
		f.warnings = append(f.warnings, "no servers are configured; codemode import takes over those of your MCP client")
	}
	for _, problem := range skillProblems {
		if problem.Advice {
			f.warnings = append(f.warnings, problem.String())
		} else {
			f.problems = append(f.problems, problem.String())
		}
	}
}

func (f *findings) print(out io.Writer, c *config.Config) {
	printEach(out, "note", c.Notes)
	printEach(out, "warning", f.warnings)
	printEach(out, "error", f.problems)
}

// conclude prints the verdict only if there was nothing to say.
func (f *findings) conclude(out io.Writer, verdict string) error {
	if faults := f.failed + len(f.problems); faults > 0 {
		return fmt.Errorf("found %s", english.Plural(faults, "problem", ""))
	}
	if len(f.warnings) > 0 {
		verdict = fmt.Sprintf("No errors, but %s.", english.Plural(len(f.warnings), "warning", ""))
	}
	fmt.Fprintf(out, "\n%s\n", verdict)
	return nil
}

// failure says why a server is of no use, or is empty.
func failure(server proxy.ServerState) string {
	if listing := server.Listing; server.Status.Error == "" && listing != nil && len(listing.Tools) == 0 && listing.Resources == 0 {
		return "it has no tools; check its settings, or disable it"
	}
	return server.Status.Error
}

// printServers returns how many do not work.
func printServers(out io.Writer, servers []proxy.ServerState) (failed int) {
	for _, server := range servers {
		name := server.Name
		if server.Tenant != "" && server.Tenant != proxy.DefaultTenant {
			name += " (tenant " + server.Tenant + ")"
		}
		switch {
		case server.Disabled:
			fmt.Fprintf(out, "off   %s\n", name)
		case failure(server) == app.NotChecked, failure(server) == "" && server.Listing == nil:
			fmt.Fprintf(out, "skip  %s\n", name)
		case failure(server) != "":
			failed++
			fmt.Fprintf(out, "FAIL  %s: %s\n", name, escapeControls(failure(server), "\n\t"))
			if stderr := strings.TrimSpace(server.Status.Stderr); !strings.Contains(server.Status.Error, stderr) {
				for line := range strings.Lines(escapeControls(strings.ReplaceAll(stderr, "\r\n", "\n"), "\n\t") + "\n") {
					fmt.Fprint(out, "      | ", line)
				}
			}
		default:
			fmt.Fprintf(out, "ok    %s: %s\n", name, toolCount(server.Tools))
		}
	}
	return failed
}

func toolCount(tools []proxy.ToolState) string {
	disabled := 0
	for _, tool := range tools {
		if tool.Disabled {
			disabled++
		}
	}
	text := english.Plural(len(tools)-disabled, "tool", "")
	if disabled > 0 {
		text += fmt.Sprintf(", and %d disabled", disabled)
	}
	return text
}
