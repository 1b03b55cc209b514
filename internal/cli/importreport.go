package cli

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize/english"

	"codemode/internal/importer"
)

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
	servers := english.Plural(report.Added, "server", "")
	verb := "Added"
	if dryRun {
		verb = "Would add"
	}
	switch {
	case report.Gates != "":
		fmt.Fprintf(out, "\n%s %s to %s, with these gates:\n\n%s\n", verb, servers, report.Path, report.Gates)
	case report.Added > 0:
		fmt.Fprintf(out, "\n%s %s to %s.\n", verb, servers, report.Path)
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
