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
  codemode exec --whole report.ts > rows.json`,
		Args: cobra.MaximumNArgs(1),
	}
	code := cmd.Flags().StringP("eval", "e", "", "the script's `code`")
	resume := cmd.Flags().String("resume", "", "go on with this `run`, such as after an approval")
	cancel := cmd.Flags().String("cancel", "", "end this `run`")
	cmd.MarkFlagsMutuallyExclusive("eval", "resume", "cancel")
	tenant := g.tenantFlag(cmd, "run with this tenant's tools and limits")
	whole := cmd.Flags().Bool("whole", false, "print the uncut value alone, and all else on standard error")
	printAnswer := answerPrinter(cmd)
	cmd.MarkFlagsMutuallyExclusive("whole", "json")
	show := func(answer *runtime.Answer) error {
		if *whole {
			return printWhole(cmd.OutOrStdout(), cmd.ErrOrStderr(), answer)
		}
		if answer.ValueCut && !isTerminal(cmd.OutOrStdout()) {
			fmt.Fprintln(cmd.ErrOrStderr(), "codemode: the value was cut, as it would be for an agent. Use --whole to get all of it, with nothing else on standard output.")
		}
		return printAnswer(answer)
	}
	cmd.RunE = func(cmd *cobra.Command, files []string) (err error) {
		request := runtime.Request{Conversation: "command line", Code: *code, Wait: true, Whole: *whole}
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
			// The run's tokens are counted before the command exits, so overlap that with the engine's start.
			go a.Tokenizer.Load()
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

// printWhole writes nothing to out but the value of a run that is done. Any other run fails the command.
func printWhole(out, remarks io.Writer, answer *runtime.Answer) error {
	switch {
	case answer.Run.Status != runtime.Done:
		fmt.Fprintln(remarks, answer.Text())
		return errReported
	case answer.Whole == nil && answer.ValueCut:
		return fmt.Errorf(`the run had already ended, with its value cut; get that with: codemode exec --whole -e 'return codemode.result("%s")'`, answer.Run.ID)
	case answer.Whole == nil:
		return errors.Join(printContent(out, answer.Content[:1]), printContent(remarks, answer.Content[1:]))
	}
	for _, remark := range answer.Whole.Remarks {
		fmt.Fprintln(remarks, remark)
	}
	value := answer.Whole.Value
	_, err := out.Write(value.Data)
	// A string that goes to a file is that file's exact text.
	if err == nil && (value.IsJSON || isTerminal(out)) {
		_, err = fmt.Fprintln(out)
	}
	return err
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
