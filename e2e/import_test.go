package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

// moveInto makes the scratch folder the user's home and project, so that import sees no real client.
func moveInto(t *testing.T, home *testkit.Home) {
	testkit.Binary(t) // The build needs the real home.
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME", "GEMINI_CLI_HOME", "CURSOR_CONFIG_DIR"} {
		t.Setenv(name, home.Dir)
	}
	t.Setenv("CODEMODE_PROJECT", home.Dir)
}

func TestImportedServersWorkWithTheirLimits(t *testing.T) {
	url := testkit.NewMock(t).URL
	home := mockHome(t, "# A comment of mine.\n")
	moveInto(t, home)
	clients := map[string]string{
		".vscode/mcp.json": fmt.Sprintf("// Mine.\n{\"servers\": {\"code\": {\"url\": %q}, \"self\": {\"command\": \"codemode\", \"args\": [\"serve\"]},}}", url),
		"config.toml":      fmt.Sprintf("[mcp_servers.codex]\r\nurl = %q\r\nenabled_tools = [\"echo\", \"write\"]\r\ntools.write.approval_mode = 'prompt'\r\n", url),
	}
	testkit.WriteFiles(t, home.Dir, clients)
	command := []string{"import", filepath.Join(home.Dir, ".vscode/mcp.json"), filepath.Join(home.Dir, "config.toml")}

	expect.Contains(t, home.Output(append(command, "--dry-run")...), "Would add 2")
	expect.Contains(t, home.Output(command...), "Added 2", "self: it is codemode itself", `"servers": {`, "[mcp_servers.codemode]")
	expect.Contains(t, home.Output(command...), "Nothing new")
	expect.Contains(t, home.Output("exec", "-e", "return [await mock.echo({n: 1}), await code.echo({n: 2}), await codex.echo({n: 3})]"), `[{"n":1},{"n":2},{"n":3}]`)
	expect.Contains(t, failure(t, home, "exec", "-e", "return codex.sleep({ms: 1})"), "no tool")
	expect.Contains(t, home.Output("exec", "-e", "return codex.write({item: 'a'})"), "approv")

	expect.Contains(t, home.Output(append(command, "--replace")...), "took the place of codex", "Backup: ")
	expect.Contains(t, testkit.ReadFile(t, home.Dir, "config.toml"), "omit_tools_from")
	expect.Contains(t, home.Output("import", "--undo"), "restored  codex")
	for name, want := range clients {
		if got, err := os.ReadFile(filepath.Join(home.Dir, name)); err != nil || string(got) != want {
			t.Errorf("%s became %q, %v", name, got, err)
		}
	}
	ours, _ := os.ReadFile(filepath.Join(home.Dir, "codemode.yaml"))
	expect.Contains(t, string(ours), "# A comment of mine.")
}

func TestImportNeverAdvisesDroppingWhatItLeftBehind(t *testing.T) {
	home := mockHome(t, "")
	moveInto(t, home)
	testkit.WriteFiles(t, home.Dir, map[string]string{
		"some.json": `{"mcpServers": {"good": {"command": "a"}, "bad": {}, "mock": {"command": "other"}}}`,
		"none.json": `{"mcpServers": {"bad": {}}}`,
	})
	expect.Contains(t, failure(t, home, "import", filepath.Join(home.Dir, "some.json")), "added    good", "does not run them: bad, mock")
	if output := failure(t, home, "import", filepath.Join(home.Dir, "none.json")); strings.Contains(output, "in place of") {
		t.Errorf("there is nothing to replace, but:\n%s", output)
	}
}
