package app

import (
	"regexp"
	"strings"

	"codemode/proxy"
)

// commandFlags make a command in any shell reach this process's store. A caller from another
// machine is not told our paths.
func (a *App) commandFlags(caller proxy.Caller) string {
	c := a.Config()
	if c.HasTenants() && caller.ID != proxy.LocalUser {
		return ""
	}
	flags := " --data-dir " + shellWord(c.DataDir)
	if !c.Blank {
		flags = " --config " + shellWord(c.Path) + flags
	}
	return flags
}

var plainWord = regexp.MustCompile(`^[\w./:@+-]+$`)

func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
