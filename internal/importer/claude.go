package importer

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"codemode/catalog"
	"codemode/internal/config"
	"codemode/internal/config/document"
)

// claudeSettings is one of Claude Code's settings files, or a project's part of ~/.claude.json.
type claudeSettings struct {
	root          *yaml.Node
	path, project string
	managed       bool
	// trusted says that the file may approve servers and allow tools, as well as refuse them.
	trusted bool
}

func (p *policy) readClaudeCode(root *yaml.Node) {
	managed := systemFolder("/etc/claude-code", "/Library/Application Support/ClaudeCode", `C:\Program Files\ClaudeCode`)
	files := p.claudeSettings(root, managed)
	onlyManaged := slices.ContainsFunc(files, func(file claudeSettings) bool {
		return file.managed && isTrue(file.root, "allowManagedPermissionRulesOnly")
	})
	for _, file := range files {
		file.trusted = file.trusted && (file.managed || !onlyManaged)
		p.addClaudeRules(file)
	}
	if folder := p.source.plugin; folder != "" {
		// Rules know a plugin's server as plugin_PLUGIN_SERVER.
		plugin := cmp.Or(textAt(p.read(folder, ".claude-plugin", "plugin.json"), "name"), filepath.Base(folder))
		for _, rule := range p.rules {
			selects := rule.tools
			rule.tools = func(server string) []string { return selects("plugin_" + plugin + "_" + server) }
			p.rules = append(p.rules, rule)
		}
	}
	p.strictestFirst()
	isExclusive := p.read(managed, "managed-mcp.json") != nil
	refusal := func(name string, entry *yaml.Node) string {
		if isExclusive {
			return "Claude Code runs only the servers of managed-mcp.json"
		}
		return claudeRefusal(files, name, entry)
	}
	p.barred = refusal(ownName, nil)
	p.judge = func(server *Server) {
		if reason := refusal(server.clientName, server.written); reason != "" {
			server.leave("%s", reason)
		}
		if p.source.Project != "" && !claudeApproves(files, server.clientName) {
			server.hold("you have not approved it in Claude Code")
		}
		for _, file := range files {
			refused := p.source.Project != "" && slices.Contains(textsAt(file.root, "disabledMcpjsonServers"), server.clientName)
			switch {
			case !refused && !slices.Contains(textsAt(file.root, "disabledMcpServers"), server.clientName):
			case file.project == "" || file.project == server.project || p.source.Project != "":
				server.switchOff()
			case server.project == "":
				server.notIn = append(server.notIn, file.project)
			}
		}
	}
}

func (p *policy) claudeSettings(root *yaml.Node, managed string) (files []claudeSettings) {
	for _, path := range append(filesIn(filepath.Join(managed, "managed-settings.d"), ".json"), filepath.Join(managed, "managed-settings.json")) {
		files = append(files, claudeSettings{root: p.read(path), path: path, managed: true, trusted: true})
	}
	user := inHome("CLAUDE_CONFIG_DIR", ".claude", "settings.json")
	files = append(files, claudeSettings{root: p.read(user), path: user, trusted: true})
	if p.source.Project != "" || p.source.plugin != "" {
		root = p.read(claudeCodeFile())
	}
	known := at(root, "projects")
	for _, project := range p.projects(keysOf(known)...) {
		trusted := p.vouchedFor(project) || config.SameFile(project, inHome("", ""))
		for _, entry := range document.Entries(known) {
			trusted = trusted || within(project, entry.Key.Value) && isTrue(entry.Value, "hasTrustDialogAccepted")
			if filepath.Clean(entry.Key.Value) == project {
				files = append(files, claudeSettings{root: entry.Value, path: claudeCodeFile(), project: project, trusted: true})
			}
		}
		for _, name := range []string{"settings.json", "settings.local.json"} {
			if path := filepath.Join(project, ".claude", name); !config.SameFile(path, user) {
				files = append(files, claudeSettings{root: p.read(path), path: path, project: project, trusted: trusted})
			}
		}
	}
	return files
}

