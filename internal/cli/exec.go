package cli

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"codemode/internal/app"
	"codemode/runtime"
)

// mostRead is well past the limit on a script, so that its refusal can name the size.
const mostRead = 64 << 20

func execCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "exec [FILE | -e CODE]",
		Short: "Run a script, as the agent does",
		Long: `Print what the execute tool answers, however long the run takes. With no FILE,
or with -, the script is read from standard input. A failed run exits with 1.`,
		Example: `  codemode exec -e 'return (await tickets.get_ticket({id: 731})).title'
  codemode exec report.ts`,
		Args: cobra.MaximumNArgs(1),
	}
	code := cmd.Flags().StringP("eval", "e", "", "the script's `code`")
	resume := cmd.Flags().String("resume", "", "go on with this `run`, such as after an approval")
	cancel := cmd.Flags().String("cancel", "", "end this `run`")
	cmd.MarkFlagsMutuallyExclusive("eval", "resume", "cancel")
	tenant := g.tenantFlag(cmd, "run with this tenant's tools and limits")
	show := answerPrinter(cmd)
	cmd.RunE = func(cmd *cobra.Command, files []string) (err error) {
		request := runtime.Request{Code: *code, Wait: true}
		byFlag := cmd.Flags().Changed("eval") || *resume != "" || *cancel != ""
		if byFlag && len(files) > 0 {
			return errors.New("give a FILE or one of -e, --resume and --cancel, not both")
		}
		if !byFlag {
			if request.Code, err = readScript(cmd.InOrStdin(), files); err != nil {
				return fmt.Errorf("cannot read the script: %w", err)
			}
		}
		return g.withApp(cmd, func(a *app.App) error {
			if request.Caller, err = a.Local(*tenant); err != nil {
				return err
			}
			switch {
			case *resume != "":
				return show(a.Runtime.Resume(cmd.Context(), request, *resume))
			case *cancel != "":
				return show(a.Runtime.Cancel(cmd.Context(), request.Caller, *cancel))
			}
			return show(a.Runtime.Execute(cmd.Context(), request))
		})
	}
	return cmd
}

func readScript(in io.Reader, files []string) (string, error) {
	if len(files) > 0 && files[0] != "-" {
		file, err := os.Open(files[0])
		if err != nil {
			return "", err
		}
		defer file.Close()
		in = file
	}
	text, err := io.ReadAll(transform.NewReader(io.LimitReader(in, mostRead), unicode.BOMOverride(unicode.UTF8.NewDecoder())))
	return string(text), err
}
