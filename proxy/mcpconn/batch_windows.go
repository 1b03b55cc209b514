package mcpconn

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/sys/windows"
)

// percentVariable holds "%". cmd.exe has no escape for that sign, but does not expand what it has expanded.
const percentVariable = "CODEMODE_PERCENT"

var (
	plainWord   = regexp.MustCompile(`^[\w@+./:\\-]+$`)
	beforeQuote = regexp.MustCompile(`(\\*)("|$)`)
)

// wrapBatchFile starts a batch file, such as npx.cmd, through cmd.exe with quoting of our own. Go
// quotes for ordinary programs, so cmd.exe would take the & of a URL for the start of another command.
func wrapBatchFile(cmd *exec.Cmd) error {
	path := cmd.Path
	if !filepath.IsAbs(path) {
		path = filepath.Join(cmd.Dir, path)
	}
	path, err := filepath.Abs(path)
	if err == nil {
		path, err = exec.LookPath(path) // adds the extension
	}
	if extension := strings.ToLower(filepath.Ext(path)); err != nil || extension != ".cmd" && extension != ".bat" {
		return nil // Start reports a program that is missing.
	}
	words := []string{quoteForBatch(path)}
	for i, argument := range cmd.Args[1:] {
		if strings.ContainsAny(argument, "\r\n") {
			return fmt.Errorf("argument %d has a line break, which a batch file cannot take; pass that value in env", i+1)
		}
		words = append(words, quoteForBatch(argument))
	}
	system, err := windows.GetSystemDirectory()
	if err != nil {
		return err
	}
	cmd.Path = filepath.Join(system, "cmd.exe")
	cmd.Env = append(cmd.Env, percentVariable+"=%")
	// /d skips the user's AutoRun commands, /v:off keeps ! as text, and /s takes off just the outer quotes.
	cmd.SysProcAttr.CmdLine = `cmd.exe /d /v:off /s /c "` + strings.Join(words, " ") + `"`
	return nil
}

// quoteForBatch keeps a word whole through cmd.exe, and through the C runtime of the program that
// the batch file hands it to. A quote is doubled, since after \" cmd.exe would be outside the quotes.
func quoteForBatch(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	word = beforeQuote.ReplaceAllString(word, "$1$1$2$2")
	return `"` + strings.ReplaceAll(word, "%", "%"+percentVariable+"%") + `"`
}
