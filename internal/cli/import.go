package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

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

func printImported(out io.Writer, report *importer.Report) (complete bool) {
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
			}
			for _, note := range server.Notes {
				fmt.Fprintf(out, "           %s\n", note)
			}
		}
		if source.Move != nil {
			for _, note := range source.Notes {
				fmt.Fprintf(out, "  warning  %s\n", note)
			}
		}
	}
	return complete
}

func printAdded(out io.Writer, report *importer.Report, dryRun bool) {
	verb := "Added"
	if dryRun {
		verb = "Would add"
	}
	switch {
	case report.Gates != "":
		fmt.Fprintf(out, "\n%s %s to %s, with these gates:\n\n%s\n", verb, serverCount(report.Added), report.Path, report.Gates)
	case report.Added > 0:
		fmt.Fprintf(out, "\n%s %s to %s.\n", verb, serverCount(report.Added), report.Path)
	default:
		fmt.Fprintf(out, "\nNothing new for %s.\n", report.Path)
	}
	if report.Gates != "" || report.Added > 0 {
		fmt.Fprintln(out, "Your client will see only search and execute, so it can no longer ask about tools one by one.")
		fmt.Fprintln(out, "codemode asks you where a gate says approve. All other tools run without a question.")
	}
	if report.Added > 0 && slices.ContainsFunc(report.Sources, func(s *importer.Source) bool { return s.Client != report.Sources[0].Client }) {
		fmt.Fprintln(out, "Each client will reach the other clients' servers too, and its rules hold only for those that it had.")
		fmt.Fprintln(out, "To keep a client apart, import its file with another --config.")
	}
	if strings.Contains(report.Gates, "destructive") {
		fmt.Fprintln(out, "`destructive` means a tool that declares itself so, or an HTTP DELETE. To be asked before every tool")
		fmt.Fprintln(out, "that may write, put `readOnly == false` in its place. To be asked less, delete the gate.")
	}
	if report.MadePrivate {
		fmt.Fprintln(out, "Only you can read that file now, as it may hold credentials.")
	}
}

func serverCount(n int) string {
	if n == 1 {
		return "1 server"
	}
	return fmt.Sprintf("%d servers", n)
}

func printMoves(out io.Writer, report *importer.Report, options importer.Options) (complete bool) {
	complete = true
	var moved []importer.Client
	for _, source := range report.Sources {
		if source.Move == nil {
			continue
		}
		printMove(out, source, options)
		if source.Move.Err == nil {
			moved = append(moved, source.Client)
		} else if options.Replace {
			complete = false
		}
	}
	switch {
	case options.DryRun:
		fmt.Fprintln(out, "\nNothing was written.")
	case moved == nil:
	case options.Replace:
		fmt.Fprintln(out, "\nNext, run `codemode check`, which connects to each server, and restart your clients.")
		if slices.Contains(moved, importer.ClaudeCode) {
			fmt.Fprintln(out, "When Claude Code asks about codemode's tools, you can allow them for good: the gates still hold.")
		}
		fmt.Fprintln(out, "`codemode import --undo` puts the servers back.")
	default:
		fmt.Fprintln(out, "\nNo client's file was changed. The same command with --replace makes those edits for you.")
		fmt.Fprintln(out, "`codemode check` connects to each server.")
	}
	return complete
}

func printMove(exact io.Writer, source *importer.Source, options importer.Options) {
	out := readable{exact}
	move, names := source.Move, strings.Join(source.Move.Servers, ", ")
	switch {
	case move.Err != nil:
		fmt.Fprintf(out, "\nThe servers stay in %s:\n  %v\n", source.Path, move.Err)
		return
	case options.Replace && options.DryRun:
		fmt.Fprintf(out, "\nIn %s, codemode would take the place of %s.\n", source.Path, names)
	case options.Replace:
		fmt.Fprintf(out, "\nIn %s, codemode took the place of %s.\n  Backup: %s\n", source.Path, names, move.Backup)
	case move.Snippet == "":
		fmt.Fprintf(out, "\nIn %s, remove %s, and keep codemode's entry.\n", source.Path, names)
	default:
		fmt.Fprintf(out, "\nIn %s, put this in place of %s:\n\n", source.Path, names)
		fmt.Fprint(exact, move.Snippet)
	}
	var staying []string
	for _, server := range source.Servers {
		if server.Stays {
			staying = append(staying, server.Name)
		}
	}
	if staying != nil {
		fmt.Fprintf(out, "  These stay in that file, as codemode does not run them: %s\n", strings.Join(staying, ", "))
	}
	if move.Variables != nil {
		fmt.Fprintf(out, "  The servers need these variables from the client: %s\n", strings.Join(move.Variables, ", "))
	}
	if source.Project != "" {
		fmt.Fprintln(out, "  If others share that file, do not commit the change: the entry names paths of your machine.")
	}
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

// readable writes the user's home folder as "~", and keeps a file's control characters from the terminal.
type readable struct{ io.Writer }

func (w readable) Write(text []byte) (int, error) {
	short := strings.Map(func(r rune) rune {
		if r != '\n' && unicode.IsControl(r) {
			return unicode.ReplacementChar
		}
		return r
	}, string(text))
	if home, err := os.UserHomeDir(); err == nil && len(home) > 1 {
		short = strings.NewReplacer(" "+home+"/", " ~/", "["+home+"/", "[~/").Replace(short)
	}
	_, err := io.WriteString(w.Writer, short)
	return len(text), err
}

// ownCommand is this program's absolute path. A link on PATH is preferred, as it outlives upgrades.
func ownCommand() (string, error) {
	if found, err := exec.LookPath(os.Args[0]); err == nil {
		return filepath.Abs(found)
	}
	return os.Executable()
}
