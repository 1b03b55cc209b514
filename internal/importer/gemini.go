package importer

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"codemode/internal/config"
	"codemode/internal/config/document"
)

var bareVariable = regexp.MustCompile(`\$([A-Za-z_]\w*)`)

func geminiEntry(written *yaml.Node) *yaml.Node {
	node := rewrite(written, func(value string) string { return bareVariable.ReplaceAllString(value, "$${$1}") })
	if address := take(node, "httpUrl"); address != nil {
		set(node, "url", address)
	}
	oauth := document.Get(node, "oauth")
	if audiences := textsAt(take(oauth, "audiences")); audiences != nil {
		set(oauth, "parameters", table(map[string]string{"audience": strings.Join(audiences, " ")}))
	}
	return node
}

func (p *policy) readGemini() {
	system := systemFolder("/etc/gemini-cli", "/Library/Application Support/GeminiCli", `C:\ProgramData\gemini-cli`)
	user := geminiFile("settings.json")
	folders := p.read(geminiFile("trustedFolders.json"))
	trustsAll := isFalse(at(p.read(user), "security", "folderTrust"), "enabled")
	trusts := func(project string) bool { return project == "" || trustsAll || geminiTrusts(folders, project) }

	// projectOf has each file of settings, with "" for those that hold everywhere.
	files := []string{filepath.Join(system, "settings.json"), filepath.Join(system, "system-defaults.json"), user}
	projectOf := map[string]string{}
	for _, project := range p.projects(keysOf(folders)...) {
		if file := filepath.Join(project, ".gemini", "settings.json"); !config.SameFile(file, user) {
			files = append(files, file)
			projectOf[file] = project
		}
	}
	settings := map[string]*yaml.Node{}
	for _, file := range files {
		settings[file] = p.read(file)
		p.addGeminiLists(settings[file], projectOf[file], trusts(projectOf[file]))
		p.noteHooks(file, itemsAt(settings[file], "hooks", "BeforeTool"))
		if at(settings[file], "policyPaths") != nil || at(settings[file], "adminPolicyPaths") != nil {
			p.note("The policy paths in %s were not read, and their rules do not carry over.", file)
		}
	}
	p.strictestFirst()
	// Refusals in the settings outrank the user's policies, and those outrank what the settings allow.
	refusals := slices.DeleteFunc(slices.Clone(p.rules), func(r rule) bool { return r.verdict == allow })
	p.rules = slices.Concat(p.geminiPolicies(filepath.Join(system, "policies"), true), refusals,
		p.geminiPolicies(geminiFile("policies"), false), p.rules[len(refusals):])

	for _, file := range files {
		if p.source.Project != "" || projectOf[file] == "" {
			p.barred = cmp.Or(p.barred, geminiRefusal(file, settings[file], ownName))
		}
	}
	enablement := p.read(geminiFile("mcp-server-enablement.json"))
	p.judge = func(server *Server) {
		for _, file := range files {
			switch reason := geminiRefusal(file, settings[file], server.clientName); {
			case reason == "":
			case projectOf[file] == "" || server.project != "":
				server.leave("%s", reason)
			default:
				server.notIn = append(server.notIn, projectOf[file])
			}
		}
		if !trusts(server.project) {
			server.hold("you have not trusted this folder in Gemini CLI")
		}
		if isFalse(at(enablement, server.clientName), "enabled") {
			server.switchOff()
		}
	}
}

// geminiTrusts follows the entry of trustedFolders.json that is nearest to the project.
func geminiTrusts(folders *yaml.Node, project string) (trusted bool) {
	nearest := -1
	for _, entry := range document.Entries(folders) {
		folder := entry.Key.Value
		if entry.Value.Value == "TRUST_PARENT" {
			folder = filepath.Dir(folder)
		}
		if within(project, folder) && len(entry.Key.Value) > nearest {
			nearest, trusted = len(entry.Key.Value), strings.HasPrefix(entry.Value.Value, "TRUST_")
		}
	}
	return trusted
}

func geminiRefusal(file string, settings *yaml.Node, name string) string {
	isName := func(listed string) bool { return strings.EqualFold(listed, name) }
	if slices.ContainsFunc(textsAt(settings, "mcp", "excluded"), isName) {
		return "mcp.excluded in " + file + " lists " + name
	}
	if allowed := textsAt(settings, "mcp", "allowed"); allowed != nil && !slices.ContainsFunc(allowed, isName) {
		return "mcp.allowed in " + file + " does not list " + name
	}
	return ""
}

func (p *policy) addGeminiLists(settings *yaml.Node, project string, trusted bool) {
	for verdict, key := range map[verdict]string{deny: "exclude", ask: "confirmationRequired", allow: "allowed"} {
		for _, name := range textsAt(settings, "tools", key) {
			if verdict != allow || trusted {
				p.rules = append(p.rules, rule{verdict: verdict, tools: geminiSelector(name), project: project})
			}
		}
	}
	// An excluded name with no server hides that tool of every server.
	for _, name := range textsAt(settings, "tools", "exclude") {
		if !strings.HasPrefix(name, "mcp_") && !strings.Contains(name, "__") && !strings.Contains(name, "(") {
			p.rules = append(p.rules, rule{verdict: deny, tools: byPair("*", name), project: project})
		}
	}
}

// geminiSelector reads mcp_SERVER_TOOL, and the older SERVER__TOOL.
func geminiSelector(name string) selector {
	if servers, tools, ok := strings.Cut(name, "__"); ok && !strings.HasPrefix(name, "mcp_") {
		return byPair(servers, tools)
	}
	return byFullName(name, func(server string) string { return "mcp_" + strings.ReplaceAll(server, " ", "_") + "_" })
}

// geminiPolicies reads a folder of the policy engine's files, the highest priority first.
func (p *policy) geminiPolicies(folder string, managed bool) (rules []rule) {
	var written []*yaml.Node
	for _, file := range filesIn(folder, ".toml") {
		written = append(written, itemsAt(p.read(file), "rule")...)
	}
	verdictOf := func(entry *yaml.Node) verdict {
		if verdict, known := map[string]verdict{"allow": allow, "deny": deny}[textAt(entry, "decision")]; known {
			return verdict
		}
		return ask
	}
	priority := func(entry *yaml.Node) int {
		n, _ := strconv.Atoi(textAt(entry, "priority")) // A missing one is 0.
		return n
	}
	slices.SortStableFunc(written, func(a, b *yaml.Node) int {
		return cmp.Or(priority(b)-priority(a), int(verdictOf(b)-verdictOf(a)))
	})
	for _, entry := range written {
		modes := textsAt(entry, "modes")
		conditional := cmp.Or(at(entry, "argsPattern"), at(entry, "toolAnnotations"), at(entry, "subagent"), at(entry, "interactive")) != nil ||
			modes != nil && !slices.Contains(modes, "default")
		names := textsAt(entry, "toolName")
		if names == nil && at(entry, "commandPrefix") == nil && at(entry, "commandRegex") == nil {
			names = []string{"*"}
		}
		for _, name := range names {
			next := rule{verdict: verdictOf(entry), tools: geminiSelector(name)}
			if servers := textAt(entry, "mcpName"); servers != "" {
				next.tools = byPair(servers, name)
			}
			switch {
			case conditional && next.verdict == allow:
				continue
			case conditional:
				next = next.withCondition(name + " in " + folder)
			case managed && next.verdict != allow:
				next.note = "your organization's rule on " + name + " is copied, but Gemini CLI can no longer enforce it"
			}
			rules = append(rules, next)
		}
	}
	return rules
}
