package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"codemode/internal/app"
)

func scriptsSaveCommand(g *globals) *cobra.Command {
	return &cobra.Command{
		Use:   "save RUN NAME",
		Short: "Make a run's script a tool",
		Long: `Write the script of a run into the folder of a server that has "scripts:", under a
comment for you to finish. With several such servers, write NAME as SERVER/NAME.
A file is never overwritten. codemode audit --kind run lists the runs.`,
		Args: cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			return g.withApp(cmd, func(a *app.App) error {
				path, err := a.SaveScript(cmd.Context(), args[0], args[1], actor())
				if err == nil {
					fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s\nAgents can call it now. Edit it to say what it does, and to give it arguments.\n", path)
				}
				return err
			})
		},
	}
}
