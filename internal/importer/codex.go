package importer

import (
	"path/filepath"
	"slices"

	"go.yaml.in/yaml/v3"

	"codemode/internal/config"
	"codemode/internal/config/document"
)

// codexEntry spells a table in our keys. Those that are left stay, for the loader to judge.
func codexEntry(written *yaml.Node) *yaml.Node {
	rest := literally(written)
	env, headers := stringTable(take(rest, "env")), stringTable(take(rest, "http_headers"))
	for _, variable := range itemsAt(take(rest, "env_vars")) {
		name := variable.Value + textAt(variable, "name")
		if _, given := env[name]; !given {
			env[name] = "${" + name + ":-}"
		}
	}
	for header, variable := range stringTable(take(rest, "env_http_headers")) {
		headers[header] = "${" + variable + ":-" + headers[header] + "}"
	}
	if token := take(rest, "bearer_token"); token != nil {
		headers["Authorization"] = "Bearer " + token.Value
	}
	if variable := take(rest, "bearer_token_env_var"); variable != nil {
		headers["Authorization"] = "Bearer ${" + variable.Value + "}"
	}
	node := mapping()
	for _, key := range []string{"command", "args", "cwd", "url", "enabledTools", "disabledTools"} {
		set(node, key, take(rest, key))
	}
	if len(env) > 0 {
		set(node, "env", table(env))
	}
	if len(headers) > 0 {
		set(node, "headers", table(headers))
	}
	oauth, client := mapping(), take(rest, "oauth")
	set(oauth, "clientId", document.Get(client, "client_id"))
	set(oauth, "clientSecret", document.Get(client, "client_secret"))
	set(oauth, "redirectUrl", document.Get(client, "callback_url"))
	set(oauth, "callbackPort", document.Get(client, "callback_port"))
	redirectFromPort(oauth, "/callback")
	set(oauth, "scopes", take(rest, "scopes"))
	set(oauth, "resource", take(rest, "oauth_resource"))
	if len(oauth.Content) > 0 {
		set(node, "oauth", oauth)
	}
	for _, key := range []string{"auth", "tools", "default_tools_approval_mode"} {
		take(rest, key)
	}
	if rest.Kind == yaml.MappingNode {
		node.Content = append(node.Content, rest.Content...)
	}
	return node
}

func stringTable(node *yaml.Node) map[string]string {
	values := map[string]string{}
	for _, entry := range document.Entries(node) {
		values[entry.Key.Value] = entry.Value.Value
	}
	return values
}

func (p *policy) readCodex() {
	user := p.read(codexFile())
	trusted := p.source.Project == ""
	for _, project := range document.Entries(at(user, "projects")) {
		trusted = trusted || config.SameFile(project.Key.Value, p.source.Project) && textAt(project.Value, "trust_level") == "trusted"
	}
	// Codex merges the tables of one name, so neither half works without the other.
	halves := map[string]string{}
	others := []string{codexFile()}
	for _, project := range p.projects(keysOf(at(user, "projects"))...) {
		others = append(others, filepath.Join(project, ".codex", "config.toml"))
	}
	for _, file := range others {
		for _, entry := range document.Entries(at(p.read(file), "mcp_servers")) {
			if !hasTarget(entry.Value) && !config.SameFile(file, p.source.Path) {
				halves[entry.Key.Value] = file
			}
		}
	}
	requirements := filepath.Join(systemFolder("/etc/codex", "/etc/codex", `C:\ProgramData\OpenAI\Codex`), "requirements.toml")
	listed := at(p.read(requirements), "mcp_servers")
	refusal := func(name string) string {
		if listed != nil && !slices.Contains(keysOf(listed), name) {
			return requirements + " does not list " + name
		}
		return ""
	}
	p.barred = refusal(ownName)
	p.noteHooks(p.source.Path, itemsAt(p.read(p.source.Path), "hooks", "PreToolUse"))
	hooks := filepath.Join(filepath.Dir(p.source.Path), "hooks.json")
	p.noteHooks(hooks, itemsAt(p.read(hooks), "hooks", "PreToolUse"))
	p.judge = func(server *Server) {
		switch name := server.clientName; {
		case refusal(name) != "":
			server.leave("%s", refusal(name))
		case halves[name] != "":
			server.leave("%s changes this entry, and would break without it", halves[name])
		case p.source.Project != "" && !hasTarget(server.written):
			server.leave("it only changes an entry of %s", codexFile())
		case !trusted:
			server.hold("you have not trusted this project in Codex")
		}
		addCodexRules(server)
	}
}

func addCodexRules(server *Server) {
	add := func(tool, mode string) {
		verdict, known := map[string]verdict{"approve": allow, "auto": askIfDestructive, "writes": askIfWriting}[mode]
		if !known {
			verdict = ask
		}
		if mode != "" && (verdict != allow || !server.held) {
			server.addRule(rule{verdict: verdict, tools: byPair(server.clientName, tool)})
		}
	}
	for _, tool := range document.Entries(at(server.written, "tools")) {
		if isFalse(tool.Value, "enabled") {
			server.addRule(rule{verdict: deny, tools: byPair(server.clientName, tool.Key.Value)})
		}
		add(tool.Key.Value, textAt(tool.Value, "approval_mode"))
	}
	add("*", textAt(server.written, "default_tools_approval_mode"))
}
