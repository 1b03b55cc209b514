package cli

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"codemode/internal/config"
)

// timeFlag adds a flag that takes a date, a time, or how long ago. Unset, it is the zero time.
func timeFlag(cmd *cobra.Command, name, usage string) *time.Time {
	var at time.Time
	cmd.Flags().Func(name, usage+": such as 12h or 7d ago, or 2027-01-31", func(text string) (err error) {
		if ago, err := config.ParseDuration(text); err == nil {
			at = time.Now().Add(-ago)
			return nil
		}
		for _, layout := range []string{time.DateOnly, time.DateTime, time.RFC3339} {
			if at, err = time.ParseInLocation(layout, text, time.Local); err == nil {
				return nil
			}
		}
		return errors.New("write how long ago (12h, 7d), a date (2027-01-31) or a time (2027-01-31T09:00:00Z)")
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
