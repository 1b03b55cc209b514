package importer

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"codemode/internal/config"
	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
	"codemode/proxy"
	"codemode/proxy/downstream"
)

// home gives the test a user with nothing but the files given, and works in that user's project.
func home(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	t.Setenv("HOME", dir)
	for _, name := range strings.Fields(`XDG_CONFIG_HOME XDG_DATA_HOME CODEX_HOME COPILOT_HOME CLAUDE_CONFIG_DIR CURSOR_CONFIG_DIR
		GEMINI_CLI_HOME CODEMODE_CONFIG CODEMODE_DATA_DIR CODEMODE_PROJECT`) {
		t.Setenv(name, "")
	}
	t.Setenv("LOCALAPPDATA", filepath.Join(dir, "Local"))
	realFolder := systemFolder
	systemFolder = func(linux, _, _ string) string { return filepath.Join(dir, linux) }
	t.Cleanup(func() { systemFolder = realFolder })
	settings, err := os.UserConfigDir()
	expect.NoError(t, err)
	for name, text := range files {
		path := strings.Replace(filepath.Join(dir, name), filepath.Join(dir, "SETTINGS"), settings, 1)
		expect.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		expect.NoError(t, os.WriteFile(path, []byte(strings.ReplaceAll(text, "HOMEDIR", dir)), 0o644))
	}
	expect.NoError(t, os.MkdirAll(filepath.Join(dir, "project"), 0o755))
	t.Chdir(filepath.Join(dir, "project"))
	return dir
}

func imported(t *testing.T, options Options) (*Report, map[string]proxy.Server) {
	t.Helper()
	options.Program = "/opt/codemode"
	report, err := Run(options)
	expect.NoError(t, err)
	loaded, err := config.Load(options.Config)
	expect.NoError(t, err)
	servers := map[string]proxy.Server{}
	for _, server := range loaded.Proxy.Servers {
		server.Secrets = nil // the loader works these out, and they are no part of what was imported
		servers[server.Name] = server
	}
	return report, servers
}

