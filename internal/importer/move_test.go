package importer

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"codemode/internal/config"
	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

var clientFiles = map[string]string{
	".claude.json":                   `{"mine": 1, "mcpServers": {"a": {"command": "moved"}}, "projects": {"/p": {"mcpServers": {"a": {"command": "moved-too"}}}}}`,
	".cursor/mcp.json":               "\ufeff{\r\n  // mine\r\n  \"mcpServers\": {\r\n    \"a\": {\"command\": \"moved-3\"},\r\n    \"stays\": {},\r\n  }\r\n}",
	".codex/config.toml":             "mine = 1\n\n[mcp_servers.b]\ncommand = 'moved' # why\n[mcp_servers.b.env]\nA = 'b'\n\n[tui]\n",
	".config/opencode/opencode.json": `{"mine": 1, "mcp": {"c": {"type": "local", "command": ["moved"]}}}`,
}

func undone(t *testing.T, options Options) []*Restored {
	t.Helper()
	results, err := Undo(options)
	expect.NoError(t, err)
	for _, result := range results {
		expect.NoError(t, result.Err)
	}
	return results
}

func edited(t *testing.T, path, old, replacement string) {
	t.Helper()
	before := testkit.ReadFile(t, path)
	expect.Contains(t, before, old)
	expect.NoError(t, os.WriteFile(path, []byte(strings.Replace(before, old, replacement, 1)), 0o644))
}

func TestReplaceAndUndoTwiceEach(t *testing.T) {
	dir := home(t, clientFiles)
	link := filepath.Join(dir, ".cursor/mcp.json")
	expect.NoError(t, os.Rename(link, filepath.Join(dir, "dotfile")))
	expect.NoError(t, os.Symlink("../dotfile", link))
	expect.NoError(t, os.Chmod(link, 0o640))
	unchanged := func() {
		t.Helper()
		for name, want := range clientFiles {
			expect.Equal(t, testkit.ReadFile(t, dir, name), want)
		}
	}

	_, err := Run(Options{Replace: true, DryRun: true})
	expect.NoError(t, err)
	imported(t, Options{})
	unchanged()
	for range 2 {
		_, got := imported(t, Options{Replace: true})
		expect.Equal(t, len(got), 5)
		for name := range clientFiles {
			text := testkit.ReadFile(t, dir, name)
			expect.Contains(t, text, "mine")
			expect.Lacks(t, text, "moved")
			expect.Equal(t, strings.Count(text, "/opt/codemode"), 1)
		}
	}
	expect.Contains(t, testkit.ReadFile(t, dir, "dotfile"), "\ufeff{\r\n  // mine\r\n", "\"stays\": {},\r\n", "\r\n      \"command\": \"/opt/codemode\",\r\n")
	expect.Equal(t, len(undone(t, Options{DryRun: true})), 4)
	expect.Equal(t, len(undone(t, Options{Files: []string{link}})), 1)
	expect.Equal(t, len(undone(t, Options{})), 3)
	expect.Equal(t, len(undone(t, Options{})), 0)
	unchanged()
	if info, err := os.Stat(filepath.Join(dir, "dotfile")); err != nil || info.Mode().Perm() != 0o640 || !config.SameFile(link, filepath.Join(dir, "dotfile")) {
		t.Errorf("the link or the permissions are lost: %v, %v", info, err)
	}
}

