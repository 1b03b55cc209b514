package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"codemode/internal/app"
	"codemode/proxy"
)

func checkCommand(g *globals) *cobra.Command {
	return &cobra.Command{
		Use:   "check",
		Short: "Validate the configuration and connect to each server",
		Long: `Read the configuration and the skills, connect to each enabled server, and say
what is wrong. It exits with 1 if anything is. It also refreshes the cached catalogs,
and embeds their tools for search.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return g.withApp(cmd, func(a *app.App) error {
				out := cmd.OutOrStdout()
				fmt.Fprintf(out, "Configuration: %s\nData folder:   %s\n\n", a.Config().Path, a.Config().DataDir)
				report := a.Hub.Check(cmd.Context())
				faults := printServers(out, report.Servers) + len(report.Problems) + len(a.SkillProblems())
				printEach(out, "note", a.Config().Notes)
				printEach(out, "warning", report.Warnings)
				printEach(out, "error", report.Problems)
				printEach(out, "error", a.SkillProblems())
				checkModel(cmd.Context(), out, a)
				if faults > 0 {
					return fmt.Errorf("found %s", english.Plural(faults, "problem", ""))
				}
				fmt.Fprintln(out, "\nAll is well.")
				return nil
			})
		},
	}
}

// printServers returns how many do not work.
func printServers(out io.Writer, servers []proxy.ServerState) (failed int) {
	if len(servers) == 0 {
		fmt.Fprintln(out, "No servers are configured. codemode import takes over those of your MCP client.")
	}
	for _, server := range servers {
		name := server.Name
		if server.Tenant != "" && server.Tenant != proxy.DefaultTenant {
			name += " (tenant " + server.Tenant + ")"
		}
		switch {
		case server.Disabled:
			fmt.Fprintf(out, "off   %s\n", name)
		case server.Status.Error != "":
			failed++
			fmt.Fprintf(out, "FAIL  %s: %s\n", name, server.Status.Error)
			if stderr := strings.TrimSpace(server.Status.Stderr); !strings.Contains(server.Status.Error, stderr) {
				for line := range strings.Lines(stderr + "\n") {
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
