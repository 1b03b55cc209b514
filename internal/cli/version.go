package cli

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

func versionCommand(g *globals) *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version, and what this binary was built from",
		Args:  cobra.NoArgs,
		Run: func(cmd *cobra.Command, _ []string) {
			fmt.Fprintf(cmd.OutOrStdout(), "codemode %s (%s%s, %s/%s)\n", g.version, builtFrom(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
		},
	}
}

// builtFrom names the commit, if Go recorded one.
func builtFrom() (text string) {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return ""
	}
	for _, setting := range info.Settings {
		switch {
		case setting.Key == "vcs.revision":
			text += fmt.Sprintf("commit %.12s, ", setting.Value)
		case setting.Key == "vcs.modified" && setting.Value == "true":
			text += "modified, "
		}
	}
	return text
}
