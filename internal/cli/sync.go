package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"codemode/catalog/skills"
	"codemode/internal/skillsync"
)

func skillsSyncCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sync DIR",
		Short: "Install the skills into a client's skills folder",
		Long: `Copy the configured skills into DIR, and report each as added, updated, unchanged,
removed or LOCAL_ONLY. Only a skill that sync installed, and that nobody has edited
since, is ever replaced or removed. An interrupted sync loses nothing.`,
		Example: "  codemode skills sync ~/.claude/skills\n  codemode skills sync --check .claude/skills",
		Args:    cobra.ExactArgs(1),
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return nil, cobra.ShellCompDirectiveFilterDirs
		},
	}
	dryRun := cmd.Flags().Bool("dry-run", false, "report what would be done, and change nothing")
	check := cmd.Flags().Bool("check", false, "like --dry-run, and fail unless DIR matches the source")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		c, err := g.load()
		if err != nil {
			return err
		}
		if len(c.SkillDirs) == 0 {
			return fmt.Errorf("%s names no skills: list their folders under its key skills, or pass --config", c.Path)
		}
		loaded, problems := skills.Load(c.SkillDirs)
		source := skillsync.Source{Config: c.Path, Skills: loaded}
		for _, problem := range problems {
			source.Unreadable = append(source.Unreadable, problem.Path)
			cmd.PrintErrln("warning:", problem)
		}
		if len(problems) > 0 && (*check || len(loaded) == 0) {
			return errors.New("the source cannot be read whole; mend what the warnings name")
		}
		plan, err := skillsync.NewPlan(source, args[0])
		if err != nil {
			return err
		}
		if !*dryRun && !*check {
			if err := plan.Apply(); err != nil {
				return err
			}
		}
		var differing []string
		for _, change := range plan.Changes {
			line := fmt.Sprintf("%-10s  %s", change.Status, change.Name)
			if change.Note != "" {
				line += "  (" + change.Note + ")"
			}
			fmt.Fprintln(cmd.OutOrStdout(), line)
			if change.Differs {
				differing = append(differing, change.Name)
			}
		}
		if *check && len(differing) > 0 {
			return fmt.Errorf("%s differs from the source in %s; a sync mends all but the LOCAL_ONLY ones", args[0], strings.Join(differing, ", "))
		}
		if *dryRun {
			cmd.PrintErrln("Dry run: nothing was changed.")
		}
		return nil
	}
	return cmd
}