func TestEveryClientFromItsStandardPlace(t *testing.T) {
	dir := home(t, map[string]string{
		"SETTINGS/Claude/claude_desktop_config.json": `{"globalShortcut": "", "mcpServers": {
			"git": {"command": "git-mcp", "env": {"PIN": "007"}},
			"codemode": {"command": "/opt/codemode", "args": ["serve"]}}}`,
		".claude.json": `{"mcpServers": {"docs": {"type": "sse", "url": "https://docs.example/sse"}},
			"projects": {"HOMEDIR/project": {"mcpServers": {"db": {"command": "db"}}, "disabledMcpjsonServers": ["refused"]}}}`,
		"project/.mcp.json": `{"mcpServers": {"refused": {"command": "x"}}}`,
		".cursor/mcp.json": `{"mcpServers": {"git": {"command": "other", "args": ["${workspaceFolder}"]},
			"crm": {"url": "https://crm.example", "auth": {"CLIENT_ID": "id", "CLIENT_SECRET": "${env:TOKEN}"}}}}`,
		"project/.vscode/mcp.json": `{"inputs": [{"id": "api-key", "password": true}], // asked once
			"servers": {"org/tool": {"command": "node", "args": ["${workspaceFolder}/s.js"], "env": {"KEY": "${input:api-key}"}, "dev": {}},}}`,
		"Local/Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/Claude/claude_desktop_config.json": `{"mcpServers": {"store": {"command": "store"}}}`,
		".gemini/settings.json": `{"mcpServers": {"wiki": {"httpUrl": "https://wiki.example", "headers": {"Key": "$TOKEN"}, "timeout": 500}}}`,
		".config/opencode/opencode.jsonc": `{"mcp": {"notes": {"type": "local", "command": ["notes", "-v"], "environment": {"KEY": "{env:TOKEN}"}},
			"jira": {"type": "remote", "url": "https://jira.example", "oauth": {"scope": "a b"}, "enabled": false}}}`,
		".config/zed/settings.json": `{"context_servers": {"old": {"command": {"path": "old", "args": ["${A}"]}, "settings": {}},
			"new": {"source": "custom", "command": "new"}, "extension": {"settings": {}}}}`,
		".codeium/windsurf/mcp_config.json": `{"mcpServers": {"maps": {"serverUrl": "https://maps.example", "disabledTools": ["x"]},
			"keyed": {"command": "x", "env": {"KEY": "${file:~/key}"}}}}`,
		".codex/config.toml": `model = "m"
			[mcp_servers.git]
			command = "git-mcp"
			env = {PIN = "007"}
			disabled_tools = ["push"]
			[mcp_servers."a.b"]
			command = "sh"
			args = ["-c", "echo ${TOKEN}"]
			env_vars = ["TOKEN"]
			enabled = false
			startup_timeout_sec = 20
			[mcp_servers.figma]
			url = "https://figma.example"
			bearer_token_env_var = "TOKEN"
			http_headers = {X-Region = "us"}
			env_http_headers = {X-Optional = "NOT_SET_ANYWHERE"}
			enabled_tools = []
			tools.export = {approval_mode = "prompt"}`,
	})
	t.Setenv("TOKEN", "s3cret")
	t.Setenv("INPUT_API_KEY", "asked")
	project := filepath.Join(dir, "project")
	type spec = downstream.Spec
	report, got := imported(t, Options{})
	wanted := []proxy.Server{
		{Spec: spec{Name: "git", Command: "git-mcp", Env: map[string]string{"PIN": "007"}}, DisabledTools: []string{"push"}},
		{Spec: spec{Name: "git-cursor", Command: "other", Args: []string{"."}}},
		{Spec: spec{Name: "docs", URL: "https://docs.example/sse", SSE: true}},
		{Spec: spec{Name: "db", Command: "db", Dir: project}},
		{Spec: spec{Name: "refused", Command: "x", Dir: project}, Disabled: true},
		{Spec: spec{Name: "crm", URL: "https://crm.example", OAuth: downstream.OAuth{ClientID: "id", ClientSecret: "s3cret"}}},
		{Spec: spec{Name: "org_tool", Command: "node", Args: []string{project + "/s.js"}, Env: map[string]string{"KEY": "asked"}, Dir: project}, Disabled: true},
		{Spec: spec{Name: "store", Command: "store"}},
		{Spec: spec{Name: "wiki", URL: "https://wiki.example", Headers: map[string]string{"Key": "s3cret"}}},
		{Spec: spec{Name: "notes", Command: "notes", Args: []string{"-v"}, Env: map[string]string{"KEY": "s3cret"}}},
		{Spec: spec{Name: "jira", URL: "https://jira.example", OAuth: downstream.OAuth{Scopes: []string{"a", "b"}}}, Disabled: true},
		{Spec: spec{Name: "old", Command: "old", Args: []string{"${A}"}}},
		{Spec: spec{Name: "new", Command: "new"}},
		{Spec: spec{Name: "maps", URL: "https://maps.example"}, DisabledTools: []string{"x"}},
		{Spec: spec{Name: "a.b", Command: "sh", Args: []string{"-c", "echo ${TOKEN}"}, Env: map[string]string{"TOKEN": "s3cret"}}, Disabled: true},
		{Spec: spec{Name: "figma", URL: "https://figma.example", Headers: map[string]string{"Authorization": "Bearer s3cret", "X-Region": "us"}}, EnabledTools: []string{}},
	}
	for _, want := range wanted {
		if !reflect.DeepEqual(got[want.Name], want) || len(got) != len(wanted) {
			t.Errorf("of %d servers:\ngot  %+v\nwant %+v", len(got), got[want.Name], want)
		}
	}
	written := testkit.ReadFile(t, report.Path)
	if info, _ := os.Stat(report.Path); info.Mode().Perm() != 0o600 || strings.Contains(written, "s3cret") {
		t.Errorf("mode %v:\n%s", info.Mode(), written)
	}
	if again, _ := imported(t, Options{}); again.Added != 0 || testkit.ReadFile(t, report.Path) != written {
		t.Errorf("a second import added %d", again.Added)
	}
	for client, want := range map[Client]string{Gemini: `"TOKEN": "${TOKEN}"`, Cursor: `"${env:TOKEN}"`, Codex: `"TOKEN"]`} {
		source := report.Sources[slices.IndexFunc(report.Sources, func(s *Source) bool { return s.Client == client })]
		expect.Contains(t, source.Move.Snippet, want)
	}
}

