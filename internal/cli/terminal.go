package cli

import (
	"fmt"
	"io"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"text/tabwriter"
	"unicode"

	"github.com/mattn/go-isatty"
)

func isTerminal(out io.Writer) bool {
	file, ok := out.(*os.File)
	return ok && isatty.IsTerminal(file.Fd())
}

func showsColour(out io.Writer) bool {
	term := os.Getenv("TERM")
	return isTerminal(out) && term != "" && term != "dumb" && os.Getenv("NO_COLOR") == ""
}

// newTable aligns tab-separated columns. The caller flushes it.
func newTable(out io.Writer) *tabwriter.Writer { return tabwriter.NewWriter(out, 0, 0, 2, ' ', 0) }

func printEach[T any](out io.Writer, kind string, items []T) {
	for _, item := range items {
		fmt.Fprintf(out, "%s: %s\n", kind, escapeControls(fmt.Sprint(item), "\n\t"))
	}
}

// escapeControls keeps text from scripts and servers from steering the terminal or forging a line.
func escapeControls(text, except string) string {
	var escaped strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) || strings.ContainsRune(except, r) {
			escaped.WriteRune(r)
		} else {
			escaped.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return escaped.String()
}

// progressLine rewrites one line of a terminal. Elsewhere it prints a line for each new stage.
type progressLine struct {
	out  io.Writer
	last string
}

func (p *progressLine) show(doing string, share float64) {
	if isTerminal(p.out) {
		fmt.Fprintf(p.out, "\r%3.0f%% %-60.60s", 100*share, doing)
	} else if doing != p.last {
		fmt.Fprintf(p.out, "%3.0f%% %s\n", 100*share, doing)
	}
	p.last = doing
}

func (p *progressLine) clear() {
	if isTerminal(p.out) {
		fmt.Fprintf(p.out, "\r%65s\r", "")
	} else if p.last != "" {
		fmt.Fprintln(p.out)
	}
}

// outliveClosedPipes makes a write to a closed stdout or stderr fail, where it would end the process
// before its runs are recorded and its children stopped. Children would inherit signal.Ignore.
func outliveClosedPipes() { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }
