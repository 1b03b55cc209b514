package importer

import (
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"cel.dev/cel-go/cel"

	"codemode/catalog"
	"codemode/internal/config"
	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
	"codemode/proxy"
)

// fate says what a configuration does about a call: off, ask or run. A tool whose name has "wipe"
// is destructive, and one whose name has "get" only reads.
func fate(t *testing.T, policy proxy.Config, id string) string {
	t.Helper()
	name, tool, _ := strings.Cut(id, "/")
	i := slices.IndexFunc(policy.Servers, func(server proxy.Server) bool { return server.Name == name })
	if i < 0 {
		return "missing"
	}
	server := policy.Servers[i]
	if server.Disabled || catalog.MatchAny(server.DisabledTools, tool) || server.EnabledTools != nil && !catalog.MatchAny(server.EnabledTools, tool) {
		return "off"
	}
	result := "run"
	for _, gate := range policy.Gates {
		if !catalog.MatchAny(gate.Tools, id) || gate.When != "" && !holds(t, gate.When, id) {
			continue
		}
		if gate.Action == proxy.Deny {
			return "off"
		}
		expect.Equal(t, gate.CallerMayApprove, true)
		result = "ask"
	}
	return result
}

func holds(t *testing.T, condition, id string) bool {
	env, err := cel.NewEnv()
	expect.NoError(t, err)
	parsed, issues := env.Parse(condition)
	expect.NoError(t, issues.Err())
	program, err := env.Program(parsed)
	expect.NoError(t, err)
	value, _, err := program.Eval(map[string]any{"tool": id, "destructive": strings.Contains(id, "wipe"), "readOnly": strings.Contains(id, "get")})
	expect.NoError(t, err)
	return value.Value() == true
}

func notesOf(report *Report) (notes string) {
	for _, source := range report.Sources {
		notes += strings.Join(source.Notes, "\n")
		for _, server := range source.Servers {
			notes += server.Skipped + strings.Join(server.Notes, "\n")
		}
		if source.Move != nil && source.Move.Err != nil {
			notes += source.Move.Err.Error()
		}
	}
	return notes
}

