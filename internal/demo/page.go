package demo

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"codemode/internal/demo/agent"
)

const pageWidth = 100

// A style is an ANSI graphic rendition.
type style string

const (
	plain  style = ""
	bold   style = "1"
	dim    style = "2"
	green  style = "32"
	yellow style = "33"
	cyan   style = "36"
)

// Page is where the demo is shown.
type Page struct {
	Out    io.Writer
	Colour bool
	// Full shows long answers whole.
	Full bool
}

func (p *Page) paint(s style, text string) string {
	if !p.Colour || s == plain {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}

func (p *Page) line(text string) { _, _ = fmt.Fprintln(p.Out, strings.TrimRight(text, " ")) }

func (p *Page) title(text string) { p.line(p.paint(bold, text)) }

func (p *Page) heading(text string) {
	p.line("\n" + p.paint(bold, text) + " " + p.paint(dim, strings.Repeat("─", pageWidth-1-len(text))))
}

func (p *Page) note(text string) {
	for _, line := range wrap(text, pageWidth) {
		p.line(p.paint(dim, line))
	}
}

func (p *Page) request(text string) { p.line("\n" + p.paint(bold, "User: ") + p.paint(green, text)) }

// block shows what is sent or received: a label, then the text behind a bar.
func (p *Page) block(s style, label string, lines []string) {
	p.line("\n" + p.paint(s, label))
	for _, line := range lines {
		p.line(p.paint(s, "│") + " " + line)
	}
}

func (p *Page) step(title string, st step, answer *agent.Answer) {
	p.heading(title)
	if st.Note != "" {
		p.note(st.Note)
	}
	for name, value := range st.Search {
		p.block(cyan, fmt.Sprintf("→ search({%s: %q})", name, value), nil)
	}
	if st.Execute != "" {
		p.block(cyan, "→ execute", strings.Split(strings.TrimSpace(st.Execute), "\n"))
	}
	p.answer(st, answer)
}

func (p *Page) answer(st step, answer *agent.Answer) {
	s, label := green, "← "+english.Plural(answer.Tokens, "token", "")
	if answer.Calls > 0 {
		label += ", after " + english.Plural(answer.Calls, "tool call", "")
	}
	if answer.Failed {
		s, label = yellow, label+": refused"
	}
	lines := wrap(strings.TrimSpace(answer.Text), pageWidth-2)
	if hidden := len(lines) - st.Lines; st.Lines > 0 && hidden > 1 && !p.Full {
		lines = append(lines[:st.Lines], p.paint(dim, fmt.Sprintf("… %d more lines (--full shows them)", hidden)))
	}
	p.block(s, label, lines)
}

func (p *Page) tokens(t agent.Totals) {
	p.heading("Tokens")
	p.note("The first ending, as codemode's own metrics counted it (o200k_base), against the same calls made from a flat list of the tools.")
	row := func(s style, label string, flat, ours int) {
		p.line(p.paint(s, fmt.Sprintf("  %-32s %10s %10s", label, humanize.Comma(int64(flat)), humanize.Comma(int64(ours)))))
	}
	p.line(p.paint(dim, fmt.Sprintf("\n  %-32s %10s %10s", "", "flat list", "codemode")))
	row(plain, "tool definitions, once a run", t.Flat.Definitions, t.CodeMode.Definitions)
	row(plain, "searches", t.Flat.Search, t.CodeMode.Search)
	row(plain, "written: arguments or scripts", t.Flat.Input, t.CodeMode.Input)
	row(plain, "read: results", t.Flat.Output, t.CodeMode.Output)
	flat, ours := t.Flat.Sum(), t.CodeMode.Sum()
	row(bold, "total", flat, ours)
	p.line(fmt.Sprintf("\n  %s Most of that is the log, which a flat list makes the model read and\n  write out again. On a small task with few tools Code Mode costs more: see `codemode bench`.",
		p.paint(green, fmt.Sprintf("%.0f%% fewer tokens.", 100-100*float64(ours)/float64(flat)))))
}

// Next says what to try after the demo.
func (p *Page) Next(serving bool) {
	p.heading("Next")
	if serving {
		p.line("  The servers are back at the beginning. Point an agent at the address below, and give it the\n" +
			"  same request, or \"Implement ticket 745\". Ctrl-C stops the demo and deletes all of it.\n")
		return
	}
	p.line("  codemode demo --http 127.0.0.1:8080   let a real agent try, and open the console")
	p.line("  codemode import                       put your own servers behind codemode")
}

// wrap breaks each line that is too long at its spaces.
func wrap(text string, width int) (lines []string) {
	for line := range strings.SplitSeq(text, "\n") {
		current := ""
		for word := range strings.SplitAfterSeq(line, " ") {
			if current != "" && utf8.RuneCountInString(current+strings.TrimSuffix(word, " ")) > width {
				lines = append(lines, strings.TrimRight(current, " "))
				current = ""
			}
			current += word
		}
		lines = append(lines, current)
	}
	return lines
}
