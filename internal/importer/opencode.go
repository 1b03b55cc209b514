package importer

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"codemode/internal/config"
	"codemode/internal/config/document"
)

var openCodeVariable = regexp.MustCompile(`\{env:(\w+)\}`)

func openCodeEntry(server *Server) *yaml.Node {
	node := rewrite(literally(server.written), func(value string) string { return openCodeVariable.ReplaceAllString(value, "$${$1}") })
	if !hasTarget(node) {
		server.leave("it only changes an entry of another file")
	}
	if words := itemsAt(node, "command"); len(words) > 0 {
		set(node, "command", words[0])
		if len(words) > 1 {
			set(node, "args", &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle, Content: words[1:]})
		}
	}
	take(node, "type")
	set(node, "env", take(node, "environment"))
	oauth := document.Get(node, "oauth")
	set(oauth, "scopes", take(oauth, "scope"))
	redirectFromPort(oauth, "/mcp/oauth/callback")
	if document.Entries(oauth) == nil {
		take(node, "oauth")
	}
	return node
}

// readOpenCode takes the files from the weakest to the strongest. In each, the last rule that matches decides.
func (p *policy) readOpenCode(root *yaml.Node) {
	changedIn := map[string]string{}
	add := func(file, project string) {
		settings := p.read(file)
		for _, rule := range openCodeRules(settings, project) {
			if rule.verdict != allow || p.vouchedFor(project) {
				p.rules = append(p.rules, rule)
			}
		}
		for _, agent := range document.Entries(at(settings, "agent")) {
			if openCodeRules(agent.Value, "") != nil {
				p.note("The rules of the agent %s in %s do not carry over: any agent that may use codemode reaches all of its tools.", agent.Key.Value, file)
			}
		}
		for _, entry := range document.Entries(at(settings, "mcp")) {
			if !hasTarget(entry.Value) && !config.SameFile(file, p.source.Path) {
				changedIn[entry.Key.Value] = file
			}
		}
	}
	names := []string{"opencode.json", "opencode.jsonc"}
	for _, name := range names {
		add(openCodeFile(name), "")
	}
	if p.source.Project == "" && !p.source.isUserFile() {
		p.rules = append(p.rules, openCodeRules(root, "")...)
	}
	for _, project := range p.projects() {
		for _, name := range append(names, ".opencode/opencode.json", ".opencode/opencode.jsonc") {
			add(filepath.Join(project, name), project)
		}
	}
	for _, name := range names {
		add(filepath.Join(systemFolder("/etc/opencode", "/Library/Application Support/opencode", `C:\ProgramData\opencode`), name), "")
	}
	slices.Reverse(p.rules)
	p.noteOtherProjects()
	p.judge = func(server *Server) {
		if file := changedIn[server.clientName]; file != "" {
			server.leave("%s changes this entry", file)
		}
		p.holdUnlessNamed(server)
	}
}

func openCodeRules(settings *yaml.Node, project string) (rules []rule) {
	add := func(glob string, verdict verdict, condition string) {
		// A star in the place of "?" matches more, which only a refusal may do.
		if verdict != allow {
			glob = strings.ReplaceAll(glob, "?", "*")
		}
		next := rule{verdict: verdict, project: project, tools: byFullName(glob, func(server string) string { return safeName(server) + "_" })}
		if condition == "*" {
			rules = append(rules, next)
		} else if verdict != allow {
			rules = append(rules, next.withCondition(glob))
		}
	}
	verdictOf := func(word *yaml.Node) verdict {
		if verdict, known := map[string]verdict{"allow": allow, "true": askIfDestructive, "deny": deny, "false": deny}[strings.ToLower(word.Value)]; known {
			return verdict
		}
		return ask
	}
	permission := at(settings, "permission")
	if !document.IsNull(permission) && permission.Kind == yaml.ScalarNode {
		permission = mapping(text("*"), permission)
	}
	for _, entry := range slices.Concat(document.Entries(at(settings, "tools")), document.Entries(permission)) {
		if entry.Value.Kind == yaml.ScalarNode {
			add(entry.Key.Value, verdictOf(entry.Value), "*")
		}
		for _, pattern := range document.Entries(entry.Value) {
			add(entry.Key.Value, verdictOf(pattern.Value), pattern.Key.Value)
		}
	}
	return rules
}
