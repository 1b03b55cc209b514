package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"codemode/internal/importer"
)

func importCommand(g *globals) *cobra.Command {
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "import [FILE...]",
		Short: "Take over the servers of an MCP client",
		Long: `Copy the servers of Claude Desktop, Claude Code, Cursor, VS Code or Codex into
codemode's configuration, and print the entry that takes their place in the client.
With no FILE it looks in the clients' standard places and in the current folder.
The client's file is never changed, nor is a server that the configuration has.`,
		Example: `  codemode import
  codemode import ~/.codex/config.toml .vscode/mcp.json`,
		RunE: func(cmd *cobra.Command, files []string) error {
			options := importer.Options{Files: files, Config: g.places(), DryRun: dryRun}
			report, err := importer.Run(options)
			if err != nil {
				return err
			}
			out := cmd.OutOrStdout()
			complete := printImported(out, report, dryRun)
			if err := g.printSnippets(out, report); err != nil {
				return err
			}
			if !complete {
				return errors.New("not everything was imported; mend what failed above, and import again")
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "say what would be imported, and write nothing")
	return cmd
}

func printImported(out io.Writer, report *importer.Report, dryRun bool) (complete bool) {
	complete = true
	for _, source := range report.Sources {
		fmt.Fprintf(out, "%s: %s\n", source.Client, source.Path)
		if source.Err != nil {
			complete = false
			fmt.Fprintf(out, "  failed   %v\n", source.Err)
		}
		for _, server := range source.Servers {
			switch {
			case server.Failed:
				complete = false
				fmt.Fprintf(out, "  failed   %s\n", server.Skipped)
			case server.Skipped != "":
				fmt.Fprintf(out, "  skipped  %s: %s\n", server.Name, server.Skipped)
			default:
				fmt.Fprintf(out, "  added    %s\n", server.Name)
				for _, note := range server.Notes {
					fmt.Fprintf(out, "           %s\n", note)
				}
			}
		}
	}
	switch {
	case report.Added == 0:
		fmt.Fprintf(out, "\nNothing new for %s.\n", report.Path)
	case dryRun:
		fmt.Fprintf(out, "\nWould add %d to %s. Nothing was written.\n", report.Added, report.Path)
	default:
		fmt.Fprintf(out, "\nAdded %d to %s. `codemode check` connects to each.\n", report.Added, report.Path)
	}
	if report.MadePrivate {
		fmt.Fprintln(out, "Only you can read that file now, as it may hold credentials.")
	}
	return complete
}

func (g *globals) printSnippets(out io.Writer, report *importer.Report) error {
	command, err := ownCommand()
	if err != nil {
		return err
	}
	// Clients start their servers with few variables and in a folder of their own choosing.
	args := []string{"serve", "--config", report.Path}
	if g.places().DataDir != "" {
		dataDir, err := filepath.Abs(g.places().DataDir)
		if err != nil {
			return err
		}
		args = append(args, "--data-dir", dataDir)
	}
	for _, source := range report.Sources {
		var leftBehind []string
		for _, server := range source.Servers {
			if server.LeftBehind {
				leftBehind = append(leftBehind, server.Name)
			}
		}
		if source.Err != nil || len(leftBehind) == len(source.Servers) {
			continue
		}
		snippet, err := source.Snippet(command, args)
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "\nIn %s, put this in place of those servers, and restart the client:\n\n%s", source.Path, snippet)
		if len(leftBehind) > 0 {
			fmt.Fprintf(out, "\nKeep these in that file, as they were not imported: %s\n", strings.Join(leftBehind, ", "))
		}
		if source.Prompts() {
			fmt.Fprintln(out, "\nKeep the file's inputs: VS Code goes on asking for them.")
		}
		if variables := source.Variables(); len(variables) > 0 {
			fmt.Fprintf(out, "\nThose servers read from codemode's environment: %s\n", strings.Join(variables, ", "))
		}
	}
	return nil
}

// ownCommand is this program's absolute path. A link on PATH is preferred, as it outlives upgrades.
func ownCommand() (string, error) {
	if found, err := exec.LookPath(os.Args[0]); err == nil {
		return filepath.Abs(found)
	}
	return os.Executable()
}
