package importer

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"codemode/catalog"
)

// toolRule is a client's rule, narrowed to one glob over one server's tools.
type toolRule struct {
	rule
	glob string
	// ofAnyServer marks a rule that names no server, so that this one may have no such tool.
	ofAnyServer bool
}

func (s *Server) addRule(r rule) {
	for _, glob := range r.tools(s.clientName) {
		s.rules = append(s.rules, toolRule{r, glob, r.tools("") != nil})
		if r.note != "" {
			s.note("%s", r.note)
		}
	}
}

// limit is a verdict on some of a server's tools. Unlike rules, all limits hold at once.
type limit struct {
	verdict       verdict
	glob          string
	except        []string
	onlyIn, notIn []string
	ofAnyServer   bool
}

func (l limit) sameAs(other limit) bool {
	return l.verdict == other.verdict && l.glob == other.glob && slices.Equal(l.except, other.except)
}

// limitsIn turns the rules that hold in a project, where the first match decides, into limits.
func limitsIn(rules []toolRule, project string) (limits []limit) {
	var earlier []toolRule
	for _, r := range append(slices.Clip(rules), toolRule{rule: rule{verdict: askIfDestructive}, glob: "*"}) {
		covers := func(other toolRule) bool { return catalog.Match(other.glob, r.glob) }
		if r.project != "" && r.project != project || slices.ContainsFunc(earlier, covers) {
			continue
		}
		next := limit{verdict: r.verdict, glob: r.glob, ofAnyServer: r.ofAnyServer && r.glob != "*"}
		for _, other := range earlier {
			mayOverlap := catalog.Match(r.glob, other.glob) || strings.Contains(r.glob, "*") && strings.Contains(other.glob, "*")
			if other.verdict < r.verdict && mayOverlap {
				next.except = append(next.except, other.glob)
			}
		}
		slices.Sort(next.except)
		if r.verdict != allow {
			limits = append(limits, next)
		}
		if !r.partial {
			earlier = append(earlier, r)
		}
	}
	return limits
}

// limits returns all that the client held the server to, in every project.
func (s *Server) limits() []limit {
	limits := limitsIn(s.rules, "")
	var projects []string
	for _, rule := range s.rules {
		if rule.project != "" && !slices.Contains(projects, rule.project) {
			projects = append(projects, rule.project)
		}
	}
	general := len(limits)
	for _, project := range projects {
		there := limitsIn(s.rules, project)
		for i := range limits[:general] {
			if !slices.ContainsFunc(there, limits[i].sameAs) {
				limits[i].notIn = append(limits[i].notIn, project)
			}
		}
		for _, limit := range there {
			if i := slices.IndexFunc(limits, limit.sameAs); i < 0 {
				limit.onlyIn = []string{project}
				limits = append(limits, limit)
			} else if i >= general {
				limits[i].onlyIn = append(limits[i].onlyIn, project)
			}
		}
	}
	for _, glob := range s.loaded.DisabledTools {
		limits = append(limits, limit{verdict: deny, glob: glob})
	}
	if s.loaded.EnabledTools != nil {
		limits = append(limits, limit{verdict: deny, glob: "*", except: s.loaded.EnabledTools})
	}
	if s.notIn != nil && !slices.Equal(s.notIn, textsAt(s.ours.node, "notIn")) {
		limits = append(limits, limit{verdict: deny, glob: "*", onlyIn: s.notIn})
	}
	if s.project != "" && !slices.Equal(textsAt(s.ours.node, "onlyIn"), []string{s.project}) {
		for i := range limits {
			limits[i].onlyIn = []string{s.project}
		}
	}
	return limits
}

// gates collects the gates that an import adds to those of the configuration.
type gates struct {
	existing, added []*yaml.Node
}

// protectAll holds each entry to the limits of every client that has the server.
func (g *gates) protectAll(servers []*Server) {
	limits, ofEntry := map[*Server][]limit{}, map[*entry][]limit{}
	for _, server := range servers {
		limits[server] = server.limits()
		ofEntry[server.ours] = append(ofEntry[server.ours], limits[server]...)
	}
	for _, server := range servers {
		g.protect(server, slices.DeleteFunc(limits[server], func(l limit) bool {
			whole := limit{verdict: l.verdict, glob: l.glob}
			outdone := l.except != nil && slices.ContainsFunc(ofEntry[server.ours], func(other limit) bool {
				return other.sameAs(whole) && other.onlyIn == nil && other.notIn == nil
			})
			if outdone && l.onlyIn == nil {
				server.note("allowed here but not in another client, whose stricter rule holds: %s", strings.Join(l.except, ", "))
			}
			return outdone
		}))
	}
}

