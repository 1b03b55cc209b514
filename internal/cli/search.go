package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"codemode/internal/app"
	"codemode/runtime"
)

func searchCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "search [QUERY]",
		Short: "Find tools and skills, as the agent does",
		Long:  "Print what the search tool answers. With no query, list the servers, skills and gates.",
		Example: `  codemode search take a screenshot
  codemode search git.push
  codemode search --server git
  codemode search --skill bugfix-process
  codemode search --code 'return tools.length'`,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	var request runtime.SearchRequest
	cmd.Flags().StringVar(&request.Server, "server", "", "search this server only; with no query, list its tools")
	cmd.Flags().StringVar(&request.Skill, "skill", "", "read this skill, or one of its files as NAME/PATH")
	cmd.Flags().StringVar(&request.Code, "code", "", "run JavaScript over the array tools")
	cmd.Flags().IntVar(&request.Limit, "limit", 0, "how many tools to show (default 5, or 3 for each part of a query with semicolons)")
	tenant := g.tenantFlag(cmd, "search what this tenant may use")
	show := answerPrinter(cmd)
	cmd.RunE = func(cmd *cobra.Command, words []string) error {
		request.Query = strings.Join(words, " ")
		return g.withApp(cmd, func(a *app.App) error {
			caller, err := a.Local(*tenant)
			if err != nil {
				return err
			}
			return show(a.Runtime.Search(cmd.Context(), caller, request))
		})
	}
	return cmd
}
