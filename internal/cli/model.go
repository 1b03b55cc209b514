package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/mattn/go-isatty"
	"github.com/spf13/cobra"

	"codemode/catalog/meaning"
	"codemode/internal/app"
)

func modelFetchCommand(g *globals) *cobra.Command {
	return &cobra.Command{
		Use:   "fetch",
		Short: "Download the model that lets search rank by meaning",
		Long: `Download ` + meaning.Name + ` (91 MB) from Hugging Face, or from the
mirror that HF_ENDPOINT names, and check it against the checksums that codemode holds.
It goes into your cache folder, or into the folder that searchModel names.
Files that are already there and whole are kept.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			err := g.fetchModel(cmd, cmd.OutOrStdout())
			if errors.Is(err, app.ErrModelOff) {
				return errors.New("searchModel is off, so the model would not be used; remove that setting first")
			}
			return err
		},
	}
}

func (g *globals) fetchModel(cmd *cobra.Command, out io.Writer) error {
	c, err := g.load()
	if err != nil {
		return err
	}
	dir, err := app.ModelDir(c)
	if err != nil {
		return err
	}
	bar := &progressBar{out: cmd.ErrOrStderr(), title: "Downloading the search model"}
	bytes, err := meaning.Fetch(cmd.Context(), meaning.Download{Dir: dir, Hub: os.Getenv("HF_ENDPOINT"), Progress: bar.show})
	bar.end()
	switch {
	case err != nil:
		return fmt.Errorf("%w; without the model, search ranks by words alone", err)
	case bytes == 0:
		fmt.Fprintf(out, "The search model is already in %s.\n", dir)
	default:
		fmt.Fprintf(out, "The search model is now in %s.\n", dir)
	}
	return nil
}

// setUpModel fetches the model as a part of import, which goes on without it.
func (g *globals) setUpModel(cmd *cobra.Command) {
	if offline, _ := strconv.ParseBool(os.Getenv("HF_HUB_OFFLINE")); offline {
		return
	}
	out := cmd.OutOrStdout()
	fmt.Fprintln(out)
	if err := g.fetchModel(cmd, out); err != nil && !errors.Is(err, app.ErrModelOff) {
		fmt.Fprintf(out, "The search model was not fetched: %v. `codemode model fetch` tries again.\n", err)
	}
}

// checkModel says how search ranks, and embeds the tools that are not embedded yet. Search works
// without the model, so nothing here is a fault.
func checkModel(ctx context.Context, out io.Writer, a *app.App) {
	err := a.CheckModel()
	if err == nil {
		notice := time.AfterFunc(time.Second, func() { fmt.Fprintln(os.Stderr, "Embedding new tools for search, at about a hundred a second…") })
		err = a.EmbedTools(ctx)
		notice.Stop()
	}
	switch {
	case err == nil:
		fmt.Fprintln(out, "\nSearch ranks by words and by meaning.")
	case errors.Is(err, app.ErrModelOff):
		fmt.Fprintln(out, "\nSearch ranks by words alone, since searchModel is off.")
	case ctx.Err() == nil:
		fmt.Fprintf(out, "\nSearch ranks by words alone: %v. `codemode model fetch` gets it.\n", err)
	}
}

// progressBar redraws one line in a terminal. Elsewhere it prints its title once.
type progressBar struct {
	out   io.Writer
	title string
	shown string
}

func (p *progressBar) show(done, total int64) {
	const cells = 30
	line := fmt.Sprintf("%s (%s)", p.title, humanize.Bytes(uint64(total)))
	if file, ok := p.out.(*os.File); ok && isatty.IsTerminal(file.Fd()) {
		percent := int(min(100, 100*done/total))
		line = fmt.Sprintf("\r%s [%-*s] %3d%%", line, cells, strings.Repeat("#", cells*percent/100), percent)
	}
	if line != p.shown {
		fmt.Fprint(p.out, line)
		p.shown = line
	}
}

func (p *progressBar) end() {
	if p.shown != "" {
		fmt.Fprintln(p.out)
	}
}