// protect uses the entry's tool lists where the entry is new, and otherwise gates.
func (g *gates) protect(server *Server, limits []limit) {
	ours := server.ours
	var disabled []string
	for _, l := range limits {
		fitsEntry := l.verdict == deny && ours.isNew && l.onlyIn == nil && l.notIn == nil
		switch {
		case ours.enforces(l):
		case fitsEntry && l.except == nil:
			ours.disabledTools = append(ours.disabledTools, l.glob)
			take(ours.node, "excludeTools")
			set(ours.node, "disabledTools", list(ours.disabledTools))
			disabled = append(disabled, l.glob)
		case fitsEntry && l.glob == "*" && ours.enabledTools == nil:
			ours.enabledTools = l.except
			set(ours.node, "enabledTools", list(l.except))
			server.note("enabledTools, from the client's rules: %s", strings.Join(l.except, ", "))
		default:
			g.add(ours.name, l)
		}
	}
	if disabled != nil {
		server.note("disabledTools, from the client's rules: %s", strings.Join(disabled, ", "))
	}
}

// enforces reports whether the entry's tool lists leave nothing for a limit to do.
func (e *entry) enforces(l limit) bool {
	escapes := func(enabled string) bool {
		return !catalog.MatchAny(l.except, enabled) && (catalog.Match(l.glob, enabled) || strings.Contains(enabled, "*"))
	}
	return catalog.MatchAny(e.disabledTools, l.glob) || e.enabledTools != nil && !slices.ContainsFunc(e.enabledTools, escapes)
}

func (g *gates) add(server string, l limit) {
	id := server + "/" + l.glob
	// check takes a gate on a tool that does not exist for a mistake, so the condition selects instead.
	if l.ofAnyServer {
		id = server + "/*"
	}
	gate := mapping(text("tools"), list([]string{id}))
	if when := l.condition(server); when != "" {
		set(gate, "when", text(when))
	}
	set(gate, "action", text("deny"))
	if l.verdict != deny {
		set(gate, "action", text("approve"))
		set(gate, "approver", text("caller"))
	}
	if l.onlyIn != nil {
		set(gate, "onlyIn", list(l.onlyIn))
	}
	if l.notIn != nil {
		set(gate, "notIn", list(l.notIn))
	}
	agree := func(other *yaml.Node, keys ...string) bool {
		differs := func(key string) bool { return !slices.Equal(textsAt(other, key), textsAt(gate, key)) }
		return cmp.Or(textAt(other, "action"), "deny") == textAt(gate, "action") && !slices.ContainsFunc(keys, differs)
	}
	alike := func(other *yaml.Node) bool { return agree(other, "when", "after", "onlyIn", "notIn") }
	covers := func(other *yaml.Node) bool {
		everywhere := at(other, "onlyIn") == nil && at(other, "notIn") == nil
		return (alike(other) || everywhere && agree(other, "when", "after")) && catalog.MatchAny(textsAt(other, "tools"), id)
	}
	if slices.ContainsFunc(g.existing, covers) || slices.ContainsFunc(g.added, covers) {
		return
	}
	if i := slices.IndexFunc(g.added, alike); i >= 0 {
		set(g.added[i], "tools", list(append(textsAt(g.added[i], "tools"), id)))
	} else {
		g.added = append(g.added, gate)
	}
}

// maxProjectGates is how many gates for single projects a report spells out.
const maxProjectGates = 4

func (g *gates) describe() (string, error) {
	shown := slices.DeleteFunc(slices.Clone(g.added), func(gate *yaml.Node) bool { return at(gate, "onlyIn") != nil })
	rest := fmt.Sprintf("  # and %d more, for the rules of single projects\n", len(g.added)-len(shown))
	if len(g.added)-len(shown) <= maxProjectGates {
		shown, rest = g.added, ""
	}
	described, err := encodeYAML(mapping(text("gates"), &yaml.Node{Kind: yaml.SequenceNode, Content: shown}))
	return described + rest, err
}

// condition is the gate's `when`.
func (l limit) condition(server string) string {
	var terms, names []string
	if term := map[verdict]string{askIfDestructive: "destructive", askIfWriting: "!readOnly"}[l.verdict]; term != "" {
		terms = append(terms, term)
	}
	if l.ofAnyServer {
		terms = append(terms, toolMatches("[^/]*/", l.glob))
	}
	for _, glob := range l.except {
		id := server + "/" + glob
		if strings.Contains(glob, "*") {
			terms = append(terms, "!"+toolMatches("", id))
		} else {
			names = append(names, strconv.Quote(id))
		}
	}
	if names != nil {
		terms = append(terms, "!(tool in ["+strings.Join(names, ", ")+"])")
	}
	return strings.Join(terms, " && ")
}

// toolMatches is a condition on the tool's id: a regular expression, and then a glob.
func toolMatches(start, glob string) string {
	return "tool.matches(" + strconv.Quote("^"+start+strings.ReplaceAll(regexp.QuoteMeta(glob), `\*`, ".*")+"$") + ")"
}