func (p *policy) addClaudeRules(file claudeSettings) {
	permissions := at(file.root, "permissions")
	for verdict, key := range map[verdict]string{deny: "deny", ask: "ask", allow: "allow"} {
		for _, written := range textsAt(permissions, key) {
			name, condition, _ := strings.Cut(written, "(")
			next := rule{verdict: verdict, tools: claudeSelector(name), project: file.project}
			server, _, _ := strings.Cut(strings.TrimPrefix(name, "mcp__"), "__")
			switch {
			// Claude Code allows nothing by a rule that leaves the server open.
			case verdict == allow && (!file.trusted || condition != "" || strings.Contains(server, "*")):
				continue
			case condition != "" && condition != ")" && condition != "*)":
				next = next.withCondition(written)
			case file.managed && verdict != allow:
				next.note = "your organization's rule " + written + " is copied, but Claude Code can no longer enforce it"
			}
			p.rules = append(p.rules, next)
		}
	}
	if textAt(permissions, "defaultMode") == "dontAsk" {
		p.note("The mode dontAsk in %s does not carry over: once you allow codemode, tools that no rule names will run.", file.path)
	}
	p.noteHooks(file.path, slices.Concat(itemsAt(file.root, "hooks", "PreToolUse"), itemsAt(file.root, "hooks", "PermissionRequest")))
}

// claudeSelector reads mcp__SERVER and mcp__SERVER__TOOL, in which any part may have a star.
func claudeSelector(name string) selector {
	return func(server string) []string {
		for _, spelling := range []string{safeName(server), server} {
			if tool, ok := strings.CutPrefix(name+"__", "mcp__"+spelling+"__"); ok {
				return []string{cmp.Or(strings.TrimSuffix(tool, "__"), "*")}
			}
		}
		rest, isMCP := strings.CutPrefix(name, "mcp__")
		if servers, tools, ok := strings.Cut(rest, "__"); isMCP && ok && catalog.Match(servers, safeName(server)) {
			return []string{tools}
		} else if isMCP && ok {
			return nil
		}
		return byFullName(name, func(server string) string { return "mcp__" + safeName(server) + "__" })(server)
	}
}

func claudeApproves(files []claudeSettings, name string) bool {
	return slices.ContainsFunc(files, func(file claudeSettings) bool {
		return file.trusted && (isTrue(file.root, "enableAllProjectMcpServers") || slices.Contains(textsAt(file.root, "enabledMcpjsonServers"), name))
	})
}

// claudeRefusal says which list of servers keeps Claude Code from starting an entry, if one does.
func claudeRefusal(files []claudeSettings, name string, entry *yaml.Node) (reason string) {
	lists := func(item *yaml.Node) bool {
		command, address := textsAt(item, "serverCommand"), textAt(item, "serverUrl")
		return textAt(item, "serverName") == name ||
			command != nil && slices.Equal(command, append(textsAt(entry, "command"), textsAt(entry, "args")...)) ||
			address != "" && addressOf(entry) != "" && catalog.Match(strings.ToLower(address), strings.ToLower(addressOf(entry)))
	}
	allowed := false
	onlyManaged := false
	// The managed files come first.
	for _, file := range files {
		if slices.ContainsFunc(itemsAt(file.root, "deniedMcpServers"), lists) {
			return "deniedMcpServers in " + file.path + " lists " + name
		}
		onlyManaged = onlyManaged || file.managed && isTrue(file.root, "allowManagedMcpServersOnly")
		if at(file.root, "allowedMcpServers") != nil && (file.managed || !onlyManaged && file.project == "") {
			allowed = allowed || slices.ContainsFunc(itemsAt(file.root, "allowedMcpServers"), lists)
			reason = "allowedMcpServers in " + file.path + " does not list " + name
		}
	}
	if allowed {
		return ""
	}
	return reason
}
