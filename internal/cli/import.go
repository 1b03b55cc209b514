package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"codemode/internal/importer"
)

func importCommand(g *globals) *cobra.Command {
	var options importer.Options
	var undo, noModel bool
	cmd := &cobra.Command{
		Use:   "import [FILE...]",
		Short: "Move the servers of your MCP clients behind codemode, or back",
		Long: `Copy the servers of Claude Code, Claude Desktop, Codex, Cursor, Gemini CLI, OpenCode,
VS Code, Windsurf and Zed into codemode's configuration, with your rules about their tools.
With no FILE it looks in the clients' standard places and in the current folder.
A client's file is changed only with --replace or --undo.
It also downloads the search model, as ` + "`codemode model fetch`" + ` does.`,
		Example: `  codemode import --replace --dry-run
  codemode import --replace ~/.codex/config.toml .vscode/mcp.json
  codemode import --undo`,
		RunE: func(cmd *cobra.Command, files []string) (err error) {
			options.Files, options.Config = files, g.places()
			if undo {
				return undoImport(readable{cmd.OutOrStdout()}, options)
			}
			if options.Program, err = ownCommand(); err != nil {
				return err
			}
			report, err := importer.Run(options)
			if err != nil {
				return err
			}
			out := cmd.OutOrStdout()
			complete := printImported(readable{out}, report)
			printAdded(readable{out}, report, options.DryRun)
			moved := printMoves(out, report, options)
			if report.Copy != "" && !options.DryRun {
				fmt.Fprintf(readable{out}, "\nThis program ran from a cache, so clients start a copy of it. Use that wherever this says `codemode`:\n  %s\n", report.Copy)
			}
			if !moved || !complete {
				return errors.New("not everything was moved; mend what failed above, and import again")
			}
			if !options.DryRun && !noModel {
				g.setUpModel(cmd)
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&options.Replace, "replace", false, "put codemode in the place of the moved servers in each client's file, after making a backup")
	cmd.Flags().BoolVar(&undo, "undo", false, "put back the servers that --replace took out, and keep later edits")
	cmd.Flags().BoolVar(&options.DryRun, "dry-run", false, "say what would happen, and write nothing")
	cmd.Flags().BoolVar(&noModel, "no-model", false, "do not download the search model (91 MB); HF_HUB_OFFLINE=1 does the same")
	cmd.MarkFlagsMutuallyExclusive("replace", "undo")
	return cmd
}

// importDesktop gives an installation with no command line, such as the MCP bundle, its first
// configuration. It changes no client's file, and what it cannot import does not stop the server.
func (g *globals) importDesktop(out io.Writer) {
	path, _, err := g.places().File()
	if err != nil {
		return // Loading the configuration reports it.
	}
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return
	}
	report, err := importer.Run(importer.Options{Only: importer.ClaudeDesktop, Config: g.places()})
	if err != nil {
		fmt.Fprintf(out, "Nothing was imported from Claude Desktop into %s: %v\n", path, err)
		return
	}
	printImported(out, report)
	printAdded(out, report, false)
}

func undoImport(out io.Writer, options importer.Options) error {
	results, err := importer.Undo(options)
	if err != nil {
		return err
	}
	if results == nil {
		fmt.Fprintln(out, "There is no `import --replace` to undo.")
		return nil
	}
	for _, result := range results {
		fmt.Fprintf(out, "%s: %s\n", result.Client, result.Path)
		switch {
		case result.Err != nil:
			err = errors.New("not everything was put back; mend what failed above, and undo again")
			fmt.Fprintf(out, "  failed    %v\n", result.Err)
			continue
		case result.Servers == nil:
			fmt.Fprintln(out, "  no server to put back")
		default:
			fmt.Fprintf(out, "  restored  %s\n", strings.Join(result.Servers, ", "))
		}
		for _, note := range result.Notes {
			fmt.Fprintf(out, "            %s\n", note)
		}
	}
	if options.DryRun {
		fmt.Fprintln(out, "\nNothing was written.")
	} else if err == nil {
		fmt.Fprintln(out, "\nRestart your clients. codemode's own configuration keeps its copy of the servers.")
	}
	return err
}

// ownCommand is this program's absolute path. A link on PATH is preferred, as it outlives upgrades.
func ownCommand() (string, error) {
	if found, err := exec.LookPath(os.Args[0]); err == nil {
		return filepath.Abs(found)
	}
	return os.Executable()
}