func TestNamedFilesAreKnownByTheirKeys(t *testing.T) {
	dir := home(t, map[string]string{
		"plugin/.mcp.json":         `{"notes": {"command": "${CLAUDE_PLUGIN_ROOT}/notes"}}`,
		".claude/settings.json":    `{"permissions": {"deny": ["mcp__plugin_plugin_notes__erase"]}}`,
		"project/a.json":           `{"mcp": {"a": {"type": "local", "command": ["a"]}}, "tools": {"a_b": false}}`,
		"project/b.json":           `{"context_servers": {"b": {"command": "b"}}}`,
		"project/.vscode/mcp.json": `{"servers": {"c": {"command": "c", "args": ["${input:api-key}"]}}}`,
	})
	report, got := imported(t, Options{Files: []string{"../plugin/.mcp.json", "a.json", "b.json", ".vscode/mcp.json"}})
	expect.Equal(t, got["notes"].Command, filepath.Join(dir, "plugin")+"/notes")
	expect.Equal(t, fmt.Sprint(got["notes"].DisabledTools, got["a"].DisabledTools, got["b"].Command), "[erase] [b]b")
	expect.Equal(t, got["notes"].Disabled || got["c"].Disabled, false)
	expect.Contains(t, report.Sources[3].Move.Snippet, `"INPUT_API_KEY": "${input:api-key}"`, `"CODEMODE_PROJECT": "${workspaceFolder}"`)
}

func TestKeepsWhatOursHolds(t *testing.T) {
	for name, ours := range map[string]string{
		"block.yaml":    "# mine\n\nmcpServers:\n  a: # mine\n    command: ours\n# mine\nlimits: {cpu: 1s} # mine\n",
		"crlf.yaml":     "# mine\r\n# mine\r\nmcpServers: {a: {command: ours}}\r\n",
		"merge.yaml":    "x-a: &a {command: ours} # mine\nmcpServers:\n  a:\n    <<: *a\n",
		"null.yaml":     "servers: {a: {command: ours}}\nmcpServers: # mine\n  # mine\nlimits: {cpu: 1s}\n",
		"comments.yaml": "# mine",
		"comments.json": "{\n  // mine\n  \"mcpServers\": {\n    \"a\": {\"command\": \"ours\"} // mine\n  }\n}",
		"plain.json":    `{"servers": {"a": {"command": "ours"}}}`,
		"empty.json":    "",
		"gates.json":    `{"mcpServers": {"a": {"command": "ours"}}, "gates": [{"tools": ["a/mine"]}]}`,
		"gates.yaml":    "mcpServers: {a: {command: ours}}\ngates:\n  - tools: [a/x] # mine\n",
	} {
		t.Run(name, func(t *testing.T) {
			const theirs = `{"mcpServers": {"a": {"command": "theirs"}, "b": {"command": "new", "args": [1, "true"]}}}`
			dir := home(t, map[string]string{name: ours, "project/client.json": theirs})
			expect.NoError(t, os.Symlink(filepath.Join(dir, name), name))
			report, got := imported(t, Options{Files: []string{"client.json"}, Config: config.Options{Path: name}})
			written := testkit.ReadFile(t, filepath.Join(dir, name))
			switch {
			case strings.Contains(ours, "ours") && got["a"].Command != "ours", !slices.Equal(got["b"].Args, []string{"1", "true"}):
				t.Errorf("got %+v", got)
			case strings.Count(written, "mine") != strings.Count(ours, "mine"), strings.Contains(written, "!!"), !strings.Contains(written, "new"), !strings.Contains(written, "b/*"):
				t.Errorf("wrote\n%s", written)
			case strings.HasSuffix(name, ".json") && !strings.Contains(ours, "//") && !json.Valid([]byte(written)):
				t.Errorf("no longer JSON:\n%s", written)
			case !report.MadePrivate || testkit.ReadFile(t, "client.json") != theirs:
				t.Error("the file is not private, or the client's has changed")
			}
		})
	}
}