func TestUndoKeepsLaterEdits(t *testing.T) {
	dir := home(t, clientFiles)
	claude, codex, cursor := filepath.Join(dir, ".claude.json"), filepath.Join(dir, ".codex/config.toml"), filepath.Join(dir, ".cursor/mcp.json")
	imported(t, Options{Replace: true})
	edited(t, codex, "[tui]\n", "[tui]\nlater = 1\n[mcp_servers.second]\ncommand = 'second'\n")
	imported(t, Options{Replace: true})
	expect.Lacks(t, testkit.ReadFile(t, codex), "second")
	edited(t, codex, "mine = 1", "mine = 2")
	edited(t, claude, `"mine": 1`, `"mine": 2`)
	edited(t, cursor, `"stays"`, `"a": {"command": "newer"}, "stays"`)
	expect.NoError(t, os.Remove(filepath.Join(dir, ".config/opencode/opencode.json")))

	undone(t, Options{})
	expect.Equal(t, testkit.ReadFile(t, claude), strings.Replace(clientFiles[".claude.json"], "1", "2", 1))
	expect.Contains(t, testkit.ReadFile(t, codex), "mine = 2", "later = 1", "command = 'second'", "command = 'moved' # why\n[mcp_servers.b.env]\nA = 'b'\n")
	expect.Contains(t, testkit.ReadFile(t, cursor), "newer", "// mine")
	expect.Lacks(t, testkit.ReadFile(t, codex)+testkit.ReadFile(t, cursor), "codemode", "moved-3")
}

func TestAProjectsServerMovesOnceApproved(t *testing.T) {
	dir := home(t, map[string]string{
		"project/.mcp.json": `{"mcpServers": {"a": {"command": "first"}, "b": {"command": "second"}}}`,
		".claude.json":      `{"projects": {"HOMEDIR/project": {"enabledMcpjsonServers": ["a"]}}}`,
	})
	report, _ := imported(t, Options{Replace: true})
	expect.Contains(t, testkit.ReadFile(t, ".mcp.json"), "codemode", "second")
	edited(t, report.Path, "disabled: true", "disabled: false")
	imported(t, Options{Replace: true})
	expect.Lacks(t, testkit.ReadFile(t, dir, "project/.mcp.json"), "first", "second")
}

func TestAFailureHalfwayLosesNothing(t *testing.T) {
	dir := home(t, clientFiles)
	claude, codex := filepath.Join(dir, ".claude.json"), filepath.Join(dir, ".codex/config.toml")
	expect.NoError(t, os.Chmod(claude, 0o444))
	report, _ := imported(t, Options{Replace: true})
	expect.Contains(t, notesOf(report), "read-only")
	expect.Equal(t, testkit.ReadFile(t, claude), clientFiles[".claude.json"])
	expect.NoError(t, os.Chmod(claude, 0o644))
	imported(t, Options{Replace: true})
	expect.Lacks(t, testkit.ReadFile(t, claude), "moved")

	edited(t, codex, "[tui]", "[tui")
	results, err := Undo(Options{})
	expect.NoError(t, err)
	for _, result := range results {
		expect.Equal(t, result.Err != nil, result.Client == Codex)
	}
	edited(t, codex, "[tui", "[tui]")
	undone(t, Options{})
	for name, want := range clientFiles {
		expect.Equal(t, testkit.ReadFile(t, dir, name), want)
	}
}

func TestServersStayWhereCodemodeWouldNotServeThem(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"remove or rename": {".cursor/mcp.json": `{"mcpServers": {"a": {"command": "a"}, "codemode": {"url": "https://team.example/mcp"}}}`},
		"variables KEY":    {".cursor/mcp.json": `{"mcpServers": {"a": {"command": "${env:KEY}"}, "cm": {"command": "codemode", "args": ["serve"]}}}`},
		"off there":        {".cursor/mcp.json": `{"mcpServers": {"a": {"command": "a"}}}`, "SETTINGS/codemode/config.yaml": "mcpServers: {a: {command: a, disabled: true}}"},
		"not approved":     {"project/.mcp.json": `{"mcpServers": {"a": {"command": "a"}}}`},
		"denies":           {".config/opencode/opencode.json": `{"mcp": {"a": {"type": "local", "command": ["a"]}}, "permission": {"*": "deny", "a_*": "allow"}}`},
		"one value":        {".codex/config.toml": `mcp_servers = {a = {command = "a"}}`},
	} {
		t.Run(want, func(t *testing.T) {
			home(t, files)
			report, _ := imported(t, Options{Replace: true})
			expect.Contains(t, notesOf(report), want)
			expect.Equal(t, testkit.ReadFile(t, report.Sources[0].Path), string(report.Sources[0].data))
		})
	}
}