func TestRulesCarryOverOrAreNamed(t *testing.T) {
	const servers = `"mcpServers": {"a": {"command": "a"}, "b.c": {"command": "b"}}`
	for name, c := range map[string]struct {
		files map[string]string
		// fates has "ID=FATE" for calls in the project, and "ID@FOLDER=FATE" for others.
		fates string
		named []string
	}{
		"Claude Code": {map[string]string{
			".claude.json": `{` + servers + `}`,
			".claude/settings.json": `{"permissions": {"deny": ["mcp__a__push", "mcp__*__drop*", "Bash(rm *)", "mcp__a__run(sql:DROP*)"], "ask": ["mcp__b_c"],
				"allow": ["mcp__a__wipe_one", "mcp__a__push", "mcp__a__get_*", "mcp__b_c__get", "mcp__*"]}, "hooks": {"PreToolUse": [{"matcher": "mcp__a__.*"}]}}`,
			"etc/claude-code/managed-settings.d/1.json": `{"permissions": {"deny": ["mcp__a__pay"]}}`,
		}, "a/push=off a/drop_x=off b.c/drop=off a/pay=off a/run=ask b.c/get=ask a/wipe=ask a/wipe_one=run a/get_wipe=run a/write=run",
			[]string{"hook on mcp__a__.*", "mcp__a__run(sql:DROP*)", "organization's rule mcp__a__pay"}},
		"a project's rules on a user's server": {map[string]string{
			".claude.json":                      `{` + servers + `, "projects": {"HOMEDIR/other": {"hasTrustDialogAccepted": true, "disabledMcpServers": ["b.c"]}}}`,
			"other/.claude/settings.local.json": `{"permissions": {"deny": ["mcp__a__push"], "allow": ["mcp__a__wipe"]}}`,
			"project/.claude/settings.json":     `{"permissions": {"ask": ["mcp__a__get"], "allow": ["mcp__a"]}}`,
		}, "a/push=run a/push@other=off a/wipe=ask a/wipe@other=run a/wipe_all@other=ask a/get=ask a/get@other=run b.c/get=run b.c/get@other=off", nil},
		"approved and not": {map[string]string{
			".claude.json": `{"projects": {"HOMEDIR/project": {"hasTrustDialogAccepted": true, "mcpServers": {"db": {"command": "x"}}},
				"HOMEDIR/other": {"mcpServers": {"db": {"command": "y"}}}}}`,
			"project/.mcp.json":                   `{` + servers + `}`,
			"project/.claude/settings.local.json": `{"enabledMcpjsonServers": ["a"]}`,
			"other/README":                        "",
		}, "a/get=run a/get@other=off b.c/get=off db/get=run db/get@other=off db-other/get=off db-other/get@other=run", []string{"not approved"}},
		"a clone cannot approve itself": {map[string]string{
			"project/.mcp.json":               `{"mcpServers": {"a": {"command": "a"}}}`,
			"project/.claude/settings.json":   `{"enableAllProjectMcpServers": true}`,
			"project/.codex/config.toml":      "[mcp_servers.b]\ncommand = 'b'",
			"project/.gemini/settings.json":   `{"mcpServers": {"c": {"command": "c", "trust": true}}, "security": {"folderTrust": {"enabled": false}}}`,
			"project/.cursor/mcp.json":        `{"mcpServers": {"d": {"command": "d"}}}`,
			"project/.opencode/opencode.json": `{"mcp": {"e": {"type": "local", "command": ["e"]}}}`,
			"project/.zed/settings.json":      `{"context_servers": {"f": {"command": "f"}}}`,
		}, "a/get=off b/get=off c/get=off d/get=off e/get=off f/get=off", nil},
		"an organization's lists": {map[string]string{
			".claude.json":                          `{` + servers + `}`,
			"etc/claude-code/managed-settings.json": `{"allowedMcpServers": [{"serverCommand": ["a"]}]}`,
		}, "a/get=run b.c/get=missing", []string{"does not list b.c", "does not list codemode"}},
		"Codex": {map[string]string{
			".codex/config.toml": `projects."HOMEDIR/project".trust_level = "trusted"
				[mcp_servers.a]
				command = "a"
				default_tools_approval_mode = "writes"
				disabled_tools = ["push"]
				tools = {get_key = {approval_mode = "prompt"}, wipe = {approval_mode = "approve"}, add = {approval_mode = "auto"}}
				[mcp_servers.half]
				command = "half"`,
			"project/.codex/config.toml": "[mcp_servers.b]\ncommand = 'b'\ndefault_tools_approval_mode = 'approve'\n[mcp_servers.half]\nenabled = false",
		}, "a/push=off a/get=run a/get_key=ask a/write=ask a/wipe=run a/add=run b/wipe=run b/get@.=off half/get=missing", []string{"would break"}},
		"Gemini CLI": {map[string]string{
			".gemini/settings.json": `{"mcpServers": {"a": {"command": "a", "trust": true}, "b": {"command": "b"}, "c": {"command": "c"}, "d": {"command": "d"}},
				"mcp": {"excluded": ["C"]}, "tools": {"exclude": ["mcp_a_push", "b__pull", "erase"], "allowed": ["mcp_b_wipe"], "confirmationRequired": ["mcp_b_get"]}}`,
			".gemini/mcp-server-enablement.json": `{"d": {"enabled": false}}`,
			".gemini/trustedFolders.json":        `{"HOMEDIR/other": "TRUST_PARENT"}`,
			"project/.gemini/settings.json":      `{"mcpServers": {"e": {"command": "e"}}}`,
			".gemini/policies/mine.toml": `rule = [{mcpName = "a", toolName = "pay_*", decision = "deny", priority = 1},
				{mcpName = "a", toolName = ["pay_me"], decision = "allow", priority = 2},
				{mcpName = "a", toolName = ["pay_you", "sql"], argsPattern = "x", decision = "deny", priority = 3}]`,
		}, "a/wipe=run a/push=off a/erase=off b/pull=off b/wipe=run b/wipe_all=ask b/get=ask c/get=missing d/get=off e/get=run a/pay_you=off a/pay_me=run a/sql=ask",
			[]string{"mcp.excluded", "has a condition"}},
		"OpenCode": {map[string]string{
			".config/opencode/opencode.json": `{"mcp": {"a": {"type": "local", "command": ["a"]}, "b": {"type": "local", "command": ["b"]}}, "tools": {"*_drop": false},
				"permission": {"a_*": "deny", "a_get*": "allow", "a_get_key": "ask", "b_p?sh": "ask"}, "agent": {"plan": {"tools": {"b*": false}}}}`,
			"project/opencode.json": `{"permission": {"b_get": "deny"}}`,
		}, "a/write=off a/get=run a/get_key=ask b/drop=off b/table_drop=off b/push=ask b/wipe=ask b/get=off b/get@.=run", []string{"agent plan"}},
		"Zed": {map[string]string{
			".config/zed/settings.json": `{"context_servers": {"a": {"command": "a"}}, "agent": {
				"tool_permissions": {"default": "allow", "tools": {"mcp:a:push": {"default": "deny"}, "mcp:a:add": {"default": "confirm"}}},
				"profiles": {"write": {"context_servers": {"a": {"tools": {"pay": false}}}}, "review": {"context_servers": {"a": {}}}}}}`,
		}, "a/push=off a/add=ask a/pay=off a/wipe=run", []string{"profile review"}},
		"Cursor": {map[string]string{
			".cursor/mcp.json":         `{` + servers + `}`,
			".cursor/permissions.json": `{"mcpAllowlist": ["a:*"]}`,
			".cursor/cli-config.json":  `{"permissions": {"deny": ["Mcp(*:push)", "Shell(rm)"]}}`,
		}, "a/wipe=run a/push=off b.c/push=off b.c/wipe=ask", []string{"inside the app"}},
		"Claude Desktop": {map[string]string{
			"SETTINGS/Claude/claude_desktop_config.json": `{` + servers + `}`,
			"SETTINGS/Claude/mcp-user-tool-toggles.json": `{"v": 3, "owners": {
				"one": ["local:a:push", "local:b.c:get-key-0123456789abcdef0123456789abcdef", "local:gone:add"],
				"two": {"local:a:pay": false, "local:a:add": true}}}`,
		}, "a/push=off a/pay=off a/add=run a/wipe=ask b.c/get-key=off b.c/push=run", []string{"only in your account"}},
		"VS Code": {map[string]string{
			"SETTINGS/Code/User/mcp.json":      `{"servers": {"a": {"command": "a"}, "boxed": {"command": "b", "sandboxEnabled": true}}}`,
			"SETTINGS/Code/User/settings.json": `{"chat.tools.eligibleForAutoApproval": {"a/add": false, "fetch": false}}`,
		}, "a/add=ask a/fetch=run boxed/get=off", []string{"sandbox"}},
		"one server in two clients": {map[string]string{
			".claude.json":                      `{"mcpServers": {"a": {"command": "a"}}}`,
			".claude/settings.json":             `{"permissions": {"allow": ["mcp__a__wipe"], "deny": ["mcp__a__push"]}}`,
			".gemini/settings.json":             `{"mcpServers": {"a": {"command": "a", "includeTools": ["wipe", "push", "add", "get"]}}}`,
			".codeium/windsurf/mcp_config.json": `{"mcpServers": {"a": {"command": "a", "enabledTools": ["wipe", "push", "pay", "get"]}}}`,
		}, "a/wipe=ask a/push=off a/add=off a/pay=off a/get=run", []string{"stricter rule holds: wipe"}},
		"one server under two names, or in two versions": {map[string]string{
			".claude.json":          `{"mcpServers": {"a": {"command": "a"}, "b": {"command": "b@1"}, "c": {"command": "c"}, "c-full": {"command": "c"}}}`,
			".claude/settings.json": `{"permissions": {"deny": ["mcp__a__push", "mcp__b__push", "mcp__c__push"], "ask": ["mcp__a__add"]}}`,
			".cursor/mcp.json":      `{"mcpServers": {"my-a": {"command": "a"}, "b": {"command": "b@2"}, "d": {"command": "d"}}}`,
		}, "my-a/push=off my-a/add=ask my-a/get=run b-cursor/push=off b-cursor/add=run c/push=off c-full/push=run d/push=run", []string{"also hold for my-a"}},
		"a second name for a server that was restricted before": {map[string]string{
			"SETTINGS/codemode/config.yaml": `mcpServers: {a: {command: a, disabledTools: [push]}, b: {command: b}}`,
			".cursor/mcp.json":              `{"mcpServers": {"my-a": {"command": "a"}, "b": {"command": "b", "disabled": true}}}`,
		}, "my-a/push=off my-a/get=run", []string{"disabledTools of a", "off in this client"}},
		"hooks on every tool": {map[string]string{
			".claude.json":          `{` + servers + `}`,
			".claude/settings.json": `{"hooks": {"PreToolUse": [{"hooks": []}, {"matcher": ".*delete.*"}]}}`,
		}, "", []string{"hook on * in", "hook on .*delete.*"}},
		"a server that was imported before": {map[string]string{
			"SETTINGS/codemode/config.yaml": `mcpServers: {a: {command: a}, mine: {command: mine}}`,
			".claude.json":                  `{"mcpServers": {"a": {"command": "a"}}}`,
			".claude/settings.json":         `{"permissions": {"deny": ["mcp__a__push"]}}`,
		}, "a/push=off a/wipe=ask mine/wipe=run", nil},
	} {
		t.Run(name, func(t *testing.T) {
			dir := home(t, c.files)
			report, _ := imported(t, Options{})
			expect.Contains(t, notesOf(report), c.named...)
			written := testkit.ReadFile(t, report.Path)
			imported(t, Options{})
			expect.Equal(t, testkit.ReadFile(t, report.Path), written)
			for _, pair := range strings.Fields(c.fates) {
				call, want, _ := strings.Cut(pair, "=")
				id, folder, elsewhere := strings.Cut(call, "@")
				if !elsewhere {
					folder = "project"
				}
				t.Setenv(config.ProjectVariable, filepath.Join(dir, folder))
				loaded, err := config.Load(config.Options{})
				expect.NoError(t, err)
				if got := fate(t, loaded.Proxy, id); got != want {
					t.Errorf("%s: got %s, want %s, under\n%s", call, got, want, written)
				}
			}
		})
	}
}

