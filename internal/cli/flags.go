package cli

import (
	"time"

	"github.com/spf13/cobra"

	"codemode/internal/config"
)

// timeFlag adds a flag that takes a date, a time, or how long ago. Unset, it is the zero time.
func timeFlag(cmd *cobra.Command, name, usage string) *time.Time {
	var at time.Time
	cmd.Flags().Func(name, usage+": such as 12h or 7d ago, or 2027-01-31", func(text string) (err error) {
		at, err = config.ParseTime(text)
		return err
	})
	return &at
}

// tenantFlag adds --tenant, with completion.
func (g *globals) tenantFlag(cmd *cobra.Command, usage string) *string {
	tenant := cmd.Flags().String("tenant", "", usage)
	_ = cmd.RegisterFlagCompletionFunc("tenant", func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		c, err := g.load()
		if err != nil {
			return nil, cobra.ShellCompDirectiveError
		}
		return c.TenantNames(), cobra.ShellCompDirectiveNoFileComp
	})
	return tenant
}
