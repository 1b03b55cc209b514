package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"codemode/bench/tokens"
	"codemode/internal/app"
)

func benchCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "bench [CATALOG | OPENAPI]...",
		Short: "Measure the tokens that Code Mode saves, and where it loses",
		Long: `Do the same scripted tasks with a flat list of tools, with tool search, with Code Mode,
and with Code Mode and a skill, and count the tokens. No model runs.

With no arguments it runs offline, on built-in servers. Catalog files and OpenAPI
documents add real tools, up to 5,000, which are searched but never called.

With --config it counts the definitions of your own servers. It calls their tools
only for the tasks in --tasks, and does each of those four times.`,
		Example: `  codemode bench
  codemode bench --html report.html catalog.json openapi.yaml
  codemode bench --config codemode.yaml --tasks tasks.yaml`,
		Args: cobra.ArbitraryArgs,
	}
	cmd.AddCommand(benchSearchCommand(g))
	var options tokens.Options
	flags := cmd.Flags()
	flags.IntSliceVar(&options.Sizes, "sizes", nil, "catalog `sizes` to try, such as 20,500 (default: from 5 to 5,000, as far as there are tools)")
	taskFile := flags.String("tasks", "", "YAML `file` of tasks, in place of the built-in ones")
	tenant := g.tenantFlag(cmd, "with --config, measure what this tenant may use")
	asJSON := flags.Bool("json", false, "print JSON in place of the tables")
	page := flags.String("html", "", "also write a report with charts to this `file`")
	chart := flags.String("svg", "", "also write the chart of input tokens to this `file`")

	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		own := g.flags.Changed("config")
		switch {
		case own && (len(args) > 0 || len(options.Sizes) > 0 || *chart != ""):
			return errors.New("--config measures your catalog as it is: leave out the catalog files, --sizes and --svg, or leave out --config")
		case !own && *tenant != "":
			return errors.New("--tenant needs --config")
		}
		for _, path := range []string{*page, *chart} {
			if _, err := os.Stat(filepath.Dir(path)); err != nil {
				return fmt.Errorf("cannot write %s: %w", path, err)
			}
		}
		if options.Tasks, err = readTasks(*taskFile); err != nil {
			return err
		}
		progress := &progressLine{out: cmd.ErrOrStderr()}
		options.Sources, options.Progress = args, progress.show

		var report *tokens.Report
		if own {
			err = g.withApp(cmd, func(a *app.App) error {
				caller, err := a.Local(*tenant)
				if err == nil {
					report, err = tokens.RunOn(cmd.Context(), a, caller, options.Tasks, options.Progress)
				}
				return err
			})
		} else {
			report, err = tokens.Run(cmd.Context(), options)
		}
		progress.clear()
		if err != nil {
			return err
		}
		err = errors.Join(writeReport(*page, report.WriteHTML), writeReport(*chart, report.WriteSVG))
		if *asJSON {
			return errors.Join(err, report.WriteJSON(cmd.OutOrStdout()))
		}
		return errors.Join(err, report.WriteText(cmd.OutOrStdout()))
	}
	return cmd
}

func readTasks(path string) ([]tokens.Task, error) {
	if path == "" {
		return nil, nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the tasks: %w", err)
	}
	tasks, err := tokens.ParseTasks(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return tasks, nil
}

func writeReport(path string, write func(io.Writer) error) error {
	if path == "" {
		return nil
	}
	var content bytes.Buffer
	if err := write(&content); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return os.WriteFile(path, content.Bytes(), 0o644)
}