func TestRefusalsWriteNothing(t *testing.T) {
	files := map[string]string{
		"project/client.json": `{"mcpServers": {"a": {"command": "x"}}}`,
		"project/none.json":   `{"theme": "dark"}`,
		"project/broken.toml": "\n[mcp_servers",
		"project/ours.yaml":   "limits: {cpu: soon}",
	}
	home(t, files)
	for want, c := range map[string][2]string{
		"codemode's already": {"client.json", "client.json"},
		"limits.cpu":         {"client.json", "ours.yaml"},
		"no servers":         {"none.json", "ours.yaml"},
		"line 2":             {"broken.toml", "ours.yaml"},
		"missing.json":       {"missing.json", "ours.yaml"},
	} {
		_, err := Run(Options{Files: c[:1], Config: config.Options{Path: c[1]}})
		if err == nil || !strings.Contains(err.Error(), want) || testkit.ReadFile(t, c[1]) != files["project/"+c[1]] {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	report, err := Run(Options{Files: []string{"client.json"}, DryRun: true})
	expect.NoError(t, err)
	if _, err := os.Stat(report.Path); err == nil || report.Added != 1 {
		t.Errorf("a dry run wrote the file, or would add %d", report.Added)
	}
}

func TestABadEntryCostsOnlyItself(t *testing.T) {
	home(t, map[string]string{"project/client.json": `{"mcpServers": {"bad": {"command": "x", "disabledTool": ["rm"]}, "good": {"command": "y"}}}`})
	report, got := imported(t, Options{Files: []string{"client.json"}})
	if bad := report.Sources[0].Servers[0]; len(got) != 1 || !bad.Failed || !strings.Contains(bad.Skipped, "disabledTools") {
		t.Errorf("got %+v, and %+v", got, bad)
	}
}

// FuzzValuesSurvive takes any argument from a client's JSON to both of our formats.
func FuzzValuesSurvive(f *testing.F) {
	for _, seed := range []string{"null", " a: #b ", "1e3", "x\n y\r\n", "\n", "[mcp_servers.a]\ncommand = 'x'\nenv_vars = [{name = 'A'}]"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		if root, err := parse("config.toml", []byte(value)); err == nil && at(root, "mcp_servers", "a") != nil {
			codexEntry(at(root, "mcp_servers", "a"))
		}
		if !utf8.ValidString(value) || strings.Contains(value, "${") || strings.HasPrefix(value, "~") {
			return
		}
		entry, _ := json.Marshal(map[string]any{"command": "x", "args": []string{value}, "env": map[string]string{"A": value}})
		written, err := parse("client.json", entry)
		expect.NoError(t, err)
		server := &Server{written: written}
		(&Source{}).adopt(server, &group{})
		for _, path := range []string{"ours.yaml", "ours.json"} {
			target, err := openTarget(path)
			expect.NoError(t, err)
			data, err := target.with(mapping(text("mcpServers"), mapping(text("a"), server.node)))
			expect.NoError(t, err)
			loaded, err := config.Parse(data, config.Options{Path: path, DataDir: "."})
			expect.NoError(t, err)
			if got := loaded.Proxy.Servers[0]; got.Args[0] != value || got.Env["A"] != value {
				t.Errorf("%q became %q and %q in\n%s", value, got.Args[0], got.Env["A"], data)
			}
		}
	})
}
