package policy

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"codemode/catalog"
)

// The words for a gate never name a tool, a skill, a tenant or a user that the caller may not know of.

// Rules returns, in plain words, the gates that bear on the caller's tools.
func (r *Rights) Rules(servers []*catalog.Server) (rules []catalog.Rule) {
	for _, g := range r.policy.Gates {
		tools := Forbidding.spelledOut(servers, g.Tools)
		if len(tools) == 0 {
			continue
		}
		when, applies := r.when(g)
		if !applies {
			continue
		}
		rule := catalog.Rule{Tools: tools, Text: ruleText(g, when, servers), Code: g.Code, Skill: r.skillOf(g)}
		rule.Spares = func(tool *catalog.Tool) bool { return r.spares(g, tool) }
		rules = append(rules, rule)
	}
	return rules
}

// spares reports whether a gate's condition is false for a tool, whatever the arguments are.
func (r *Rights) spares(g *Gate, tool *catalog.Tool) bool {
	if g.condition == nil {
		return false
	}
	condition, err := g.condition()
	return err == nil && condition.Spares(r.input(tool))
}

// Matching yields the tools that a glob means.
func (r Reading) Matching(servers []*catalog.Server, glob string) iter.Seq[*catalog.Tool] {
	return func(yield func(*catalog.Tool) bool) {
		for _, server := range servers {
			if !Reaches(glob, server.Name) {
				continue
			}
			for _, tool := range server.Tools {
				if r.Matches(glob, tool) && !yield(tool) {
					return
				}
			}
		}
	}
}

// spelledOut returns the globs that match one of the tools as written, or may once a server has
// answered, and the ids of the tools that they mean in another spelling.
func (r Reading) spelledOut(servers []*catalog.Server, globs []string) (spelt []string) {
	for _, glob := range globs {
		asWritten := slices.ContainsFunc(servers, func(server *catalog.Server) bool {
			return glob == server.Name+"/"+ReadTool || server.Unavailable != "" && glob == server.Name+"/*"
		})
		var others []string
		for tool := range r.Matching(servers, glob) {
			if catalog.Match(glob, tool.ID()) {
				asWritten = true
			} else {
				others = append(others, tool.ID())
			}
		}
		if asWritten {
			spelt = append(spelt, glob)
		}
		spelt = append(spelt, others...)
	}
	return spelt
}

// isVisible reports whether a prerequisite is one of the tools, or may be once a server has answered.
func isVisible(servers []*catalog.Server, glob string) bool {
	return len(Allowing.spelledOut(servers, []string{glob})) > 0
}

// conditionFor returns what is left of When once the tenant is known.
func (g *Gate) conditionFor(tenant string) string {
	if !strings.Contains(g.When, "tenant") {
		return g.When
	}
	condition, err := g.condition()
	if err != nil {
		return ""
	}
	return condition.ForTenant(tenant)
}

// when returns a gate's condition as it stands for this tenant, as a clause with a leading space.
// applies is false when no call of the tenant can meet it.
func (r *Rights) when(g *Gate) (clause string, applies bool) {
	text := g.conditionFor(r.Tenant)
	switch text {
	case "", "true":
		return "", true
	case "false":
		return "", false
	}
	if g.readsUser() && g.readsArgs() {
		return " for some users and arguments", true
	}
	if g.readsUser() {
		return " for some users", true
	}
	for other := range r.policy.Config.Tenants {
		if other != r.Tenant && quotes(text, other) {
			return " for some arguments", true
		}
	}
	return " when " + r.policy.redact(strings.Join(strings.Fields(text), " ")), true
}

func quotes(text, name string) bool {
	return strings.Contains(text, name) && (strings.Contains(text, `"`+name+`"`) || strings.Contains(text, "'"+name+"'"))
}

func ruleText(g *Gate, when string, servers []*catalog.Server) string {
	text := "Refused" + when
	if g.Action == Approve {
		text = "Waits for a person's approval" + when
	}
	if len(g.After) > 0 && !slices.ContainsFunc(g.After, func(glob string) bool { return !isVisible(servers, glob) }) {
		text += ", unless you called " + strings.Join(dotted(g.After), " and ") + " in an earlier execute; that lets one call through"
	}
	return strings.TrimSpace(text + ". " + sentence(g.Reason))
}

// refusal words a denial. missing holds the prerequisites that would have opened the gate.
func (r *Rights) refusal(g *Gate, tool string, missing []string, servers func() []*catalog.Server) *Refusal {
	when, _ := r.when(g)
	refusal := &Refusal{Tool: tool, Code: g.Code, Skill: r.skillOf(g)}
	lacked := func(glob string) bool { return r.lacks(glob, servers()) }
	if len(missing) == 0 || slices.ContainsFunc(missing, lacked) {
		refusal.Reason = cmp.Or(sentence(g.Reason), "this call is not allowed"+when+".") + " Do not look for a way round; tell the user."
		return refusal
	}
	refusal.First = dotted(missing)
	refusal.Reason = cmp.Or(sentence(g.Reason), "an earlier step is needed"+when+".")
	return refusal
}

// lacks reports whether a glob is known to match none of the caller's tools.
func (r *Rights) lacks(glob string, servers []*catalog.Server) bool {
	if isVisible(servers, glob) {
		return false
	}
	return !slices.ContainsFunc(servers, func(server *catalog.Server) bool {
		if server.Unavailable == "" || !Reaches(glob, server.Name) {
			return false
		}
		access := r.Servers[slices.IndexFunc(r.Servers, func(a *Access) bool { return a.Name == server.Name })]
		return access.Whole || catalog.MatchAny(access.Globs, glob)
	})
}

// undecided is the refusal for a condition that could not be evaluated.
func (r *Rights) undecided(g *Gate, tool string, cause error) *Refusal {
	when, _ := r.when(g)
	reason := fmt.Sprintf("its gate applies%s, and that could not be decided for these arguments (%.200s). Give each argument that the rule names, with the right type.",
		when, r.policy.redact(cause.Error()))
	return &Refusal{Tool: tool, Code: g.Code, Reason: reason, Skill: r.skillOf(g)}
}

func (r *Rights) needsApproval(g *Gate, tool string) *NeedsApproval {
	when, _ := r.when(g)
	reason := cmp.Or(sentence(g.Reason), "a person decides on this call"+when+".")
	return &NeedsApproval{Tool: tool, Code: g.Code, Reason: reason, Skill: r.skillOf(g)}
}

func (r *Rights) skillOf(g *Gate) string {
	if g.Skill == "" || r.skills().Skill(g.Skill) == nil {
		return ""
	}
	return g.Skill
}

// dotted writes ids as search takes them and, for ordinary names, as a script does.
func dotted(ids []string) []string {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = id
		if server, tool, _ := strings.Cut(id, "/"); catalog.Identifier(server) == server && catalog.Identifier(tool) == tool {
			names[i] = server + "." + tool
		}
	}
	return names
}

// sentence gives a text its full stop, unless it is empty or has one.
func sentence(text string) string {
	text = strings.TrimSpace(text)
	if text == "" || strings.TrimRight(text, ".!?。") != text {
		return text
	}
	return text + "."
}
