package cli

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"codemode/catalog/skills"
	"codemode/internal/app"
)

const noSkills = "No skills were found. Name their folders in the configuration, as in skills: [./skills]."

func skillsListCommand(g *globals) *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "List the skills, with their folders",
		Long:  "List the skills in the configured folders. Those that cannot be loaded are named on stderr.\nIt connects to no server.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			c, err := g.load()
			if err != nil {
				return err
			}
			loaded, problems := skills.Load(c.SkillDirs)
			printEach(cmd.ErrOrStderr(), "warning", problems)
			if len(loaded) == 0 {
				fmt.Fprintln(cmd.ErrOrStderr(), noSkills)
				return nil
			}
			table := newTable(cmd.OutOrStdout())
			fmt.Fprintln(table, "NAME\tREQUIRES\tFOLDER\tDESCRIPTION")
			for _, skill := range loaded {
				fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", skill.Name, strings.Join(skill.Requires, ","), skill.Dir, skill.Summary(80))
			}
			return table.Flush()
		},
	}
}

func skillsLintCommand(g *globals) *cobra.Command {
	return &cobra.Command{
		Use:   "lint",
		Short: "Check the skills against the live catalog and the gates",
		Long: `Connect to each enabled server, and find in the skills what makes agents go wrong: a tool
that is gone or disabled, a dead link or prerequisite, a gate whose skill is missing or never
mentions its code, front matter against the format, and a passage copied between skills.
It exits with 1 if there is any. Advice alone does not fail it.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return g.withApp(cmd, func(a *app.App) error {
				loaded, problems := a.LintSkills(a.Hub.Check(cmd.Context()).Servers)
				out, faults := cmd.OutOrStdout(), 0
				for _, problem := range problems {
					fmt.Fprintln(out, problem)
					if !problem.Advice {
						faults++
					}
				}
				switch {
				case faults > 0:
					return fmt.Errorf("found %s", english.Plural(faults, "problem", ""))
				case len(loaded) == 0:
					fmt.Fprintln(out, noSkills)
				default:
					fmt.Fprintf(out, "No problems in %s.\n", english.Plural(len(loaded), "skill", ""))
				}
				return nil
			})
		},
	}
}
