package cli

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"codemode/catalog"
	"codemode/internal/server"
	"codemode/runtime"
)

// answerPrinter adds --json to a command, and returns how it prints an answer. A failed answer
// fails the command.
func answerPrinter(cmd *cobra.Command) func(*runtime.Answer) error {
	asJSON := cmd.Flags().Bool("json", false, "print the whole MCP result, with _meta")
	return func(answer *runtime.Answer) (err error) {
		if *asJSON {
			err = json.NewEncoder(cmd.OutOrStdout()).Encode(server.Result(answer))
		} else {
			err = printContent(cmd.OutOrStdout(), answer.Content)
		}
		if err == nil && answer.IsError {
			return errReported
		}
		return err
	}
}

func printContent(out io.Writer, content []runtime.Content) error {
	for _, block := range content {
		text := block.Text
		if block.Type != "text" {
			path, err := saveMedia(block)
			if err != nil {
				return fmt.Errorf("cannot save the %s: %w; --json prints it instead", block.Type, err)
			}
			text = fmt.Sprintf("[%s saved as %s]", block.Type, path)
		}
		if _, err := fmt.Fprintln(out, text); err != nil {
			return err
		}
	}
	return nil
}

// saveMedia puts an image or a sound, which a terminal cannot show, into a temporary file.
func saveMedia(block runtime.Content) (string, error) {
	data, err := base64.StdEncoding.DecodeString(block.Data)
	if err != nil {
		return "", err
	}
	_, subtype, _ := strings.Cut(block.MimeType, "/")
	subtype, _, _ = strings.Cut(subtype, "+")
	file, err := os.CreateTemp("", fmt.Sprintf("codemode-*.%.10s", catalog.Identifier(subtype)))
	if err != nil {
		return "", err
	}
	_, err = file.Write(data)
	return file.Name(), errors.Join(err, file.Close())
}
