package importer

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"go.yaml.in/yaml/v3"

	"codemode/catalog"
	"codemode/internal/config"
	"codemode/internal/config/document"
)

// verdict is what a client does about a call, from the loosest to the strictest.
type verdict int

const (
	allow verdict = iota
	// askIfDestructive holds where no rule says otherwise.
	askIfDestructive
	askIfWriting
	ask
	deny
)

// selector returns the globs of a server's tools that a rule is about.
type selector func(server string) []string

// rule is one of a client's rules about tools.
type rule struct {
	verdict verdict
	tools   selector
	// project is the folder in which alone the rule holds, if any.
	project string
	// partial marks a rule with a condition that codemode cannot check, so later rules count as well.
	partial bool
	// note is printed with each server that the rule reaches.
	note string
}

// policy is what a client's settings say about the servers of one file.
type policy struct {
	source *Source
	// rules are in the order of precedence: the first that matches decides.
	rules []rule
	// judge looks at a whole server, and may switch it off, hold it or leave it.
	judge func(*Server)
	// barred says why the client would not start codemode.
	barred string
	// notes name what cannot carry over.
	notes []string
	err   error
}

func readPolicy(source *Source, root *yaml.Node) *policy {
	p := &policy{source: source}
	p.judge = p.holdUnlessNamed
	switch source.Client {
	case ClaudeCode:
		p.readClaudeCode(root)
	case Codex:
		p.readCodex()
	case Gemini:
		p.readGemini()
	case OpenCode:
		p.readOpenCode(root)
	case Zed:
		p.readZed(root)
	case Cursor:
		p.readCursor()
	case VSCode:
		p.readVSCode()
	case ClaudeDesktop:
		p.readClaudeDesktop()
	case Windsurf, Other:
		p.noteUnreadable()
	}
	if p.deniesExecute() {
		p.barred = "one of its rules denies codemode's execute too; allow the tools of the server codemode"
	}
	return p
}

func (p *policy) apply(server *Server) {
	p.judge(server)
	for _, rule := range p.rules {
		if rule.project == server.project || p.source.Project != "" {
			rule.project = "" // The server is in no other project.
		}
		if server.project == "" || rule.project == "" {
			server.addRule(rule)
		}
	}
	allowed := slices.Concat(textsAt(take(server.node, "alwaysAllow")), textsAt(take(server.node, "autoApprove")))
	if isTrue(server.node, "trust") {
		allowed = []string{"*"}
	}
	take(server.node, "trust")
	// What a project that nobody approved says of itself does not count.
	if !server.held {
		server.addRule(rule{verdict: allow, tools: func(string) []string { return allowed }})
	}
}

// read returns a file of settings, which is empty if the file is missing.
func (p *policy) read(path ...string) *yaml.Node {
	file := filepath.Join(path...)
	data, err := document.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil
	}
	var root *yaml.Node
	if err == nil {
		root, err = parse(file, data)
	}
	if err != nil && p.err == nil {
		p.err = fmt.Errorf("%s: %w", file, err)
	}
	return root
}

func (p *policy) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(p.notes, note) {
		p.notes = append(p.notes, note)
	}
}

func (p *policy) noteUnreadable() {
	p.note("Tools that you switched off or allowed inside the app, and an organization's rules, are in no file that import can read. They do not carry over.")
}

func (p *policy) noteOtherProjects() {
	if p.source.Project == "" {
		p.note("Rules in projects other than the current folder were not read, and do not carry over.")
	}
}

// plainNames is a hook's matcher that only lists tools, such as Edit|Write.
var plainNames = regexp.MustCompile(`^[\w|, ^$()-]+$`)

// noteHooks names the hooks that may be set on MCP tools. One with no matcher sees every tool.
func (p *policy) noteHooks(file string, hooks []*yaml.Node) {
	for _, hook := range hooks {
		if matcher := cmp.Or(textAt(hook, "matcher"), "*"); strings.Contains(matcher, "mcp") || !plainNames.MatchString(matcher) {
			p.note("The hook on %s in %s will no longer see single tools, only codemode's execute.", matcher, file)
		}
	}
}

// projects lists the folders whose rules may bear on the source: its own, or else the current one
// and those that the client knows. Each is spelled as the client spells it.
func (p *policy) projects(known ...string) (folders []string) {
	for _, folder := range known {
		if filepath.IsAbs(folder) {
			folders = append(folders, filepath.Clean(folder))
		}
	}
	here, _ := filepath.Abs(p.source.Project) // A folder that is gone has no rules.
	if i := slices.IndexFunc(folders, func(folder string) bool { return config.SameFile(folder, here) }); i >= 0 {
		here = folders[i]
	}
	if p.source.Project != "" {
		return []string{here}
	}
	return union(folders, []string{here})
}

// vouchedFor reports whether the user named the project's file, which stands in for an approval
// that the client keeps to itself.
func (p *policy) vouchedFor(project string) bool {
	return project == "" || p.source.named && config.SameFile(project, p.source.Project)
}

func (p *policy) holdUnlessNamed(server *Server) {
	if !p.vouchedFor(server.project) {
		server.hold("import cannot tell whether you approved this project's servers")
	}
}

func (p *policy) strictestFirst() {
	slices.SortStableFunc(p.rules, func(a, b rule) int { return int(b.verdict - a.verdict) })
}

// byPair selects by a glob over servers and a glob over tools.
func byPair(servers, tools string) selector {
	return func(server string) []string {
		if catalog.Match(strings.ToLower(servers), strings.ToLower(server)) {
			return []string{tools}
		}
		return nil
	}
}

// byFullName selects by a glob over names that join a prefix, made from the server's name, and the tool's.
func byFullName(glob string, prefixOf func(server string) string) selector {
	return func(server string) (tools []string) {
		for i := range len(glob) + 1 {
			head, rest := glob[:i], glob[i:]
			if strings.HasSuffix(head, "*") {
				rest = "*" + rest // The star may reach into the tool's name.
			}
			if rest != "" && catalog.Match(head, prefixOf(server)) {
				tools = append(tools, rest)
			}
		}
		return slices.Compact(tools)
	}
}

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9_-]`)

// safeName spells a name as clients show it to a model.
func safeName(name string) string { return unsafeInName.ReplaceAllString(name, "_") }

func keysOf(node *yaml.Node) (keys []string) {
	for _, entry := range document.Entries(node) {
		keys = append(keys, entry.Key.Value)
	}
	return keys
}

// within reports whether path is folder or lies below it.
func within(path, folder string) bool {
	below, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(below)
}

// withCondition stands in for a refusal that holds only for some calls: a person decides about each.
func (r rule) withCondition(written string) rule {
	r.verdict, r.partial = ask, true
	r.note = "the rule on " + written + " has a condition that does not carry over, so you are asked about each such call"
	return r
}

func (p *policy) deniesExecute() bool {
	for _, rule := range p.rules {
		if rule.project == "" && !rule.partial && catalog.MatchAny(rule.tools(ownName), "execute") {
			return rule.verdict == deny
		}
	}
	return false
}
