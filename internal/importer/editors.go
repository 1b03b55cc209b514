package importer

import (
	"cmp"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"

	"codemode/internal/config/document"
)

func zedEntry(server *Server) *yaml.Node {
	node := literally(server.written)
	if !hasTarget(node) {
		server.leave("an extension of Zed starts it")
	}
	if isTrue(node, "remote") {
		server.leave("Zed starts it on the remote machine")
	}
	// Older settings have {path, args, env} under command.
	if command := document.Get(node, "command"); document.Entries(command) != nil {
		set(node, "args", document.Get(command, "args"))
		set(node, "env", document.Get(command, "env"))
		set(node, "command", document.Get(command, "path"))
	}
	take(node, "source")
	take(node, "settings")
	return node
}

// readZed reads the agent's settings, which only the user's file may hold.
func (p *policy) readZed(root *yaml.Node) {
	agent := cmp.Or(at(root, "agent"), at(p.read(zedFile()), "agent"))
	if p.source.Project != "" {
		agent = at(p.read(zedFile()), "agent")
	}
	verdicts := map[string]verdict{"allow": allow, "confirm": ask, "deny": deny}
	for _, tool := range document.Entries(at(agent, "tool_permissions", "tools")) {
		name, isMCP := strings.CutPrefix(tool.Key.Value, "mcp:")
		server, name, _ := strings.Cut(name, ":")
		if !isMCP {
			continue
		}
		if itemsAt(tool.Value, "always_deny") != nil || itemsAt(tool.Value, "always_confirm") != nil {
			p.rules = append(p.rules, rule{tools: byPair(server, name)}.withCondition(tool.Key.Value))
		}
		if verdict, known := verdicts[textAt(tool.Value, "default")]; known {
			p.rules = append(p.rules, rule{verdict: verdict, tools: byPair(server, name)})
		}
	}
	// To confirm each call is what every client does unless told otherwise, so it is no rule.
	if verdict, known := verdicts[textAt(at(agent, "tool_permissions"), "default")]; known && verdict != ask {
		p.rules = append(p.rules, rule{verdict: verdict, tools: byPair("*", "*")})
	} else if !known && isTrue(agent, "always_allow_tool_actions") {
		p.rules = append(p.rules, rule{verdict: allow, tools: byPair("*", "*")})
	}
	p.readZedProfiles(agent)
}

// readZedProfiles carries over the tools that the default profile leaves off.
func (p *policy) readZedProfiles(agent *yaml.Node) {
	usual := cmp.Or(textAt(agent, "default_profile"), "write")
	var off []rule
	for _, profile := range document.Entries(at(agent, "profiles")) {
		servers := at(profile.Value, "context_servers")
		takesAll := isTrue(profile.Value, "enable_all_context_servers") || profile.Key.Value == "write" && !isFalse(profile.Value, "enable_all_context_servers")
		switch {
		case profile.Key.Value != usual && len(document.Entries(servers)) > 0:
			p.note("The tool choices of the profile %s do not carry over: a profile that has codemode reaches all of its tools.", profile.Key.Value)
			continue
		case profile.Key.Value != usual:
			continue
		case !takesAll && at(servers, ownName) == nil:
			p.note("The profile %s lists its tools one by one, which does not carry over. Add codemode's to it, and set enabledTools on the servers.", usual)
		}
		for _, server := range document.Entries(servers) {
			for _, tool := range document.Entries(at(server.Value, "tools")) {
				if tool.Value.Value == "false" {
					off = append(off, rule{verdict: deny, tools: byPair(server.Key.Value, tool.Key.Value)})
				}
			}
		}
	}
	p.rules = append(off, p.rules...)
}

// readCursor reads the editor's allow-list, and the rules of Cursor's command line.
func (p *policy) readCursor() {
	add := func(verdict verdict, pair, project string) {
		if servers, tools, ok := strings.Cut(pair, ":"); verdict != allow || ok && p.vouchedFor(project) {
			p.rules = append(p.rules, rule{verdict: verdict, tools: byPair(strings.TrimSpace(servers), cmp.Or(strings.TrimSpace(tools), "*")), project: project})
		}
	}
	read := func(editor, cli, project string) {
		for _, pair := range textsAt(p.read(editor), "mcpAllowlist") {
			add(allow, pair, project)
		}
		permissions := at(p.read(cli), "permissions")
		for verdict, key := range map[verdict]string{deny: "deny", allow: "allow"} {
			for _, written := range textsAt(permissions, key) {
				if pair, ok := strings.CutPrefix(written, "Mcp("); ok {
					add(verdict, strings.TrimSuffix(pair, ")"), project)
				}
			}
		}
	}
	read(cursorFile("permissions.json"), inHome("CURSOR_CONFIG_DIR", ".cursor", "cli-config.json"), "")
	for _, project := range p.projects() {
		read(filepath.Join(project, ".cursor", "permissions.json"), filepath.Join(project, ".cursor", "cli.json"), project)
	}
	p.strictestFirst()
	if hooks := filepath.Join(filepath.Dir(p.source.Path), "hooks.json"); itemsAt(p.read(hooks), "hooks", "beforeMCPExecution") != nil {
		p.note("The hook beforeMCPExecution in %s will no longer see single tools, only codemode's execute.", hooks)
	}
	p.noteUnreadable()
	p.noteOtherProjects()
}

// readVSCode reads the tools that VS Code is told always to ask about.
func (p *policy) readVSCode() {
	read := func(file, project string) {
		for _, tool := range document.Entries(at(p.read(file), "chat.tools.eligibleForAutoApproval")) {
			if tool.Value.Value == "false" {
				selects := byFullName(tool.Key.Value, func(server string) string { return server + "/" })
				p.rules = append(p.rules, rule{verdict: ask, tools: selects, project: project})
			}
		}
	}
	for _, file := range userFiles() {
		if file.client == VSCode && filepath.Base(file.path) == "settings.json" {
			read(file.path, "")
		}
	}
	for _, project := range p.projects() {
		read(filepath.Join(project, ".vscode", "settings.json"), project)
	}
	p.noteUnreadable()
}
