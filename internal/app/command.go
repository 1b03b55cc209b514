package app

import (
	"cmp"
	"regexp"
	"runtime"
	"strings"

	"codemode/proxy"
)

// commandLine words a command so that it reaches this program and its store from any shell. A caller
// from another machine is not told our paths.
func (a *App) commandLine(program string) func(caller proxy.Caller, words string) string {
	program = shellWord(cmp.Or(program, "codemode"))
	if runtime.GOOS == "windows" && strings.HasPrefix(program, "'") {
		program = "& " + program // PowerShell would print a quoted path.
	}
	return func(caller proxy.Caller, words string) string {
		c := a.Config()
		if c.HasTenants() && caller.ID != proxy.LocalUser {
			return "codemode " + words
		}
		if !c.Blank {
			words += " --config " + shellWord(c.Path)
		}
		return program + " " + words + " --data-dir " + shellWord(c.DataDir)
	}
}

var plainWord = regexp.MustCompile(`^[\w./:@+-]+$`)

func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
