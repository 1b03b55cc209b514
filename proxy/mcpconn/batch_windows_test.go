package mcpconn

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/windows"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
	"codemode/proxy/downstream"
)

func TestBatchFileGetsItsArgumentsWhole(t *testing.T) {
	checkBatchFile(t, "-y", "@scope/server@^1.2", "", "two words", "postgres://u:p@host/db?a=1&b=2", "!PATH!",
		"a|b", "<in>", "(x),y;z=1", `C:\My Files\`, `C:\plain\`, "grüße")
}

func TestBatchFileGetsPercentSigns(t *testing.T) {
	if windows.NewLazySystemDLL("ntdll.dll").NewProc("wine_get_version").Find() == nil {
		t.Skip("Wine's cmd.exe expands a batch file's arguments a second time")
	}
	checkBatchFile(t, "p%40x%2F", "%PATH%", "100%")
}

func checkBatchFile(t *testing.T, arguments ...string) {
	dir := filepath.Join(t.TempDir(), "Program Files")
	// It hands its arguments on as npx.cmd does.
	testkit.WriteFiles(t, dir, map[string]string{"launch.cmd": "@\"%PROGRAM%\" -test.run=^^TestPrintArguments$ -- %*\r\n"})
	for _, spec := range []downstream.Spec{{Command: "launch"}, {Command: `.\launch`, Dir: dir}, {Command: filepath.Join(dir, "launch.CMD")}} {
		self, err := os.Executable()
		expect.NoError(t, err)
		spec.Args, spec.Env = arguments, map[string]string{"PATH": dir, "PROGRAM": self}
		cmd, err := command(spec)
		expect.NoError(t, err)
		var output strings.Builder
		cmd.Stdout, cmd.Stderr = &output, &output
		group, err := startGroup(cmd)
		expect.NoError(t, err)
		err = cmd.Wait()
		group.kill()
		expect.Contains(t, output.String(), "--\n"+strings.Join(arguments, "\n")+"\nPASS")
		expect.NoError(t, err)
	}
}

// TestPrintArguments is the program behind the batch file.
func TestPrintArguments(t *testing.T) {
	if os.Getenv(percentVariable) == "" {
		t.Skip("a batch file runs this")
	}
	_, err := os.Stdout.WriteString(strings.Join(os.Args, "\n") + "\n")
	expect.NoError(t, err)
}

func TestBatchFileRefusesALineBreak(t *testing.T) {
	dir := t.TempDir()
	testkit.WriteFiles(t, dir, map[string]string{"launch.bat": "@exit 0\r\n"})
	cmd, err := command(downstream.Spec{Command: filepath.Join(dir, "launch.bat"), Args: []string{"a", "b\nc"}})
	expect.NoError(t, err)
	if _, err := startGroup(cmd); err == nil || !strings.Contains(err.Error(), "argument 2 has a line break") {
		t.Errorf("got %v", err)
	}
}

// Go reads a doubled quote by an older rule than Node and Python do, so no Go program can check these.
func TestBatchQuotesAreDoubled(t *testing.T) {
	expect.Equal(t, quoteForBatch(`{"a":"b & c"}`), `"{""a"":""b & c""}"`)
	expect.Equal(t, quoteForBatch(`a\"`), `"a\\"""`)
}