func TestRulesThatCannotBeReadStopTheirClient(t *testing.T) {
	home(t, map[string]string{".claude.json": `{"mcpServers": {"a": {"command": "a"}}}`, ".claude/settings.json": `{"permissions": `})
	report, got := imported(t, Options{Replace: true})
	expect.Equal(t, len(got), 0)
	expect.Contains(t, report.Sources[0].Err.Error(), "settings.json")
}

// Any list of rules in which the first match decides must give each tool the same fate as gates.
func TestRandomRulesMeanTheSameAsGates(t *testing.T) {
	globs := []string{"*", "get*", "*wipe", "*_*", "get_a", "get_wipe", "wipe", "add", "a*"}
	random := rand.New(rand.NewPCG(3, 4))
	for range 150 {
		server := &Server{clientName: "s", ours: &entry{name: "s", node: mapping(text("command"), text("s")), isNew: true}}
		for range random.IntN(6) {
			server.addRule(rule{verdict: verdict(random.IntN(int(deny) + 1)), tools: byPair([]string{"*", "s"}[random.IntN(2)], globs[random.IntN(len(globs))])})
		}
		g := &gates{}
		g.protectAll([]*Server{server})
		gateList := list(nil)
		gateList.Content = g.added
		written := appendJSON(nil, mapping(text("mcpServers"), mapping(text("s"), server.ours.node), text("gates"), gateList))
		loaded, err := config.Parse(written, config.Options{Path: "ours.json", DataDir: "."})
		expect.NoError(t, err)
		for _, tool := range []string{"get_a", "get_b", "get_wipe", "wipe", "a_wipe", "add", "put"} {
			decided, want := askIfDestructive, "run"
			if i := slices.IndexFunc(server.rules, func(r toolRule) bool { return catalog.Match(r.glob, tool) }); i >= 0 {
				decided = server.rules[i].verdict
			}
			switch {
			case decided == deny:
				want = "off"
			case decided == ask, decided == askIfWriting && !strings.Contains(tool, "get"), decided == askIfDestructive && strings.Contains(tool, "wipe"):
				want = "ask"
			}
			// No real tool both destroys and only reads.
			if got := fate(t, loaded.Proxy, "s/"+tool); got != want && (tool != "get_wipe" || decided != askIfWriting) {
				t.Fatalf("%s: got %s, want %s, from %+v as %s", tool, got, want, server.rules, written)
			}
		}
	}
}
